"""Other libraries' least squares. Each gives the intercept and then the slopes.

Whatever a careful user would prepare once, such as a column of ones, is made outside the timing.
"""

import logging
from functools import lru_cache
from importlib.util import find_spec

import numpy as np
import polars as pl
import polars_ds
import statsmodels.api as sm

from sklearn import linear_model

from . import data

ESTIMATORS = {"scikit-learn": linear_model}
if find_spec("sklearnex"):  # for x86-64 only
    from sklearnex import linear_model as intel_linear_model

    ESTIMATORS["scikit-learn-intelex"] = intel_linear_model
    logging.getLogger("sklearnex").setLevel(logging.WARNING)  # or it would time its log lines


@lru_cache(maxsize=16)
def ones(count, dtype):
    return np.ones(count, dtype)


def cross_products(X, y, weights=None):
    if weights is None:
        unit = ones(len(X), X.dtype)
        return len(X), unit @ X, unit @ y, X.T @ X, X.T @ y, y @ y
    # Scaling both sides keeps the product symmetric, which halves the work of the BLAS.
    root = np.sqrt(weights)
    X, y = X * root[:, None], y * root
    return root @ root, root @ X, root @ y, X.T @ X, X.T @ y, y @ y


def solve(count, sum_x, sum_y, xx, xy, _yy):
    mean = sum_x / count
    slopes = np.linalg.solve(xx - mean[:, None] * sum_x, xy - mean * sum_y)
    return np.concatenate(([sum_y / count - mean @ slopes], slopes))


def normal_equations(X, y, weights=None):
    return solve(*cross_products(X, y, weights))


def streamed(pieces):
    """The normal equations over pairs of X and y."""
    return solve(*map(sum, zip(*(cross_products(X, y) for X, y in pieces), strict=True)))


def from_matrices(matrices):
    """The normal equations over matrices whose last column is y."""
    count = sums = products = 0
    for matrix in matrices:
        count += len(matrix)
        sums += ones(len(matrix), matrix.dtype) @ matrix
        products += matrix.T @ matrix
    return solve(count, sums[:-1], sums[-1], products[:-1, :-1], products[-1, :-1], None)


def polars_batches(scan, columns):
    batches = scan.select(*data.names(columns), "y").collect_batches()
    return from_matrices(batch.to_numpy() for batch in batches)


def polars_ds_fit(columns):
    """An expression for the coefficients, with the intercept last."""
    names = data.names(columns)
    # Its test for a singular matrix rejects sound ones of many columns.
    return polars_ds.lin_reg(*names, target="y", add_bias=True, solver="cholesky", singular_x_tol=0)


def polars_ds_frame(frame, columns):
    return np.roll(frame.select(polars_ds_fit(columns)).item().to_numpy(), 1)


def estimator(model, X, y, **options):
    model.fit(X, y, **options)
    return np.append(model.intercept_, model.coef_)


def with_ones(X):
    return np.column_stack((np.ones(len(X)), X))


def lstsq(X, y):
    design = with_ones(X)
    return {"NumPy lstsq": lambda: np.linalg.lstsq(design, y)[0]}


def quick(X, y, weights=None):
    """The peers that form cross-products, which are the ones to beat on large arrays."""
    found = {"NumPy normal equations": lambda: normal_equations(X, y, weights)}
    if weights is None and (intel := ESTIMATORS.get("scikit-learn-intelex")):
        found["scikit-learn-intelex"] = lambda: estimator(intel.LinearRegression(), X, y)
    return found


def every(X, y):
    design, frame = with_ones(X), data.frame(X, y)
    return {
        **quick(X, y),
        **lstsq(X, y),
        "scikit-learn": lambda: estimator(linear_model.LinearRegression(), X, y),
        "statsmodels": lambda: sm.OLS(y, design, hasconst=True).fit(method="qr").params,
        "polars-ds": lambda: polars_ds_frame(frame, X.shape[1]),
    }


def csv(path, columns, **options):
    return {"polars + NumPy": lambda: polars_batches(pl.scan_csv(path, **options), columns)}
