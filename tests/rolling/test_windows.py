"""Each window against a fit of its rows alone: statsmodels', exact arithmetic's or our own."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.regression.rolling import RollingOLS, RollingWLS

import gramfit as gf
from exact import ExactFit
from support import close, make_table, same_bits

FIGURES = ("coef", "se", "r2", "sigma", "n")


def regression(rows, columns=3, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    return X, 1 + X @ np.arange(1, columns + 1) + random.normal(size=rows)


def equals_model(fits, row, model, digits=9):
    """Columns that the model lacks must be NaN."""
    for figure in ("coef", "se"):
        known = dict(zip(model.names, getattr(model, figure), strict=True))
        expected = [known.get(name, np.nan) for name in fits.names]
        close(getattr(fits, figure)[row], expected, digits, absolute=1e-11)
    for figure in ("r2", "sigma", "n"):
        close(getattr(fits, figure)[row], getattr(model, figure), digits, absolute=1e-13)


@pytest.mark.parametrize("window", [6, 31, 32, 33, 63, 64, 65, 100, 252])
def test_windows_equal_statsmodels(window):
    X, y = regression(600)
    fits = gf.rolling(X, y, window=window)
    theirs = RollingOLS(y, np.column_stack((np.ones(len(y)), X)), window).fit(reset=1)
    assert fits.names == ["Intercept", "x0", "x1", "x2"]
    close(fits.coef, theirs.params, 8, absolute=1e-10)
    close(fits.se, theirs.bse, 7)
    close(fits.r2, theirs.rsquared, 8)
    close(fits.sigma**2, theirs.mse_resid, 7)
    same_bits(fits.n, [np.nan] * (window - 1) + [window] * (601 - window))


def test_weights_gaps_and_no_intercept_equal_statsmodels():
    X, y = regression(400)
    X[::17, 1] = y[100:140] = np.nan
    weights = np.random.default_rng(1).uniform(0.1, 4, 400)
    fits = gf.rolling(X, y, 70, weights=weights, min_rows=35, intercept=False)
    theirs = RollingWLS(y, X, 70, weights=weights, min_nobs=35, expanding=True).fit()
    assert np.isnan(fits.n[150])
    close(fits.coef, theirs.params)
    close(fits.se, theirs.bse)
    close(fits.r2, theirs.rsquared)


def test_an_expanding_window_equals_statsmodels():
    X, y = regression(300)
    fits = gf.rolling(X, y)
    design = np.column_stack((np.ones(300), X))
    theirs = RollingOLS(y, design, 300, min_nobs=5, expanding=True).fit()
    close(fits.coef[4:], theirs.params[4:], 8)
    close(fits.se[4:], theirs.bse[4:], 8)
    assert np.isnan(fits.coef[:3]).all()
    close(design[:4] @ fits.coef[3], y[:4])
    assert np.isnan(fits.se[3]).all()


def test_exponential_weights_equal_pandas():
    X, y = regression(500, 1)
    X[50:53] = y[50:53] = np.nan
    x = pd.Series(X[:, 0]).ewm(halflife=12.5)
    fits = gf.rolling(X, y, half_life=12.5)
    close(fits.coef[1:, 1], (x.cov(pd.Series(y)) / x.var())[1:])
    close(fits.r2[1:], x.corr(pd.Series(y))[1:] ** 2, 8)


@pytest.mark.parametrize("window", [None, 20, 150])
def test_a_decayed_row_counts_as_part_of_an_observation(window):
    table = make_table(400)
    fits = gf.rolling("y ~ a + b", table, window, half_life=30)
    for row in (160, 255, 256, 399):
        rows = table[: row + 1].tail(window or 400)
        weights = 0.5 ** ((row - rows.index.to_numpy()) / 30)
        equals_model(fits, row, gf.lm("y ~ a + b", rows, weights=weights, weight_kind="frequency"))


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ a * g + h", {}),
        ("y ~ g * h", {"weights": "w"}),
        ("y ~ 0 + g + h + a:g", {"weights": "count", "weight_kind": "frequency"}),
        ("y ~ poly(a, 3, raw=TRUE) + log(b) + offset(c)", {}),
        ("y ~ C(count) + I(a > 5)", {}),
        ("y ~ b + i(g, a)", {}),
        ("y ~ 1", {}),
    ],
)
def test_windows_equal_separate_fits_as_levels_come_and_go(formula, options):
    table = make_table(330)
    table.loc[:90, "g"] = table.g[:91].replace("u", "w")
    table.loc[200:290, "g"] = "v"
    table.loc[::23, "a"] = np.nan
    fits = gf.rolling(formula, table, 70, min_rows=30, **options)
    assert fits.names == gf.lm(formula, table).names
    for row in range(40, 330, 7):
        equals_model(fits, row, gf.lm(formula, table[: row + 1].tail(70), **options))


@pytest.mark.parametrize("term", ["C(g, ref='v')", "i(g, b, ref='v')"])
def test_a_window_needs_a_baseline_that_is_named(term):
    table = make_table(100)
    table.loc[30:79, "g"] = table.g[30:80].replace("v", "w")
    fits = gf.rolling(f"y ~ a + {term}", table, 30)
    same_bits(~np.isnan(fits.n), (table.g == "v").rolling(30).sum() > 0)
    equals_model(fits, 99, gf.lm(f"y ~ a + {term}", table[70:]))


def _spike(X, y, weights):
    X[40, 0], y[41] = 1e15, -1e18


def _timestamps(X, y, weights):
    X[:, 0] = 1.7e9 + np.arange(len(y)) / 1000
    X[:, 1] += 1e12


def _nearly_collinear(X, y, weights):
    X[:, 1] = X[:, 0] + 1e-8 * X[:, 1]


def _nearly_exact(X, y, weights):
    y[:] = 5 + X @ [1, 2, 3] + 1e-9 * y


def _light_distant_rows(X, y, weights):
    X[::32], weights[::32] = 1e12, 1e-24


def _jump(X, y, weights):
    X[:60] += 1e9
    y[:60] *= 1e7


@pytest.mark.parametrize(("window", "half_life"), [(20, None), (100, None), (None, 2)])
@pytest.mark.parametrize(
    "spoil", [_spike, _timestamps, _nearly_collinear, _nearly_exact, _light_distant_rows, _jump]
)
def test_hard_windows_have_ten_digits(spoil, window, half_life):
    (X, y), weights = regression(330), np.ones(330)
    spoil(X, y, weights)
    fits = gf.rolling(X, y, window, half_life=half_life, weights=weights)
    for row in (159, 160, 223, 329) if window else (329,):
        rows = np.arange(row + 1)[-(window or 330) :]
        decay = 0.5 ** ((row - rows) / (half_life or np.inf))
        exact = ExactFit(X[rows], y[rows], weights[rows] * decay)
        assert exact.slope_error(fits.coef[row]) < 1e-10
        scale = np.sqrt((len(rows) - 4) / (decay.sum() - 4)) if decay.sum() > 4 else np.nan
        close(fits.se[row], exact.se * scale, 10)


def test_constant_and_redundant_columns_are_left_out_only_while_they_are_so():
    X, y = regression(400, 4)
    X[:, 3] += 1e6
    X[50:150, 0] = 0.1
    X[120:250, 2] = X[120:250, 0] + 0.3 * X[120:250, 1]
    X[260:340, 3] = 1e6 + X[260:340, 1]
    y[345:] = 7.3
    fits = gf.rolling(X, y, 40)
    left_out = np.isnan(fits.coef[39:, 1:]).sum(axis=0)
    same_bits(left_out, [61, 0, 91, 41])
    for row in range(39, 400, 5):
        equals_model(fits, row, gf.fit(X[row - 39 : row + 1], y[row - 39 : row + 1]), 8)


def test_an_exact_fit_has_errors_of_zero():
    x = np.arange(100.0) ** 2
    fits = gf.rolling(x, 3 - 2 * x, 10)
    close(fits.coef[9:], [[3, -2]] * 91, 14)
    same_bits(fits.se[9:], 0)
    same_bits(fits.r2[9:], 1)


def test_float32_columns_are_redundant_at_their_own_precision():
    X, y = regression(100)
    X = X.astype(np.float32)
    X[:, 2] = X[:, 0] + X[:, 1]
    same_bits(np.isnan(gf.rolling(X, y, 30).coef[29:]), [[False, False, False, True]] * 71)


@pytest.mark.parametrize("extent", [{"window": 10}, {"window": 100}, {}, {"half_life": 9}])
def test_no_bit_depends_on_later_rows_other_groups_or_batches(extent):
    table = make_table(900).assign(k=lambda rows: rows.h.where(rows.index % 50 != 7))
    table.loc[600:, "b"] = table.a[600:] + 1e-7 * table.b[600:]
    fits = gf.rolling("y ~ a + b", table, by="k", **extent).table().to_pandas()
    assert fits[table.k.isna()].isna().all(axis=None)
    for _, rows in table[:777].groupby("k"):
        alone = gf.rolling("y ~ a + b", rows, **extent)
        same_bits(fits.loc[rows.index], alone.table().to_pandas())
    batches = (table[start : start + 37] for start in range(0, 900, 37))
    same_bits(gf.rolling("y ~ a + b", batches, by="k", **extent).table().to_pandas(), fits)


def test_a_later_level_changes_no_earlier_fit():
    table = make_table(200)
    table.loc[150:, "g"] = "a"
    early, whole = (gf.rolling("y ~ b * g", rows).table() for rows in (table[:150], table))
    for name in whole:
        close(whole[name][:150], early[name] if name in early.columns else np.nan, 10)


def test_threads_change_no_bit():
    X, y = regression(300_000, 2)
    groups = np.arange(len(y)) % 1000 // 999
    one, three = (gf.rolling(X, y, 100, by=groups, threads=count) for count in (1, 3))
    for figure in FIGURES:
        same_bits(getattr(one, figure), getattr(three, figure))
    equals_model(one, -2, gf.fit(X[-101:-1], y[-101:-1]))


def test_rows_that_fail_the_condition_take_no_place():
    table = make_table(200)
    chosen = table.c > 0
    fits = gf.rolling("y ~ a", table, 20, where="c > 0")
    same_bits(fits.coef[chosen], gf.rolling("y ~ a", table[chosen], 20).coef)
    assert np.isnan(fits.coef[~chosen]).all()


def test_a_row_without_a_value_or_a_weight_keeps_its_place():
    x, y = np.arange(8.0), np.array([1, 3, 2, np.nan, 4, 6, 5, 9])
    weights = np.array([1, 1, 1, 1, 1, 1, 0, 1])
    same_bits(gf.rolling(x, y, 3, weights=weights, min_rows=1).n, [1, 2, 3, 2, 2, 2, 2, 2])
    same_bits(~np.isnan(gf.rolling(x, y, 3).n), [0, 0, 1, 0, 0, 0, 1, 1])
