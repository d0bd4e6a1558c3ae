"""`gf.fit` on arrays: shapes, layouts, and data that are hard on accuracy."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import gramfit as gf

from .. import data, peers
from ..case import Case, Job, coefficients, shape_name

SHAPES = [
    (100, 3),
    (10_000, 10),
    (20_000_000, 1),
    (5_000_000, 8),
    (2_000_000, 32),
    (500_000, 128),
    (100_000, 512),
]
LAYOUTS = ["Fortran order", "float32", "weights", "pandas", "polars"]

# Ordinary data that must not cost speed: how X is changed, and R².
USUAL = {
    "R² 0.999": (lambda X: X, 0.999),
    "correlations 0.9": (lambda X: data.correlated(X, 0.9), 0.5),
    "offsets": (lambda X: X + 100, 0.5),
    "sorted rows": (lambda X: X[np.argsort(X[:, 0])], 0.5),
}
HARD = {
    "ill-conditioned": (lambda X: data.correlated(X, 1 - 1e-10), 0.5),
    "collinear": (lambda X: np.column_stack((X[:, :-1], X[:, 0] + X[:, 1])), 0.5),
    "noise-free": (lambda X: X, 1),
}


def cases(bench):
    for rows, columns in SHAPES:
        shape = shape_name(rows, columns)
        size = bench.rows(rows), columns
        yield Case(f"arrays/{shape}", partial(plain, *size, peers.every))
        if columns in (8, 32):
            for name in LAYOUTS:
                yield Case(f"layouts/{shape}, {name}", partial(laid_out, *size, name))
            for name in USUAL:
                yield Case(f"data/{shape}, {name}", partial(usual, *size, name))
    for rows, columns in ((2_000_000, 8), (500_000, 32), (100_000, 128)):
        for name in HARD:
            prepare = partial(hard, bench.rows(rows), columns, name)
            yield Case(f"hard/{shape_name(rows, columns)}, {name}", prepare)


def fit_job(X, y, rivals, **extras):
    rows, columns = X.shape
    if X.size <= 200_000:
        # Under a millisecond, standard errors would be much of the work, and no peer finds them.
        return Job(lambda: gf.fit(X, y).coef, rivals, **extras)
    return Job(
        lambda: coefficients(gf.fit(X, y)),
        rivals,
        bytes_read=X.nbytes + y.nbytes,
        flops=rows * columns * (columns + 1),
        **extras,
    )


def plain(rows, columns, rivals=peers.quick):
    X, y = data.regression(rows, columns)
    return fit_job(X, y, rivals(X, y))


def laid_out(rows, columns, layout):
    X, y = data.regression(rows, columns)
    job = fit_job(X, y, {})
    job.baseline = "gramfit in C order", job.ours
    given, weights = X, None
    match layout:
        case "Fortran order":
            given = np.asfortranarray(X)
        case "float32" | "int32":
            given = (100 * X).astype(layout)
            job.bytes_read = given.nbytes + y.nbytes
        case "weights":
            weights = data.weights(rows)
        case "pandas":
            given = pd.DataFrame(X, columns=data.names(columns))
        case "polars":
            given = pl.from_numpy(X, data.names(columns), orient="row")
    options = {} if weights is None else {"weights": weights}
    job.ours = lambda: coefficients(gf.fit(given, y, **options))
    job.peers = {
        "NumPy normal equations": lambda: peers.normal_equations(
            np.asarray(given, np.float64), y, weights
        )
    }
    return job


def usual(rows, columns, kind):
    change, r2 = USUAL[kind]
    X = change(data.predictors(rows, columns))
    y = data.response(X, r2)
    return fit_job(X, y, peers.quick(X, y), comparable=fitted_head(X))


def fitted_head(X):
    """Compares fits where coefficients cannot agree.

    Offsets cost the normal equations their intercept's digits, and lstsq spreads a redundant
    column's effect where gramfit leaves it out.
    """
    head = peers.with_ones(X[:1000])
    return lambda coef: head @ np.nan_to_num(coef)


def hard(rows, columns, kind):
    change, r2 = HARD[kind]
    X = change(data.predictors(rows, columns))
    y = data.response(X, r2)
    return fit_job(X, y, peers.lstsq(X, y), comparable=fitted_head(X))
