"""The exact covariances of a panel's fit. Each meat is SᵀKS, for the rows' scores S and a kernel K
that says how far each pair of rows may depend on one another."""

from itertools import combinations

import numpy as np
from flint import fmpq

from differential.panels.fit import codes_of, column
from differential.rational import diagonal, entries, floats, rationals


def covariance_of(fit, options):
    """The matrix, or None if there is none to be had; its df; and whether it needed repair."""
    if not options:
        return fit.df_resid and floats(fit.inverse * fit.sse / fit.df_resid), fit.df_resid, False
    if "cluster" in options:
        kernel, df = _clustered(fit, options["cluster"])
    elif options["cov"] == "HAC":
        kernel, df = _lagged(fit, options["lags"], options.get("time"))
    else:
        kernel, df = _by_row(fit, options["cov"]), fit.df_resid
    if kernel is None:
        return None, df, False
    scale = diagonal(column(fit.precisions).entries()) * diagonal(fit.residuals.entries())
    influence = scale * fit.projected * fit.inverse
    matrix = floats(influence.transpose() * kernel * influence)
    if len(options.get("cluster", ())) < 2 or not len(matrix):
        return matrix, df, False
    sizes = np.sqrt(np.abs(matrix.diagonal())) + 1e-100
    return matrix, df, np.linalg.eigvalsh(matrix / np.outer(sizes, sizes))[0] < 1e-9


def _by_row(fit, kind):
    if not fit.df_resid:
        return None
    forms = (entries(fit.projected * fit.inverse) * entries(fit.projected)).sum(axis=1)
    freedoms = 1 - forms * entries(column(fit.precisions))[:, 0]
    power = {"HC2": 1, "HC3": 2}.get(kind, 0)
    if power and min(freedoms) < fmpq(1, 10**6):
        return None
    kernel = diagonal(
        [int(n) / fmpq(each) ** power for n, each in zip(fit.counts, freedoms, strict=True)]
    )
    return kernel * fmpq(fit.n, fit.df_resid) if kind == "HC1" else kernel


def _together(fit, weights):
    return rationals(np.outer(fit.counts, fit.counts).astype(object) * weights)


def _is_nested(levels, clusters):
    return len(set(zip(levels, clusters, strict=True))) == len(set(levels))


def _clustered(fit, names):
    """Pairs that share any cluster, by inclusion and exclusion. The fewest clusters count."""
    ways = [codes_of(fit.table, [name]) for name in names]
    count = min(int(codes.max()) + 1 for codes in ways)
    if count < 2 or not fit.df_resid:
        return None, count - 1
    shared = 0
    for size in range(1, len(names) + 1):
        for some in combinations(names, size):
            codes = codes_of(fit.table, some)
            shared = shared - (-1) ** size * np.equal.outer(codes, codes)
    free = [i for i, x in enumerate(fit.levels) if not any(_is_nested(x, way) for way in ways)]
    parameters = len(fit.kept) + fit.effect_count(free)
    factor = fmpq(count, count - 1) * fmpq(fit.n - 1, fit.n - parameters)
    return _together(fit, shared) * factor, count - 1


def _lagged(fit, lags, time):
    """Bartlett's weights, by the distance in rows or in the times that occur."""
    if time:
        times = np.unique(fit.table[time], return_inverse=True)[1]
        count = int(times.max()) + 1
        if count < 2 or not fit.df_resid:
            return None, count - 1
        weights = np.maximum(lags + 1 - np.abs(np.subtract.outer(times, times)), 0)
        factor = fmpq(count, count - 1) * fmpq(fit.n - 1, fit.df_resid)
        return _together(fit, weights) * factor / (lags + 1), count - 1
    if not fit.df_resid:
        return None, fit.n - 1
    order = fit.case.order
    order = np.searchsorted(fit.rows, order[np.isin(order, fit.rows)])
    pairs = np.diag(fit.counts * (lags + 1))
    for lag in range(1, lags + 1):
        np.add.at(pairs, (order[lag:], order[:-lag]), lags + 1 - lag)
        np.add.at(pairs, (order[:-lag], order[lag:]), lags + 1 - lag)
    return rationals(pairs) * fmpq(fit.n, fit.df_resid) / (lags + 1), fit.n - 1
