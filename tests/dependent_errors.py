"""A panel, and clustered and HAC covariances straight from their definitions."""

from itertools import combinations

import numpy as np
import pandas as pd


def make_panel(rows=400, firms=25, years=12, seed=0):
    """Unbalanced, in no order, with a shock for each firm and one that lingers for each year."""
    random = np.random.default_rng(seed)
    firm, year = random.integers(firms, size=rows), random.integers(years, size=rows)
    x = random.normal(size=rows) + random.normal(size=firms)[firm] + np.sin(year)
    shocks = random.normal(size=firms)[firm] + random.normal(size=years).cumsum()[year]
    return pd.DataFrame(
        {
            "y": 1 + 2 * x + shocks + random.normal(size=rows) * (1 + abs(x)),
            "x": x,
            "z": random.integers(-50, 50, rows) / 8,
            "g": random.choice(["a", "b", "c"], rows),
            "w": random.uniform(0.5, 3, rows),
            "firm": firm,
            "year": 1995 + year + (year > 5),  # One year is absent.
            "state": random.integers(15, size=rows),
        }
    )


def _scores(X, y, w):
    bread = np.linalg.inv(X.T @ (X * np.reshape(w, (-1, 1))))
    return (X * (w * (y - X @ (bread @ (X.T @ (w * y)))))[:, None]) @ bread


def _sums(scores, keys):
    return pd.DataFrame(scores).groupby([np.asarray(key) for key in keys]).sum().to_numpy()


def _factor(X, count):
    return count / (count - 1) * (len(X) - 1) / (len(X) - X.shape[1])


def clustered(X, y, ways, w=1.0):
    scores, cov = _scores(X, np.asarray(y), np.asarray(w)), 0
    for size in range(1, len(ways) + 1):
        for keys in combinations(ways, size):
            sums = _sums(scores, keys)
            cov = cov - (-1) ** size * sums.T @ sums
    values, vectors = np.linalg.eigh(cov * _factor(X, min(len(set(way)) for way in ways)))
    return (vectors * values.clip(0)) @ vectors.T


def hac(X, y, lags, time=None, w=1.0):
    scores = _scores(X, np.asarray(y), np.asarray(w))
    sums = scores if time is None else _sums(scores, [time])
    cov = sums.T @ sums
    for lag in range(1, min(lags + 1, len(sums))):
        product = sums[lag:].T @ sums[:-lag]
        cov += (1 - lag / (lags + 1)) * (product + product.T)
    return cov * _factor(X, len(sums))
