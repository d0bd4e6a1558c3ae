"""The lasso, the elastic net and non-negative fits, at one penalty."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls
from sklearn.preprocessing import StandardScaler

import gramfit as gf
from sklearn import linear_model
from support import close, same_bits

TIGHT = {"tol": 1e-15, "max_iter": 1_000_000}
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def regression(rows=80, columns=12, correlation=0.5, seed=0):
    rng = np.random.default_rng(seed)
    X = np.sqrt(1 - correlation) * rng.normal(size=(rows, columns))
    X += np.sqrt(correlation) * rng.normal(size=(rows, 1)) + rng.normal(size=columns)
    return X, 3 + X[:, :5] @ [2, -1.5, 1, 0.5, -0.2] + rng.normal(size=rows)


def same_coefficients(actual, expected, digits=8):
    same_bits(actual == 0, np.asarray(expected) == 0)
    close(actual, expected, digits, 10.0 ** -(digits + 2) * np.abs(expected).max())


def whole(theirs):
    return np.append(theirs.intercept_, theirs.coef_) if theirs.fit_intercept else theirs.coef_


def exact_optimum(X, y, signs, l1, l2=0, positive=False):
    """The slopes with these signs that meet the conditions for a minimum, in rational numbers."""
    X, y = (np.frompyfunc(Fraction, 1, 1)(each) for each in (X, y))
    X, y, l1 = X - X.sum(axis=0) / len(y), y - y.sum() / len(y), Fraction(l1)
    kept, signs = np.flatnonzero(signs), signs.astype(int).astype(object)
    system = np.column_stack((X[:, kept].T @ X[:, kept], X[:, kept].T @ y - l1 * signs[kept]))
    system[np.diag_indices(len(kept))] += Fraction(l2)
    for i in range(len(kept)):
        pivot = system[i] / system[i, i]
        system -= np.outer(system[:, i], pivot)
        system[i] = pivot
    slopes = np.zeros(len(signs), object)
    slopes[kept] = system[:, -1]
    pulls = (X.T @ (y - X @ slopes))[signs == 0]
    assert all(slopes[kept] * signs[kept] > 0)
    assert all((pulls if positive else abs(pulls)) <= l1)
    return slopes.astype(float)


def test_one_column_is_soft_thresholded():
    x, y = [1, 2, 3, 4, 5], [1, 3, 2, 5, 4]  # Sxx = 10 and Sxy = 8
    close(gf.fit(x, y, alpha=0.6, penalty="lasso").coef, [1.5, 0.5], 14)
    close(gf.fit(x, y, alpha=1.2, penalty="elasticnet").coef[1], 5 / 13, 14)
    close(gf.fit(x, y, alpha=1.2, penalty="elasticnet").df_model, 10 / 13, 14)
    same_bits(gf.fit(x, y, alpha=1.6, penalty="lasso").coef, [3, 0])
    same_bits(gf.fit(x, y[::-1], positive=True).coef, [3, 0])


@pytest.mark.parametrize("shape", [(80, 12), (20, 50), (25, 300)], ids=str)
@pytest.mark.parametrize("l1_ratio", [1, 0.4])
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("intercept", [True, False])
def test_equals_scikit_learn(shape, l1_ratio, positive, intercept):
    X, y = regression(*shape)
    weights = np.random.default_rng(1).choice([0, 0.5, 1, 3], len(y))
    asked = {"l1_ratio": l1_ratio, "positive": positive}
    for alpha in (0.5, 0.05):
        ours = gf.fit(
            X, y, alpha=alpha, penalty="elasticnet", intercept=intercept, weights=weights, **asked
        )
        theirs = linear_model.ElasticNet(alpha, fit_intercept=intercept, **asked, **TIGHT)
        same_coefficients(ours.coef, whole(theirs.fit(X, y, weights)))
        close(ours.predict(X), theirs.predict(X), 8, 1e-9)
        close(ours.sse, weights @ (y - theirs.predict(X)) ** 2, 8)


@pytest.mark.parametrize("shape", [(80, 12), (12, 700)], ids=str)
@pytest.mark.parametrize("alpha", [1e-3, 20])
def test_non_negative_ridge_equals_lawson_and_hanson(shape, alpha):
    X, y = regression(*shape)
    made_up = np.sqrt(alpha) * np.eye(X.shape[1])
    expected = nnls(np.vstack((X - X.mean(axis=0), made_up)), np.append(y, 0 * made_up[0]))[0]
    model = gf.fit(X, y, alpha=alpha, positive=True)
    same_coefficients(model.coef[1:], expected)
    squares = np.linalg.svd((X - X.mean(axis=0))[:, expected > 0], compute_uv=False) ** 2
    close(model.df_model, np.sum(squares / (squares + alpha)))


def test_an_elastic_net_may_keep_far_more_columns_than_rows():
    X, y = regression(15, 900, correlation=0.1)
    ours = gf.fit(X, y, alpha=2, penalty="elasticnet", l1_ratio=0.003)
    assert np.count_nonzero(ours.coef) > 400
    theirs = linear_model.ElasticNet(2, l1_ratio=0.003, **TIGHT).fit(X, y)
    same_coefficients(ours.coef, whole(theirs))


def test_non_negative_least_squares_equals_scikit_learn():
    X, y = regression()
    model = gf.fit(X, y, positive=True)
    same_coefficients(model.coef, whole(linear_model.LinearRegression(positive=True).fit(X, y)))
    assert model.df_model == np.count_nonzero(model.coef[1:])
    close(model.refit(positive=False).se, gf.fit(X, y).se)


@pytest.mark.parametrize("correlation", [0.999, 1 - 1e-9])
@pytest.mark.parametrize(("l1", "l2"), [(1e-2, 0), (1e-6, 0), (1e-5, 1e-5), (0, 0)])
def test_strongly_correlated_columns_reach_the_exact_minimum(correlation, l1, l2):
    X, y = regression(32, 8, correlation)
    mix = {"penalty": "elasticnet", "l1_ratio": l1 / (l1 + l2)} if l1 else {"positive": True}
    slopes = gf.fit(X, y, alpha=(l1 + l2) / 32, **mix).coef[1:]
    same_coefficients(slopes, exact_optimum(X, y, np.sign(slopes), l1, l2, positive=not l1))


def test_raw_powers_and_far_columns_reach_the_exact_minimum():
    x = np.linspace(1, 2, 32)
    X = np.column_stack([*(x**power for power in range(1, 7)), 1.7e9 + np.cos(40 * x)])
    y = np.sin(6 * x) + np.cos(40 * x)
    model = gf.fit(X, y, alpha=2.0**-30, penalty="lasso")
    same_coefficients(model.coef[1:], exact_optimum(X, y, np.sign(model.coef[1:]), 2.0**-25), 7)
    close(
        model.sse, np.sum((y - y.mean() - (X - X[0] - (X - X[0]).mean(0)) @ model.coef[1:]) ** 2), 7
    )


@pytest.mark.parametrize("responses", [1, 20])
def test_overlapping_bumps_lose_nothing_in_their_reduction(responses):
    """Each bump is nearly, but not quite, determined by the earlier ones."""
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(150, 1))
    X = np.exp(-((x - np.linspace(0, 1, 60)) ** 2) / 0.05)
    Y = np.sin(6 * x) + rng.normal(0, 0.3, (150, responses))
    y = Y[:, 0]
    ridge = gf.ridge_path(X, Y, alphas=[1])["y0"]
    expected = linear_model.Ridge(1, solver="svd").fit(X, y)
    same_coefficients(ridge.coef[0], whole(expected), 9)
    close(ridge.sse, np.sum((y - expected.predict(X)) ** 2))
    slopes = gf.fit(X, Y, alpha=0.25 / 150, penalty="lasso")["y0"].coef[1:]
    same_coefficients(slopes, exact_optimum(X, y, np.sign(slopes), 0.25))


def test_hundreds_of_copies_share_under_a_tiny_ridge_part():
    X, y = regression(10, 5)
    many = gf.fit(np.repeat(X, 200, axis=1), y, alpha=0.1, penalty="elasticnet", l1_ratio=1 - 1e-7)
    once = gf.fit(X, y, alpha=0.1, penalty="lasso")
    close(many.coef[1:], np.repeat(once.coef[1:] / 200, 200), 4)


def test_a_fit_that_cannot_be_proved_a_minimum_is_refused():
    """No column is near the earlier ones, yet the matrix's inverse has entries of 1e20 and more.

    Which sizes end with an open duality gap depends on rounding.
    """
    X, y = np.eye(140) - np.triu(np.full((140, 140), 0.5), 1), np.arange(140) % 7 - 3.0
    with pytest.raises(gf.DataError, match=r"did not converge.*larger alpha"):
        [gf.fit(X[:n, :n], y[:n], positive=True, intercept=False) for n in range(120, 141)]
    expected = nnls(np.vstack((X, np.eye(140))), np.r_[y, np.zeros(140)])[0]
    same_coefficients(gf.fit(X, y, alpha=1, positive=True, intercept=False).coef, expected)


@pytest.mark.parametrize("positive", [False, True])
def test_fits_between_a_paths_knots_are_exact_minima(positive):
    """Some slope enters and leaves again, and one penalty is repeated."""
    X, y = regression(16, 6, correlation=0.97, seed=2)
    alphas = np.r_[np.geomspace(2, 1e-4, 40), 1e-4]
    path = gf.lasso_path(X, y, alphas=alphas, positive=positive)
    for alpha, slopes, df in zip(path.alphas, path.coef[:, 1:], path.df, strict=True):
        close(slopes, exact_optimum(X, y, np.sign(slopes), 16 * alpha, positive=positive), 10)
        assert df == 1 + np.count_nonzero(slopes)


def test_a_saturated_lasso_reaches_the_exact_minimum():
    X, y = regression(8, 300)
    slopes = gf.fit(X, y, alpha=2.0**-20, penalty="lasso").coef[1:]
    assert np.count_nonzero(slopes) == 7
    same_coefficients(slopes, exact_optimum(X, y, np.sign(slopes), 2.0**-17))


@pytest.mark.parametrize("columns", [12, 60])
@pytest.mark.parametrize("asked", [{"alpha": 0.01, "penalty": "lasso"}, {"positive": True}])
def test_the_first_of_equal_columns_is_kept(columns, asked):
    X, y = regression(200, columns)
    twice = gf.fit(np.column_stack((X, X, np.full(200, 0.1))), y, **asked)
    same_coefficients(twice.coef, np.pad(gf.fit(X, y, **asked).coef, (0, columns + 1)))


def test_an_elastic_net_shares_among_equal_columns():
    X, y = regression()
    X = np.column_stack((X, X[:, :3]))
    ours = gf.fit(X, y, alpha=0.1, penalty="elasticnet")
    same_coefficients(ours.coef, whole(linear_model.ElasticNet(0.1, **TIGHT).fit(X, y)))
    close(ours.coef[1:4], ours.coef[-3:], 12)


def test_columns_that_add_up_to_the_intercept_stay_bounded(table):
    X = pd.get_dummies(table.g).astype(float)
    means = table.y.groupby(table.g).mean()
    same_coefficients(gf.fit(X, table.y, positive=True).coef, [means.min(), *means - means.min()])


def test_an_exact_fit_leaves_exact_zeros():
    X, _ = regression()
    slopes = np.array([0, 2, 0, 0.5, 0, 0, 1, 0, 0, 0, 3, 0])
    same_coefficients(gf.fit(X, 1 + X @ slopes, positive=True).coef, [1, *slopes], 12)


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_units_do_not_matter(unit):
    X, y = regression()
    expected = gf.fit(X, y, alpha=0.1, penalty="lasso").coef[1:]
    same_coefficients(
        gf.fit(X * unit, y, alpha=0.1 * unit, penalty="lasso").coef[1:] * unit, expected
    )
    same_coefficients(
        gf.fit(X, y * unit, alpha=0.1 * unit, penalty="lasso").coef[1:] / unit, expected
    )


def test_standardised_columns_and_a_penalised_intercept():
    X, y = regression()
    X *= np.geomspace(1e-3, 1e3, 12)
    scaler = StandardScaler().fit(X)
    theirs = linear_model.Lasso(0.1, **TIGHT).fit(scaler.transform(X), y)
    ours = gf.fit(X, y, alpha=0.1, penalty="lasso", standardize=True)
    same_coefficients(ours.coef[1:] * scaler.scale_, theirs.coef_)
    X, y = regression()
    ours = gf.fit(X, y - 9, alpha=0.1, penalty="lasso", penalize_intercept=True, positive=True)
    theirs = linear_model.Lasso(0.1, fit_intercept=False, positive=True, **TIGHT)
    theirs.fit(np.column_stack((-np.ones(80), X)), y - 9)
    same_coefficients(ours.coef * [-1, *[1] * 12], theirs.coef_)


def test_a_file_with_factors_missing_values_and_a_filter(table, tmp_path):
    table.loc[::7, "b"] = np.nan
    table.to_csv(tmp_path / "rows.csv", index=False)
    asked = {"alpha": 0.2, "penalty": "lasso", "where": "a > 3", "weights": "w"}
    model = gf.lm("y ~ a * g + b + c + h", tmp_path / "rows.csv", **asked)
    rows = table.dropna().query("a > 3")
    theirs = linear_model.Lasso(0.2, **TIGHT).fit(model.design(rows)[:, 1:], rows.y, rows.w)
    same_coefficients(model.coef, whole(theirs))


def test_the_summary_lists_what_was_kept_and_no_p_values(table):
    model = gf.lm("y ~ a + b + c + h", table, alpha=0.5, penalty="lasso")
    same_bits(model.coef != 0, [True, True, True, False, False])
    assert "Kept 2 of 4 slopes. Exactly 0: c, h[T.q]." in model.notes
    assert model.summary().count("h[T.q]") == 1
    assert np.isnan(model.p).all()
    assert np.isnan(
        gf.compare(model.refit("y ~ a"), model.refit(alpha=0, positive=True))["p"]
    ).all()
    with pytest.raises(gf.DataError, match=r"refit\(alpha=0\) gives"):
        model.test("a = 0")
    with pytest.raises(gf.DataError, match=r"refit\(positive=False\) gives"):
        model.refit(alpha=0, positive=True).conf_int()


def test_leverages_are_those_of_the_kept_columns(table):
    model = gf.lm("y ~ a + b + c + h", table, alpha=0.5, penalty="lasso")
    ours, theirs = (
        model.diagnose(table).leverage,
        gf.lm("y ~ a + b", table).diagnose(table).leverage,
    )
    close(ours["leverage"], theirs["leverage"])
    close(ours["fit"], model.predict(table)[ours["row"]])


def test_a_groups_leverages_do_not_depend_on_the_order_of_its_levels(table):
    first, second = (rows for _, rows in table.groupby("h"))
    second = second.sort_values("g", ascending=False)
    both = pd.concat((first.sort_values("g"), second))
    model = gf.lm("y ~ a + g", both, by="h", alpha=0.3, penalty="elasticnet")["q"]
    X = model.design(second)[:, model.coef != 0]
    penalty = np.diag([0, *[0.15 * len(X)] * (X.shape[1] - 1)])
    hat = X @ np.linalg.solve(X.T @ X + penalty, X.T)
    close(model.influence(second)["leverage"], np.diag(hat))


def test_a_groups_influence_is_that_of_its_own_response(table):
    fits = gf.lm("cbind(b, y) ~ a + g", table, by="h", alpha=0.05, penalty="lasso")
    model, rows = fits["y"]["q"], table[table.h == "q"]
    X = model.design(rows)
    errors, kept = rows.y - X @ model.coef, X[:, model.coef != 0]
    leverage = np.diag(kept @ np.linalg.pinv(kept))
    distance = errors**2 * leverage / (1 - leverage) ** 2 / (kept.shape[1] * model.mse)
    close(model.influence(rows)["cooks_distance"], distance)


def test_a_refit_may_change_the_kind_of_penalty(table):
    net = gf.lm("y ~ a + b + c", table, alpha=0.5, penalty="elasticnet", l1_ratio=0.2)
    for penalty in ("lasso", "ridge"):
        direct = gf.lm("y ~ a + b + c", table, alpha=0.5, penalty=penalty)
        same_bits(net.refit(penalty=penalty).coef, direct.coef)
    close(net.refit(alpha=0).se, gf.lm("y ~ a + b + c", table).se)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"penalty": "lasso"}, "needs alpha"),
        ({"penalty": "l1", "alpha": 1}, "penalty must be"),
        ({"penalty": "lasso", "alpha": 1, "l1_ratio": 0.5}, "penalty='elasticnet'"),
        ({"penalty": "elasticnet", "alpha": 1, "l1_ratio": 2}, "from 0 to 1"),
        ({"positive": 1}, "True or False"),
        ({"positive": True, "cov": "HC1"}, "no standard errors"),
    ],
)
def test_what_means_nothing_is_refused(asked, message, table):
    with pytest.raises(ValueError, match=message):
        gf.lm("y ~ a", table, **asked)


@pytest.mark.parametrize("formula", ["y ~ a | firm", "y ~ a | b ~ c"])
def test_absorbed_effects_and_instruments_are_refused(formula, table):
    model = gf.lm(formula, table)
    calls = (
        lambda: gf.lm(formula, table, positive=True),
        lambda: gf.lasso_path(formula, table),
        lambda: gf.bias_variance(formula, table, penalty="lasso"),
        lambda: model.refit(alpha=1, penalty="lasso"),
        lambda: gf.lasso_path(model),
        lambda: model.plot(kind="lasso"),
    )
    for call in calls:
        with pytest.raises(ValueError, match="absorbed effects"):
            call()
