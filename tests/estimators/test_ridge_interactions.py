"""Ridge with a large factor's interactions, which go level by level, against the dense design."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramfit as gf

FORMULA = "y ~ x + z + near + C(g) + C(h) + x:C(g) + C(g):C(h)"
ALPHAS = np.geomspace(1e-4, 1e5, 125)


def table(levels, rows):
    """There are empty cells and levels of one row, `z` is constant in each, and `near` is x."""
    rng = np.random.default_rng(0)
    g = np.r_[np.arange(levels), rng.integers(levels // 2, size=rows - levels)]
    x, h, w = rng.normal(20, 2, rows), rng.integers(3, size=rows), rng.uniform(0.5, 3, rows)
    y = x + np.sin(g) * (h + x / 9) + rng.normal(size=rows)
    near = x + 1e-9 * rng.normal(size=rows)
    return pd.DataFrame({"y": y, "x": x, "g": g, "z": np.cos(g), "near": near, "h": h, "w": w})


def design_of(rows):
    g, h = (pd.get_dummies(rows[name], drop_first=True).to_numpy(float) for name in "gh")
    crossed = [g * column[:, None] for column in (rows.x.to_numpy(), *h.T)]
    return np.column_stack((np.ones(len(rows)), rows[["x", "z", "near"]], g, h, *crossed))


@pytest.mark.parametrize(("alpha", "standardize"), [(1e-3, False), (3, True), (1e9, False)])
def test_equals_least_squares_with_a_row_for_each_penalty(alpha, standardize):
    rows = table(130, 600)
    roots, design = np.sqrt(rows.w.to_numpy()), design_of(rows)
    spread = np.average((design - np.average(design, 0, rows.w)) ** 2, 0, rows.w)
    factors = np.where(standardize & (spread > 0), spread, 1)
    Q, R = np.linalg.qr(np.vstack((roots[:, None] * design, np.diag(np.sqrt(alpha * factors))[1:])))
    Q = Q[: len(rows)]
    coef, leverages = np.linalg.solve(R, Q.T @ (roots * rows.y)), (Q**2).sum(axis=1)
    model = gf.lm(FORMULA, rows, weights="w", alpha=alpha, standardize=standardize)
    assert_allclose(model.coef, coef, rtol=1e-8, atol=1e-9 * np.abs(coef[1:]).max())
    assert_allclose(model.predict(rows), design @ coef, rtol=1e-10)
    sse = rows.w @ (rows.y - design @ coef) ** 2
    assert_allclose([model.sse, model.df_model + 1], [sse, leverages.sum()], rtol=1e-10)
    assert_allclose(model.influence(rows)["leverage"], leverages, rtol=1e-8)


@pytest.mark.parametrize(
    ("levels", "choice", "standardize"),
    [(60, "cv", False), (60, "cv", True), (130, "cv", True), (130, "gcv", False)],
)
def test_the_chosen_penalty_is_that_of_the_path(levels, choice, standardize):
    rows = table(levels, 8 * levels)
    options = {"weights": "w", "standardize": standardize}
    options |= {"folds": 2} if choice == "cv" else {}
    path = gf.ridge_path(FORMULA, rows, alphas=ALPHAS, **options)
    model = gf.lm(FORMULA, rows, alpha=choice, alphas=ALPHAS, **options)
    assert ALPHAS[0] < model.alpha == path.alpha < ALPHAS[-1]
    assert 1 / 1.5 < gf.lm(FORMULA, rows, alpha=choice, **options).alpha / path.alpha < 1.5


def test_groups_threads_and_saving_change_nothing(tmp_path):
    rows = table(130, 600)
    both = pd.concat([rows.assign(part=0), rows.assign(part=1, y=rows.y**2)])
    options = {"alpha": "cv", "folds": "fold"}
    both["fold"] = np.arange(len(both)) % 3
    alone = gf.lm(FORMULA, both[both.part == 1], threads=1, **options)
    assert_array_equal(alone.coef, gf.lm(FORMULA, both[both.part == 1], threads=3, **options).coef)
    group = gf.lm(FORMULA, both, by="part", **options)[1]
    assert_allclose([group.alpha, *group.coef], [alone.alpha, *alone.coef], rtol=1e-9, atol=1e-11)
    alone.save(tmp_path / "model.json")
    loaded = gf.load(tmp_path / "model.json")
    assert_array_equal([loaded.df_model, *loaded.coef], [alone.df_model, *alone.coef])
