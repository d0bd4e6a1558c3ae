"""The lasso, the elastic net and non-negative fits."""

from functools import partial

import numpy as np

import gramfit as gf
from gramfit.sklearn import ElasticNetCV, LassoCV
from sklearn import linear_model

from .. import data, peers
from ..case import Case, Job, shape_name

SHAPES = (1_000_000, 50), (100_000, 500)
# scikit-learn stops at a duality gap of 1e-4 by default, and so has few digits.
TOLERANCE = 1e-2


def cases(bench):
    def case(name, prepare, rows, columns, *arguments):
        work = partial(prepare, bench.rows(rows), columns, *arguments)
        return Case(f"lasso/{shape_name(rows, columns)}, {name}", work)

    for shape in SHAPES:
        yield case("one penalty", one_penalty, *shape)
        yield case("non-negative", non_negative, *shape)
        yield case("5 folds", cross_validated, *shape, LassoCV)
    yield case("elastic net, 5 folds", cross_validated, *SHAPES[1], ElasticNetCV)
    yield case("correlated, 5 folds", cross_validated, 100_000, 100, LassoCV, 0.9)
    yield case("one penalty", one_penalty, 500, 5000)


def regression(rows, columns, correlation=0):
    """Ten columns matter, with slopes of either sign."""
    X = data.predictors(rows, columns)
    X = data.correlated(X, correlation) if correlation else X
    return X, data.response(X[:, :10] * np.resize([1, -1], 10))


def one_penalty(rows, columns):
    X, y = regression(rows, columns)
    alpha = 3 / np.sqrt(rows)
    theirs = linear_model.Lasso(alpha, precompute=rows > columns)
    return Job(
        lambda: gf.fit(X, y, alpha=alpha, penalty="lasso").coef,
        {"scikit-learn": lambda: peers.estimator(theirs, X, y)},
        tolerance=TOLERANCE,
        bytes_read=X.nbytes,
    )


def non_negative(rows, columns):
    X, y = regression(rows, columns)
    # This is several times quicker than its LinearRegression(positive=True).
    theirs = linear_model.Lasso(1e-9, positive=True, precompute=True)
    return Job(
        lambda: gf.fit(X, y, positive=True).coef,
        {"scikit-learn": lambda: peers.estimator(theirs, X, y)},
        tolerance=TOLERANCE,
        bytes_read=X.nbytes,
    )


def cross_validated(rows, columns, kind, correlation=0):
    X, y = regression(rows, columns, correlation)
    theirs = getattr(linear_model, kind.__name__)(cv=5, precompute=True, max_iter=100_000)
    return Job(
        lambda: peers.estimator(kind(cv=5), X, y),
        {"scikit-learn": lambda: peers.estimator(theirs, X, y)},
        # The folds differ, so the chosen penalties may too.
        tolerance=3 / np.sqrt(rows),
        bytes_read=X.nbytes,
    )
