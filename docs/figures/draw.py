"""Draws the manual's figures, from synthetic data: python docs/figures/draw.py"""

from pathlib import Path

import numpy as np

import gramfit as gf

HERE = Path(__file__).resolve().parent
HOUSES = HERE.parents[1] / "examples" / "houses.csv"


def main():
    formula = "price ~ area + rooms + age + city + garden"
    losses = gf.bias_variance(
        np.linspace(0, 1, 25),
        truth=lambda x: np.sin(2 * np.pi * x),
        sigma=0.3,
        basis=gf.basis.Gaussian(24),
        alphas=np.geomspace(1e-3, 10, 60),
    )
    figures = {
        "overview": gf.lm(formula, HOUSES).plot(HOUSES),
        "interaction": gf.lm("price ~ area * city + age", HOUSES).plot(HOUSES, kind="fit"),
        "ridge-path": gf.ridge_path(formula, HOUSES, folds=5, standardize=True).plot(),
        "bias-variance": losses.plot(),
    }
    for name, figure in figures.items():
        figure.savefig(HERE / f"{name}.png", dpi=80, pil_kwargs={"optimize": True})


if __name__ == "__main__":
    main()
