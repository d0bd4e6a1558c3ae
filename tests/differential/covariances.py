"""The exact covariances of a fit's kept coefficients."""

import math
from dataclasses import dataclass, field

import numpy as np
from flint import fmpq, fmpq_mat

from differential import rational
from differential.rational import Columns, entries, integers

_POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


@dataclass
class Covariance:
    """`matrix` is None where the data give no covariance at all.

    Each column of `unknown` is how a row of leverage 1 moves the coefficients. HC2 and HC3 have
    no variance for a contrast that such a row moves.
    """

    kind: str
    matrix: fmpq_mat | None
    unknown: fmpq_mat
    df: int
    _statistics: dict = field(default_factory=dict)

    def variances(self, contrasts):
        """That of each row of `contrasts`."""
        if self.matrix is None:
            return np.full(contrasts.nrows(), math.nan)
        variances = (entries(contrasts * self.matrix) * entries(contrasts)).sum(axis=1)
        is_unknown = entries(contrasts * self.unknown).astype(bool).any(axis=1)
        return np.where(is_unknown, math.nan, variances.astype(float))

    def wald(self, restriction, beta):
        """The statistic of a restriction, or None if there is none."""
        if restriction not in self._statistics:
            self._statistics[restriction] = self._wald(restriction.contrasts, beta)
        return self._statistics[restriction]

    def _wald(self, contrasts, beta):
        if not contrasts.nrows():
            return fmpq(0)
        if self.matrix is None or not rational.is_zero(contrasts * self.unknown):
            return None
        variance = contrasts * self.matrix * contrasts.transpose()
        return rational.inverse_form(variance, contrasts * beta)


def covariance_of(fit, kind):
    nothing = fmpq_mat(fit.rank, 0)
    df = len(set(fit.table["k"])) - 1 if kind == "CR1" else fit.df_resid
    if not fit.df_resid or not df:
        return Covariance(kind, None, nothing, df)
    if kind == "classical":
        return Covariance(kind, fit.inverse * fit.mse, nothing, df)
    meat, unknown = (_cluster_meat(fit), nothing) if kind == "CR1" else _row_meat(fit, kind)
    return Covariance(kind, fit.inverse * meat * fit.inverse, unknown, df)


def _row_meat(fit, kind):
    """Each row's factor is exact until it is rounded once.

    The factors are not negative, so that changes no variance by more than a part in 2⁵³, and makes
    none zero.
    """
    residuals, scale = fit.residuals
    precisions, unit = integers(fit.precisions)
    numerators = fit.counts * (precisions * residuals) ** 2
    denominators = np.full(len(residuals), (scale * unit).q ** 2, dtype=object)
    if power := _POWERS[kind]:
        forms, form_scale = fit.X.forms(fit.inverse)
        one = (form_scale * unit).q
        numerators = numerators * one**power
        denominators = denominators * (one - precisions * forms) ** power
    factors = [int(a) / int(b) if b else 0 for a, b in zip(numerators, denominators, strict=True)]
    meat = fit.X.cross(integers(factors), fit.X)
    if kind == "HC1":
        meat *= fmpq(fit.n, fit.df_resid)
    return meat, fit.inverse * fit.X.rows(denominators == 0).transpose()


def _cluster_meat(fit):
    (residuals, scale), (weights, unit) = fit.residuals, fit.weights
    scores, clusters = fit.X.whole * (weights * residuals)[:, None], fit.table["k"]
    totals = np.array([scores[clusters == each].sum(axis=0) for each in np.unique(clusters)])
    count, columns = len(totals), Columns(totals, fit.X.scales)
    correction = fmpq(count, count - 1) * fmpq(fit.n - 1, fit.df_resid)
    return columns.cross((np.ones(count, dtype=object), (scale * unit) ** 2), columns) * correction
