"""RESET and each row's influence, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from statsmodels.stats.diagnostic import linear_reset

import gramfit as gf


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    x, g = random.uniform(0, 2, 300), random.choice(list("abc"), 300)
    y = 3 * np.sin(3 * x) + (g == "b") + random.normal(size=300)
    x[7], y[20] = 6, np.nan
    return pd.DataFrame({"x": x, "y": y, "g": g, "w": random.integers(0, 4, 300)})


@pytest.mark.parametrize(
    "formula", ["y ~ x", "y ~ 0 + x", "y ~ x * g", "y ~ 0 + g + np.sin(3 * x)"]
)
def test_reset(table, formula):
    found = gf.lm(formula, table).diagnose(table).reset
    wanted = linear_reset(smf.ols(formula, table).fit(), power=3, use_f=True)
    assert_allclose(found, [wanted.fvalue, wanted.pvalue, 2], rtol=1e-7)


def test_reset_keeps_its_digits_far_from_the_origin(table):
    exact = table.assign(y=(table.y * 1024).round() / 1024)
    far = exact.assign(y=exact.y + 2.0**20, o=exact.w * 1000)
    wanted = gf.lm("y ~ x", exact).diagnose(exact).reset
    assert_allclose(gf.lm("y ~ x", far).diagnose(far).reset, wanted, rtol=1e-6)
    assert_allclose(gf.lm("I(y + o) ~ x + offset(o)", far).diagnose(far).reset, wanted, rtol=1e-6)


def test_reset_with_weights(table):
    rows = table.dropna().query("w > 0")
    small = smf.wls("y ~ x", rows, weights=rows.w).fit()
    large = smf.wls("y ~ x + I(x**2) + I(x**3)", rows, weights=rows.w).fit()
    found = gf.lm("y ~ x", table, weights="w").diagnose(table).reset
    assert_allclose(found, large.compare_f_test(small), rtol=1e-7)
    repeated = smf.ols("y ~ x", table.loc[table.index.repeat(table.w)]).fit()
    found = gf.lm("y ~ x", table, weights="w", weight_kind="frequency").diagnose(table).reset
    assert found.statistic == pytest.approx(linear_reset(repeated, power=3, use_f=True).fvalue)


def test_the_finding(table):
    def findings(formula):
        return " ".join(gf.lm(formula, table).diagnose(table).findings)

    assert "shape is wrong" in findings("y ~ x")
    assert "show no curve" in findings("y ~ sin(3 * x) + g")
    assert "curve" not in findings("y ~ g")


@pytest.mark.parametrize("weights", [None, "w"])
def test_influence_of_every_row(table, weights, tmp_path):
    model = gf.lm("y ~ x + g", table, weights=weights, where="x > 0.1")
    rows = table.dropna().query("x > 0.1" + " and w > 0" * bool(weights))
    root = np.sqrt(rows.w.to_numpy()) if weights else np.ones(len(rows))
    design = smf.ols("y ~ x + g", rows).exog * root[:, np.newaxis]
    theirs = sm.OLS(rows.y.to_numpy() * root, design).fit().get_influence()
    wanted = np.full((len(table), 3), np.nan)
    wanted[rows.index] = np.c_[
        theirs.hat_matrix_diag, theirs.resid_studentized_external, theirs.cooks_distance[0]
    ]
    found = model.influence(table)
    assert_allclose(np.c_[found["leverage"], found["studentized"], found["cooks_distance"]], wanted)
    model.influence(table, out=tmp_path / "i.csv", keep="g")
    written = pd.read_csv(tmp_path / "i.csv")
    assert list(written.g) == list(table.g)
    assert_allclose(written.drop(columns="g"), wanted)


def test_a_row_that_is_fitted_exactly_has_only_its_leverage():
    table = {"g": list("aaabbbc"), "y": [1, 3, 2, 5, 4, 7, 9]}
    found = gf.lm("y ~ g", table).influence(table)
    assert_allclose(found["leverage"], [1 / 3] * 6 + [1])
    assert np.isnan([found["studentized"][6], found["cooks_distance"][6]]).all()
