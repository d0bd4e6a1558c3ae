"""Synthetic regressions, as arrays, frames and files."""

import gzip
import shutil
from functools import lru_cache

import numpy as np
import pandas as pd
import polars as pl


@lru_cache(maxsize=1)
def predictors(rows, columns):
    return np.random.default_rng(0).standard_normal((rows, columns))


def response(X, r2=0.5):
    random = np.random.default_rng(1)
    signal = X @ random.uniform(0.5, 1.5, X.shape[1])
    noise = signal[:: len(X) // 1000 + 1].std() * np.sqrt(1 / r2 - 1)
    return 2 + signal + noise * random.standard_normal(len(X))


def regression(rows, columns):
    X = predictors(rows, columns)
    return X, response(X)


def correlated(X, correlation):
    common = np.random.default_rng(2).standard_normal((len(X), 1))
    return np.sqrt(1 - correlation) * X + np.sqrt(correlation) * common


def weights(rows):
    return np.random.default_rng(3).uniform(0.5, 2, rows)


def codes(rows, levels):
    return np.random.default_rng(levels).integers(0, levels, rows)


def categorical(level_codes):
    labels = [f"L{code}" for code in range(level_codes.max() + 1)]
    return pd.Categorical.from_codes(level_codes, labels)


def names(columns):
    return [f"x{j}" for j in range(columns)]


def formula(columns):
    return "y ~ " + " + ".join(names(columns))


def frame(X, y, **others):
    return pl.from_numpy(X, names(X.shape[1]), orient="row").with_columns(y=y, **others)


def gzipped(path):
    packed = path.with_name(path.name + ".gz")
    with path.open("rb") as plain, gzip.open(packed, "wb", compresslevel=1) as out:
        shutil.copyfileobj(plain, out)
    return packed
