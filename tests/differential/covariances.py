"""The exact covariances of a fit's kept coefficients."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from differential import rational
from differential.rational import Columns, entries, integers

_POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


class Wald(NamedTuple):
    """`precision` is about the most that any of its contrasts has of lᵀ(XᵀWX)⁻¹l / lᵀVl."""

    statistic: fmpq
    precision: fmpq


@dataclass
class Covariance:
    """`matrix` is None where the data give no covariance at all.

    Each column of `unknown` is how a row of leverage 1 moves the coefficients. HC2 and HC3 have
    no variance for a contrast that such a row moves. `least_freedom` is the least 1 − leverage
    that they divide by.
    """

    kind: str
    matrix: fmpq_mat | None
    unknown: fmpq_mat
    df: int
    least_freedom: float = 1.0
    _tests: dict = field(default_factory=dict)

    def variances(self, contrasts):
        """That of each row of `contrasts`."""
        if self.matrix is None:
            return np.full(contrasts.nrows(), math.nan)
        variances = (entries(contrasts * self.matrix) * entries(contrasts)).sum(axis=1)
        is_unknown = entries(contrasts * self.unknown).astype(bool).any(axis=1)
        return np.where(is_unknown, math.nan, variances.astype(float))

    def wald(self, restriction, fit):
        """The test of a restriction, or None if there is none."""
        if restriction not in self._tests:
            self._tests[restriction] = self._wald(restriction.contrasts, fit)
        return self._tests[restriction]

    def _wald(self, contrasts, fit):
        if not contrasts.nrows():
            return Wald(fmpq(0), fmpq(0))
        if self.matrix is None or not rational.is_zero(contrasts * self.unknown):
            return None
        if self.kind == "CR1" and contrasts.nrows() > self.df:  # the clusters' scores sum to 0
            return None
        squares = fit.beta * fit.beta.transpose()
        traces = rational.inverse_traces(contrasts, self.matrix, squares, fit.inverse)
        return traces and Wald(*traces)


def covariance_of(fit, kind):
    nothing = fmpq_mat(fit.rank, 0)
    df = len(set(fit.table["k"])) - 1 if kind == "CR1" else fit.df_resid
    if not fit.df_resid or not df:
        return Covariance(kind, None, nothing, df)
    if kind == "classical" or not fit.sse:
        return Covariance(kind, fit.inverse * fit.mse, nothing, df)
    meat, unknown, least = (
        (_cluster_meat(fit), nothing, 1) if kind == "CR1" else _row_meat(fit, kind)
    )
    return Covariance(kind, fit.inverse * meat * fit.inverse, unknown, df, least)


def _row_meat(fit, kind):
    """Each row's factor is exact until it is rounded once.

    The factors are not negative, so that changes no variance by more than a part in 2⁵³, and makes
    none zero.
    """
    residuals, scale = fit.residuals
    precisions, unit = integers(fit.precisions)
    numerators = fit.counts * (precisions * residuals) ** 2
    denominators = np.full(len(residuals), (scale * unit).q ** 2, dtype=object)
    least = 1
    if power := _POWERS[kind]:
        forms, form_scale = fit.X.forms(fit.inverse)
        one = (form_scale * unit).q
        freedoms = one - precisions * forms
        least = int(min(filter(None, freedoms))) / int(one)
        numerators, denominators = numerators * one**power, denominators * freedoms**power
    factors = [int(a) / int(b) if b else 0 for a, b in zip(numerators, denominators, strict=True)]
    meat = fit.X.cross(integers(factors), fit.X)
    if kind == "HC1":
        meat *= fmpq(fit.n, fit.df_resid)
    return meat, fit.inverse * fit.X.rows(denominators == 0).transpose(), least


def _cluster_meat(fit):
    (residuals, scale), (weights, unit) = fit.residuals, fit.weights
    scores, clusters = fit.X.whole * (weights * residuals)[:, None], fit.table["k"]
    totals = np.array([scores[clusters == each].sum(axis=0) for each in np.unique(clusters)])
    count, columns = len(totals), Columns(totals, fit.X.scales)
    correction = fmpq(count, count - 1) * fmpq(fit.n - 1, fit.df_resid)
    return columns.cross((np.ones(count, dtype=object), (scale * unit) ** 2), columns) * correction
