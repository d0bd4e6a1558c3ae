"""Rolling fits, with standard errors, and the selection of terms."""

from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
import polars as pl
import polars_ds
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression

import gramfit as gf

from .. import data
from ..case import Case, Job, coefficients, shape_name

WINDOW = 252


def cases(bench):
    def case(name, prepare, rows, *arguments):
        return Case(name, partial(prepare, bench.rows(rows), *arguments))

    for rows, columns in (2_000_000, 1), (2_000_000, 5), (500_000, 20):
        yield case(f"rolling/{shape_name(rows, columns)}, windows of 252", windows, rows, columns)
    yield case("rolling/2M x 3, 1,000 interleaved groups", windows, 2_000_000, 3, 2000)
    yield case("rolling/2M x 1, a half-life of 60", half_life, 2_000_000)
    yield case("rolling/1M x 50, 100 updates that decay", decay, 1_000_000, 50)
    yield case("selection/20k x 20, forward by cross-validation", forward, 20_000, 20)
    yield case("selection/1M x 40, the best subset", best_subset, 1_000_000, bench.rows(40, 20))


def _sampled(coef):
    """Rows of the last quarter. polars gives the intercept last."""
    rows = slice(-len(coef) // 4, None, 97)
    if isinstance(coef, np.ndarray):
        return coef[rows]
    lists = [
        list(each.values()) if isinstance(each, dict) else each for each in coef[rows].to_list()
    ]
    return np.roll(lists, 1, axis=1)


def windows(rows, columns, rows_per_group=None):
    """The peers give no standard errors."""
    groups = np.arange(rows) % (rows // (rows_per_group or rows))
    frame = data.frame(*data.regression(rows, columns), group=groups)
    names, by = data.names(columns), "group" if rows_per_group else None

    def evaluate(expression):
        return frame.select(expression.over(by) if by else expression).to_series()

    fits = polars_ds.rolling_lin_reg(*names, target="y", window_size=WINDOW, add_bias=True)
    rivals = {"polars-ds": lambda: evaluate(fits).struct["coeffs"]}
    if find_spec("polars_ols"):
        import polars_ols  # noqa: F401

        options = {"window_size": WINDOW, "add_intercept": True, "mode": "coefficients"}
        theirs = pl.col("y").least_squares.rolling_ols(*names, **options)
        rivals["polars-ols"] = lambda: evaluate(theirs)
    formula = data.formula(columns)
    return Job(lambda: gf.rolling(formula, frame, WINDOW, by=by).coef, rivals, comparable=_sampled)


def half_life(rows):
    X, y = data.regression(rows, 1)

    def theirs():
        x, response = pd.Series(X[:, 0]).ewm(halflife=60), pd.Series(y)
        slope = x.cov(response) / x.var()
        return np.array([response.ewm(halflife=60).mean() - slope * x.mean(), slope]).T[WINDOW:]

    return Job(lambda: gf.rolling(X, y, half_life=60).coef[WINDOW:], {"pandas": theirs})


def decay(rows, columns):
    X, y = data.regression(rows, columns)

    def updates(factor):
        accumulator = gf.Accumulator()
        for batch in zip(np.split(X, 100), np.split(y, 100), strict=True):
            accumulator.update(*batch, decay=factor)
        return coefficients(accumulator.fit())

    weights = np.repeat(0.99 ** np.arange(100)[::-1], rows // 100)
    return Job(
        partial(updates, 0.99),
        {"a weighted fit": lambda: gf.fit(X, y, weights=weights).coef},
        baseline=("our updates without decay", partial(updates, None)),
    )


def _few_matter(rows, columns):
    X = data.correlated(data.predictors(rows, columns), 0.5)
    return X, data.response(X[:, ::4])


def forward(rows, columns):
    X, y = _few_matter(rows, columns)
    folds, names = np.arange(rows) * 5 // rows, np.array(data.names(columns))
    search = SequentialFeatureSelector(
        LinearRegression(), tol=1e-12, scoring="neg_mean_squared_error", cv=5
    )
    return Job(
        lambda: np.isin(names, gf.fit(X, y, folds=folds).select("forward", "cv").names) * 1.0,
        {"scikit-learn": lambda: search.fit(X, y).get_support() * 1.0},
    )


def best_subset(rows, columns):
    X, y = _few_matter(rows, columns)
    return Job(
        lambda: gf.fit(X, y).select("best", "bic").coef,
        {"a fit of the true columns": lambda: gf.fit(X[:, ::4], y).coef},
        baseline=("our plain fit", lambda: coefficients(gf.fit(X, y))),
    )
