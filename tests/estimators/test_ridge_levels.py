"""Ridge with a factor of many levels, which the solver eliminates, against its dummy columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramfit as gf

FORMULA = "y ~ x + C(g) + z + C(h)"


def table(levels=60, rows=400):
    """Some levels have one row, and `z` is constant within each."""
    rng = np.random.default_rng(0)
    g = np.r_[np.arange(levels), rng.integers(levels // 2, size=rows - levels)]
    x, h, w = rng.normal(50, 2, rows), rng.integers(3, size=rows), rng.uniform(0.5, 3, rows)
    y = x + np.sin(g) + h + rng.normal(size=rows)
    return pd.DataFrame({"y": y, "x": x, "g": g, "z": np.cos(g), "h": h, "w": w})


def design_of(rows):
    g, h = (pd.get_dummies(rows[name], drop_first=True) for name in "gh")
    return np.column_stack((np.ones(len(rows)), rows.x, g, rows.z, h)).astype(float)


@pytest.mark.parametrize("alpha", [1e-4, 3, 1e9])
def test_equals_least_squares_with_a_row_for_each_penalty(alpha):
    rows = table()
    roots, design = np.sqrt(rows.w.to_numpy()), design_of(rows)
    penalties = np.sqrt(alpha) * np.eye(design.shape[1])[1:]
    Q, R = np.linalg.qr(np.vstack((roots[:, None] * design, penalties)))
    Q = Q[: len(rows)]
    coef, leverages = np.linalg.solve(R, Q.T @ (roots * rows.y)), (Q**2).sum(axis=1)
    sse, sst = (
        rows.w @ (rows.y - fit) ** 2 for fit in (design @ coef, np.average(rows.y, None, rows.w))
    )
    model = gf.lm(FORMULA, rows, weights="w", alpha=alpha)
    assert_allclose(model.coef, coef, rtol=1e-8, atol=1e-9 * np.abs(coef[1:]).max())
    assert_allclose(model.predict(rows), design @ coef, rtol=1e-11)
    assert_allclose([model.sse, model.df_model + 1], [sse, leverages.sum()], rtol=1e-10)
    assert_allclose(model.r2, 1 - sse / sst, rtol=1e-6)
    assert_allclose(model.influence(rows)["leverage"], leverages, rtol=1e-8)


def test_several_responses_and_a_saved_model(tmp_path):
    rows = table()
    Y = rows.y.to_numpy()[:, None] * np.arange(1, 21)
    models = gf.fit(rows[["x", "g"]].astype({"g": str}), Y, alpha=2)
    assert_allclose(models["y19"].coef, 20 * models["y0"].coef, rtol=1e-9)
    assert_allclose(models["y19"].sse, 400 * models["y0"].sse, rtol=1e-10)
    models["y3"].save(tmp_path / "model.json")
    loaded = gf.load(tmp_path / "model.json")
    assert (loaded.coef == models["y3"].coef).all()
    assert loaded.df_model == models["y3"].df_model


def test_more_levels_than_can_be_factored():
    """At the least of the penalised squares, each coefficient's gradient is 0."""
    rows = table(12_000, 30_000)
    model = gf.lm("y ~ x + C(g)", rows, alpha=2)
    residuals = rows.y - model.predict(rows)
    gradient = np.r_[residuals.sum(), residuals @ rows.x, np.bincount(rows.g, residuals)[1:]]
    assert_allclose(gradient, np.r_[0, 2 * model.coef[1:]], atol=1e-6)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("choice", ["gcv", "cv"])
def test_the_chosen_penalty_is_that_of_the_path(choice, standardize):
    """Each fold lacks some levels."""
    rows, alphas = table(510, 1500), np.geomspace(1e-2, 1e4, 150)
    options = {"weights": "w", "standardize": standardize} | (
        {"folds": 3} if choice == "cv" else {}
    )
    path = gf.ridge_path(FORMULA, rows, alphas=alphas, **options)
    model = gf.lm(FORMULA, rows, alpha=choice, alphas=alphas, **options)
    assert alphas[0] < model.alpha == path.alpha < alphas[-1]
    assert_allclose(model.coef, path.coef[alphas == model.alpha][0], rtol=1e-8, atol=1e-10)
    assert 1 / 1.5 < gf.lm(FORMULA, rows, alpha=choice, **options).alpha / path.alpha < 1.5
