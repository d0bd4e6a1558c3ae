"""Designs other than independent numbers: factors, dependent columns, sparse and wide matrices."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import Ridge

import gramfit as gf

from .. import data, peers
from ..case import Case, Job, coefficients, shape_name
from . import arrays, features

SHAPES = (2_000_000, 10), (500_000, 60), (200_000, 200)
LEVELS = 4


def cases(bench):
    def case(name, prepare, rows, *arguments):
        return Case(f"models/{name}", partial(prepare, bench.rows(rows), *arguments))

    for rows, columns in SHAPES:
        shape = shape_name(rows, columns)
        yield case(f"{shape}, a factor of 4 levels", factor, rows, columns)
        yield case(f"{shape}, a full one-hot block", one_hot, rows, columns)
        yield case(f"{shape}, a trend and its square", trend, rows, columns)
    yield case("2M x 10, slopes for each of 4 levels", slopes_by_level, *SHAPES[0])
    yield case("327k rows, 100 factors of 4 levels", many_factors, 327_000, 100)
    yield case("20k x 10, 2,000 responses", features.responses, 20_000, bench.rows(2000, 20), 10)
    yield case("sparse 500k x 2,000", sparse_rows, 500_000, bench.rows(2000, 100))
    yield case("ridge, 500 x 5,000", wide_ridge, 500, bench.rows(5000, 600))
    yield case("ridge, 500 x 100,000", wide_ridge, 500, bench.rows(100_000, 600))
    yield case("ridge, sparse 2,000 x 100,000", sparse_ridge, 2000, bench.rows(100_000, 12_000))


def _normal_equations(design, y):
    return {"NumPy normal equations": lambda: peers.normal_equations(design, y)}


def _with_factor(rows, columns):
    X, y = data.regression(rows, columns)
    codes = data.codes(rows, LEVELS)
    return X, y + codes, codes, codes[:, None] == np.arange(1, LEVELS)


def _frame(X, y, codes):
    return data.frame(X, y).to_pandas().assign(g=data.categorical(codes))


def factor(rows, columns):
    X, y, codes, dummies = _with_factor(rows, columns)
    frame, formula = _frame(X, y, codes), data.formula(columns) + " + g"
    job = arrays.fit_job(X, y, _normal_equations(np.column_stack((X, dummies)), y))
    job.ours = lambda: coefficients(gf.lm(formula, frame))
    return job


def slopes_by_level(rows, columns):
    X, y, codes, dummies = _with_factor(rows, columns)
    frame, formula = _frame(X, y, codes), f"y ~ ({' + '.join(data.names(columns))}) * g"
    design = np.column_stack((X, dummies, *(column[:, None] * dummies for column in X.T)))
    job = arrays.fit_job(X, y, _normal_equations(design, y))
    job.ours = lambda: coefficients(gf.lm(formula, frame))
    return job


def one_hot(rows, columns):
    """NumPy is spared the redundant column."""
    X, y, codes, dummies = _with_factor(rows, columns)
    full = np.column_stack((X[:, LEVELS:], dummies, codes == 0))
    rivals = _normal_equations(np.ascontiguousarray(full[:, :-1]), y)
    return arrays.fit_job(full, y, rivals, comparable=lambda coef: coef[:columns])


def trend(rows, columns):
    time = np.linspace(1, 2, rows)
    X = np.column_stack((time, time * time, data.predictors(rows, columns)[:, 2:]))
    y = data.response(X)
    return arrays.fit_job(X, y, _normal_equations(X, y))


def many_factors(rows, count):
    random = np.random.default_rng(5)
    codes = random.integers(LEVELS, size=(count, rows))
    y = codes.mean(axis=0) + random.standard_normal(rows)
    frame = pd.DataFrame({f"f{j}": data.categorical(each) for j, each in enumerate(codes)})
    design = pd.get_dummies(frame, drop_first=True).to_numpy(float)
    numbers = design.astype("uint8")
    return Job(
        lambda: coefficients(gf.fit(frame, y)),
        _normal_equations(design, y),
        baseline=("gramfit on uint8", lambda: coefficients(gf.fit(numbers, y))),
    )


def sparse_rows(rows, columns):
    from gramfit.sklearn import LinearRegression

    X = sparse.random_array((rows, columns), density=10 / columns, format="csr", rng=6)
    y = X @ np.linspace(-1, 1, columns) + np.random.default_rng(7).standard_normal(rows)

    def theirs():
        return peers.solve(rows, X.sum(axis=0), y.sum(), (X.T @ X).toarray(), X.T @ y, None)

    return Job(lambda: peers.estimator(LinearRegression(), X, y), {"SciPy": theirs})


def sparse_ridge(rows, columns):
    """scikit-learn iterates, here until it has the digits that are compared."""
    X = sparse.random_array((rows, columns), density=100 / columns, format="csr", rng=6)
    y = X @ np.linspace(-1, 1, columns) + np.random.default_rng(7).standard_normal(rows)
    return Job(
        lambda: gf.fit(X, y, alpha=1.0).coef,
        {"scikit-learn": lambda: peers.estimator(Ridge(alpha=1.0, tol=1e-10), X, y)},
    )


def wide_ridge(rows, columns):
    X, y = data.regression(rows, columns)
    return Job(
        lambda: gf.fit(X, y, alpha=1.0).coef,
        {"scikit-learn": lambda: peers.estimator(Ridge(alpha=1.0), X, y)},
    )
