"""A model's numbers. All but the coefficients are worked out when first asked for."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from ..covariance import wald
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..options import Covariance, keywords_of
from ..plan import Floats
from ..table import read_only
from . import distributions


def t_ratio(coef: Floats, se: Floats) -> Floats:
    """NaN where the standard error is 0 or NaN."""
    return coef / np.where(se > 0, se, np.nan)


class Statistics:
    """The attributes of `Model`. Vectors follow `names`, with NaN for aliased columns."""

    _estimate: Estimate

    def __init__(self, estimate: Estimate) -> None:
        self.__dict__["_estimate"] = estimate

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"a Model cannot be changed, so {name!r} cannot be set")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a Model cannot be changed, so {name!r} cannot be deleted")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._estimate,)

    @property
    def formula(self) -> str | None:
        """None for a fit of arrays."""
        return self._estimate.plan.formula

    @property
    def response(self) -> str:
        return self._estimate.response_name

    @property
    def names(self) -> list[str]:
        """The design's columns, intercept first."""
        return list(self._estimate.coding.names)

    @property
    def aliased(self) -> list[str]:
        """The columns that were left out because earlier ones determine them."""
        names = self._estimate.coding.names
        return [names[index] for index in np.flatnonzero(np.isnan(self.coef))]

    @property
    def coef(self) -> Floats:
        return read_only(self._estimate.solution.coef)

    @cached_property
    def se(self) -> Floats:
        """Standard errors under `cov_type`. NaN for a ridge fit."""
        estimate = self._estimate
        if estimate.sandwich is None:
            scale = self.sigma if estimate.penalty is None else math.nan
            return read_only(scale * estimate.solution.unit_se)
        rows = self._unit_rows()
        variances = np.einsum("ij,ij->i", wald.product(rows, estimate.sandwich.meat), rows)
        return read_only(estimate.solution.unit_se * np.sqrt(np.maximum(variances, 0)))

    @cached_property
    def t(self) -> Floats:
        return read_only(t_ratio(self.coef, self.se))

    @cached_property
    def p(self) -> Floats:
        """Two-sided p-values against 0."""
        return read_only(distributions.t_two_sided(self.t, self.df_test))

    @cached_property
    def cov(self) -> Floats:
        """The covariance of the coefficients."""
        if not self._has_cov():
            raise DataError(
                "the squares of these standard errors lie outside the range of float64. "
                "Change the units of the columns to get cov."
            )
        sandwich, scales = self._estimate.sandwich, self._estimate.solution.unit_se
        rows = self._unit_rows()
        cov = rows @ rows.T * self.mse if sandwich is None else rows @ sandwich.meat @ rows.T
        cov = cov * np.outer(scales, scales)
        cov[np.isnan(self.se)] = cov[:, np.isnan(self.se)] = np.nan
        return read_only((cov + cov.T) / 2)

    def _has_cov(self) -> bool:
        return not np.any((self.se > 1e153) | ((self.se > 0) & (self.se < 1e-153)))

    def _unit_rows(self) -> Floats:
        """The root of (XᵀWX)⁻¹ with rows of length 1, whose squares stay in range in any units."""
        solution = self._estimate.solution
        rows = solution.whiten(wald.select(np.arange(len(self.coef)), len(self.coef)))
        rows /= solution.unit_se[:, np.newaxis]
        return rows

    @property
    def cov_type(self) -> Covariance:
        """Which covariance is in use: classical, HC0 to HC3, or CR1 for clusters."""
        sandwich = self._estimate.sandwich
        return "classical" if sandwich is None else sandwich.kind

    @property
    def n_clusters(self) -> int | None:
        sandwich = self._estimate.sandwich
        return None if sandwich is None else sandwich.clusters

    @property
    def n(self) -> float:
        """Rows used. Under frequency weights, the sum of the weights."""
        return self._estimate.n

    @property
    def n_dropped(self) -> int:
        """Rows left out for a missing value."""
        return self._estimate.sums.rows_dropped

    @property
    def rank(self) -> int:
        return self._estimate.solution.rank

    @property
    def _parameters(self) -> float:
        penalty = self._estimate.penalty
        return self.rank if penalty is None else penalty.effective_df

    @property
    def df_model(self) -> float:
        """The rank, or for ridge the effective degrees of freedom, without the intercept."""
        return max(self._parameters - self._estimate.plan.intercept, 0)

    @property
    def df_resid(self) -> float:
        return max(self.n - self._parameters, 0)

    @property
    def df_test(self) -> float:
        """The degrees of freedom of tests and intervals: `df_resid`, or the clusters less one."""
        return self.df_resid if self.n_clusters is None else self.n_clusters - 1

    @property
    def sse(self) -> float:
        """The error sum of squares, Σ w (y - fit)²."""
        return self._estimate.solution.sse

    @property
    def ssr(self) -> float:
        """The regression sum of squares, `sst` - `sse`."""
        return self._estimate.solution.ssr if self.alpha == 0 else self.sst - self.sse

    @property
    def sst(self) -> float:
        """The total sum of squares: about the mean, or without an intercept about 0."""
        return self._estimate.solution.sst

    @property
    def mse(self) -> float:
        """SSE / `df_resid`, the unbiased estimate of σ²."""
        return self.sse / self.df_resid if self.df_resid > 0 else math.nan

    @property
    def sigma(self) -> float:
        """The residual standard error, S."""
        return math.sqrt(self.mse)

    @property
    def sigma_ml(self) -> float:
        """√(SSE / n), the maximum-likelihood estimate of σ."""
        return math.sqrt(self.sse / self.n)

    @property
    def loglik(self) -> float:
        """The Gaussian log-likelihood. Infinite for an exact fit."""
        if self.sse == 0:
            return math.inf
        estimate = self._estimate
        log_weight = estimate.sums.log_weight if estimate.plan.weight_kind == "precision" else 0
        log_variance = math.log(self.sse) - math.log(self.n)
        return (log_weight - self.n * (math.log(2 * math.pi) + log_variance + 1)) / 2

    @property
    def aic(self) -> float:
        """As in R, σ counts as a parameter."""
        return 2 * (self._parameters + 1) - 2 * self.loglik

    @property
    def bic(self) -> float:
        return math.log(self.n) * (self._parameters + 1) - 2 * self.loglik

    @property
    def r2(self) -> float:
        """SSR / SST. Uncentred without an intercept, and NaN for a constant response."""
        if self.sst == 0:
            return math.nan
        return self.ssr / self.sst if self.ssr < self.sse else 1 - self.sse / self.sst

    @property
    def r2_adj(self) -> float:
        if self.sst == 0:
            return math.nan
        return 1 - self.mse / self.sst * (self.n - self._estimate.plan.intercept)

    @cached_property
    def f(self) -> float:
        """The test that every slope is 0. With robust errors it is Wald's."""
        estimate = self._estimate
        if estimate.penalty is not None or self.df_model == 0:
            return math.nan
        if estimate.sandwich is None or self.sse == 0:
            return self._f_ratio(self.ssr, self.df_model)
        if self.n_clusters is not None and self.df_model >= self.n_clusters:
            return math.nan
        slopes = np.flatnonzero(~np.isnan(self.coef))[estimate.plan.intercept :]
        contrasts = wald.select(slopes, len(self.coef))
        form = wald.quadratic_form(estimate.solution, contrasts, meat=estimate.sandwich.meat)
        return form / len(slopes)

    @property
    def f_p(self) -> float:
        return distributions.f_upper(self.f, self.df_model, self.df_test)

    @property
    def alpha(self) -> float:
        """The ridge penalty that was used."""
        penalty = self._estimate.penalty
        return 0.0 if penalty is None else float(penalty.alpha)

    @property
    def ridge_options(self) -> dict[str, Any]:
        """The penalty as it was asked for, as keywords for another fit. Empty for least squares."""
        return keywords_of(self._estimate.ridge)

    def _f_ratio(self, ss: float, df: float) -> float:
        """The classical F of a sum of squares."""
        if df == 0 or self.df_resid == 0 or self.sst == 0:
            return math.nan
        if self.sse == 0:
            return math.inf if ss > 2**-94 * self.sst else math.nan
        return ss / df / self.mse
