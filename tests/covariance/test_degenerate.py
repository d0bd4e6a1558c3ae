"""Leverages at and near 1, and robust variances that vanish."""

import pickle

import numpy as np
import pytest

import gramfit as gf
from exact import ExactFit
from support import X5, Y5, close

ONE_ROW_LEVEL = {"g": list("aaabbbc"), "y": [1, 3, 2, 5, 4, 7, 9]}


@pytest.mark.parametrize(("far", "digits"), [(30, 9), (1e3, 9), (1e7, 8), (1e9, 7), (1e10, 6)])
@pytest.mark.parametrize(("cov", "power"), [("HC2", 1), ("HC3", 2)])
def test_one_far_row(far, digits, cov, power, fit_twice):
    x, y = np.array([*X5, far]), np.array([*Y5, 2.0])
    close(fit_twice(x=x, y=y, cov=cov).se, ExactFit(x, y).sandwich_errors(power), digits)


def test_hc3_is_the_spread_of_leave_one_out_refits():
    close(gf.fit([*X5, 1e7], [*Y5, 2], cov="HC3").se[1], 0.8000001, 7)


@pytest.mark.parametrize("columns", [2, 45])
def test_far_rows_among_many(columns):
    """Enough for the fast kernel and, at 45 columns, a factorization in double."""
    random = np.random.default_rng(columns)
    X = random.integers(-9, 9, (10_000 // columns, columns)).astype(float)
    X[7, 0], X[90, -1] = 999_999_999, -99_999
    y = random.normal(size=len(X))
    model = gf.fit(X, y, cov="HC3")
    if columns == 2:
        expected = ExactFit(X, y).sandwich_errors(2)
    else:
        left_out = [np.delete(np.arange(len(X)), row) for row in range(len(X))]
        expected = np.linalg.norm([gf.fit(X[i], y[i]).coef - model.coef for i in left_out], axis=0)
    close(model.se, expected, 7)


@pytest.mark.parametrize(
    ("cov", "known"),
    [("HC3", [0.7071067812, 1.290994449]), ("HC2", [0.5773502692, 1.054092553])],
)
def test_a_leverage_of_one(cov, known, tmp_path):
    gf.lm("y ~ g", ONE_ROW_LEVEL, cov=cov).save(tmp_path / "model.json")
    fitted = gf.lm("y ~ g", ONE_ROW_LEVEL, cov=cov)
    for model in (fitted, gf.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        close(model.se, [*known, np.nan], 9)
        assert np.isnan([model.f, model.test("g[T.c] = 0").p, *model.cov[2]]).all()
        close(model.test("g[T.b] = 0").se, known[1], 9)
        intervals = model.predict({"g": ["a", "c"]}, "confidence")
        assert np.isfinite(intervals).tolist() == [[True] * 3, [True, False, False]]
        assert any("leverage of 1" in note and "g[T.c]" in note for note in model.notes)


def test_a_one_row_baseline_leaves_only_the_contrasts_among_other_levels():
    model = gf.lm("y ~ C(g, 'c')", ONE_ROW_LEVEL, cov="HC3")
    assert np.isnan(model.se).all()
    close(model.test(f"{model.names[2]} = {model.names[1]}").se, 1.290994449, 9)


@pytest.mark.parametrize(("levels", "rows"), [(2, 3), (60, 7), (4, 20_000)])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_term_for_each_cluster_leaves_no_variance(levels, rows, offset):
    g = np.repeat(np.arange(levels), rows)
    y = offset + np.resize([0.1, 0.7, 0.3, 0.2, 0.9, 0.4, 0.8, 0.5, 0.35, 0.6, 0.15], len(g))
    indicators = (g[:, np.newaxis] == np.arange(1, levels)).astype(float)
    by_formula = gf.lm("y ~ C(g)", {"g": g, "y": y}, cluster="g")
    for model in (by_formula, gf.fit(indicators, y, cluster=g)):
        assert not model.se.any()
        assert np.isnan([*model.t, *model.p, model.f, model.f_p, *model.conf_int().flat]).all()
        assert np.isnan(model.test(f"{model.names[1]} = 0").p)
        assert any("robust variance of 0" in note for note in model.notes)
    assert np.isnan(by_formula.anova(type=2)["f"][0])
    assert np.isnan(by_formula.predict({"g": 0}, "confidence")[0, 1:]).all()


@pytest.mark.parametrize("others", [3, 120_000])
def test_long_runs_of_tied_rows_in_a_cluster_leave_no_variance(others):
    """The first cluster has a term of its own, and there are few others or very many."""
    y = np.r_[np.repeat([0.1, 0.7], 30_000), np.random.default_rng(0).normal(size=others)]
    cluster = np.r_[np.zeros(60_000, int), 1 + np.arange(others)]
    model = gf.fit(1.0 * (cluster > 0), y, cluster=cluster)
    assert model.se[0] == 0 < model.se[1]


def test_a_small_robust_variance_is_not_taken_for_rounding():
    table = {"g": list("aaabbb"), "y": [1e-9, 3e-9, 2e-9, 5, 4, 7]}
    close(gf.lm("y ~ g", table, cov="HC0").se[0], 2**0.5 / 3 * 1e-9, 7)


def test_groups_have_their_own_high_leverages():
    table = {"x": [*X5, 1e7, *X5], "y": np.array([*Y5, 2.0, *Y5]), "k": [1] * 6 + [2] * 5}
    errors = gf.lm("y ~ x", table, by="k", cov="HC3").coef_table()["se"]
    first, second = (ExactFit(np.array(table["x"][at]), table["y"][at]) for at in np.s_[:6, 6:])
    close(errors, [*first.sandwich_errors(2), *second.sandwich_errors(2)], 7)
