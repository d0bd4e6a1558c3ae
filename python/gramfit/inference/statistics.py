"""A model's numbers. All but the coefficients are worked out when first asked for."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, NoReturn

import numpy as np

from .. import _core
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..plan import Floats
from ..table import Table, read_only
from . import distributions, wald
from .absorbed import effect_tables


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
        """The name of the response."""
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
        """The coefficients."""
        return read_only(self._estimate.coef)

    @cached_property
    def se(self) -> Floats:
        """Standard errors under `cov_type`. NaN for a penalised or non-negative fit."""
        return read_only(self._estimate.solution.se)

    @cached_property
    def t(self) -> Floats:
        """Each coefficient over its standard error. NaN where that is 0."""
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
        solution = self._estimate.solution
        if not solution.has_errors:
            return read_only(np.full((len(self.coef),) * 2, np.nan))
        # Rows of length 1 keep their squares in range, whatever the columns' units.
        rows = solution.whiten(wald.select(np.arange(len(self.coef)), len(self.coef)))
        rows = np.nan_to_num(rows / solution.unit_se[:, np.newaxis])
        if self._estimate.scores is not None:
            rows = solution.robust_root(rows)
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        rows *= self.se[:, np.newaxis] / np.where(lengths > 0, lengths, 1)
        cov = rows @ rows.T
        cov[np.isnan(self.se)] = cov[:, np.isnan(self.se)] = np.nan
        return read_only((cov + cov.T) / 2)

    def _has_cov(self) -> bool:
        return not np.any((self.se > 1e153) | ((self.se > 0) & (self.se < 1e-153)))

    @property
    def cov_type(self) -> str:
        """Which covariance is in use: classical, HC0 to HC3, CR1 for clusters, or HAC."""
        return self._estimate.covariance.name

    @property
    def n_clusters(self) -> int | None:
        """The count of clusters, in the way that has fewest. None if errors are not clustered."""
        return (self.cov_type == "CR1" and self._estimate.solution.clusters) or None

    @property
    def n(self) -> float:
        """Rows used. Under frequency weights, the sum of the weights. Decay lessens it."""
        return self._estimate.n

    @property
    def n_singletons(self) -> int:
        """Rows left out because an absorbed effect would fit each of them exactly."""
        absorbed = self._estimate.absorbed
        return absorbed["singletons"] if absorbed else 0

    @cached_property
    def fixed_effects(self) -> Mapping[str, Table]:
        """For each absorbed factor, a table of `level` and `effect`."""
        return MappingProxyType(effect_tables(self._estimate))

    @property
    def n_dropped(self) -> int:
        """Rows left out for a missing value."""
        return self._estimate.sample.observations.rows_dropped

    @property
    def rank(self) -> int:
        """The count of coefficients that are not aliased, with the intercept."""
        return self._estimate.solution.rank

    @property
    def _parameters(self) -> float:
        estimate = self._estimate
        parameters = estimate.counted.parameters
        return int(parameters) if estimate.estimator.has_errors else parameters

    @property
    def _df_effects(self) -> int:
        """Of the intercept, or of the absorbed effects."""
        absorbed = self._estimate.absorbed
        return absorbed["parameters"] if absorbed else int(self._estimate.plan.intercept)

    @property
    def _within_squares(self) -> float:
        """The SSE without the slopes."""
        absorbed = self._estimate.absorbed
        return absorbed["within_squares"] if absorbed else self.sst

    @property
    def _slope_squares(self) -> float:
        """What the slopes explain of that."""
        if not self._estimate.absorbed:
            return self.ssr
        explained = self._within_squares - self.sse
        return max(explained, 0) if self._estimate.estimator.has_likelihood else explained

    @property
    def df_model(self) -> float:
        """The rank, or with a penalty the effective degrees of freedom, without the intercept."""
        return max(self._parameters - self._df_effects, 0)

    @property
    def df_resid(self) -> float:
        """`n` less the rank, or with a penalty less the effective degrees of freedom."""
        return max(self.n - self._parameters, 0)

    @property
    def df_test(self) -> float:
        """Of tests and intervals: `df_resid`, or one less than the clusters or HAC's periods."""
        clusters = self._estimate.solution.clusters
        return clusters - 1 if clusters else self.df_resid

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
        return self._estimate.counted.mse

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
        """The Gaussian log-likelihood. Infinite for an exact fit, and NaN with instruments."""
        return self._loglik_at(self.sse)

    def _loglik_at(self, sse: float) -> float:
        if not self._estimate.estimator.has_likelihood:
            return math.nan
        if sse == 0:
            return math.inf
        estimate = self._estimate
        log_weight = (
            estimate.sample.observations.log_weight
            if estimate.plan.weight_kind == "precision"
            else 0
        )
        log_weight -= estimate.absorbed["singleton_log_weight"] if estimate.absorbed else 0
        log_variance = math.log(sse) - math.log(self.n)
        return (log_weight - self.n * (math.log(2 * math.pi) + log_variance + 1)) / 2

    def _criterion(self, name: str, sse: float, parameters: float) -> float:
        """The AIC or BIC of any fit to these rows."""
        penalty = 2 if name == "aic" else math.log(self.n)
        return penalty * (parameters + 1) - 2 * self._loglik_at(sse)

    @property
    def aic(self) -> float:
        """As in R, σ counts as a parameter."""
        return self._criterion("aic", self.sse, self._parameters)

    @property
    def bic(self) -> float:
        """As `aic`, with log n in place of 2 for each parameter."""
        return self._criterion("bic", self.sse, self._parameters)

    @property
    def r2(self) -> float:
        """SSR / SST. Uncentred without an intercept, and NaN for a constant response."""
        if self.sst == 0:
            return math.nan
        return self.ssr / self.sst if self.ssr < self.sse else 1 - self.sse / self.sst

    @property
    def r2_within(self) -> float:
        """The share that the slopes explain of what absorbed effects leave. Without any, `r2`."""
        if not self._estimate.absorbed:
            return self.r2
        return self._slope_squares / self._within_squares if self._within_squares else math.nan

    @property
    def r2_adj(self) -> float:
        """R² with each sum of squares divided by its degrees of freedom."""
        if self.sst == 0:
            return math.nan
        return 1 - self.mse / self.sst * (self.n - self._estimate.plan.has_constant)

    @cached_property
    def f(self) -> float:
        """The test that every slope is 0. With robust errors or instruments it is Wald's."""
        estimate = self._estimate
        if not estimate.solution.has_errors or self.df_model == 0:
            return math.nan
        is_robust = estimate.scores is not None
        if self.sse == 0 or (estimate.estimator.has_likelihood and not is_robust):
            return self._f_ratio(self._slope_squares, self.df_model)
        if estimate.solution.clusters and self.df_model > self.df_test:
            return math.nan
        slopes = range(estimate.plan.intercept, len(self.coef))
        if is_robust:
            return _core.wald.robust_statistics(estimate.solution, [slopes])[0] / self.df_model
        (test,) = _core.wald.of_columns(estimate.solution, [slopes])
        return self._f_ratio(test.ss, self.df_model)

    @property
    def f_p(self) -> float:
        """The p-value of `f`."""
        return distributions.f_upper(self.f, self.df_model, self.df_test)

    @property
    def alpha(self) -> float:
        """The penalty that was used."""
        return self._estimate.solution.alpha

    @property
    def ridge_options(self) -> dict[str, Any]:
        """The penalty as it was asked for, as keywords for another fit. Empty for least squares."""
        return self._estimate.estimator.options

    def _f_ratio(self, ss: float, df: float) -> float:
        """The classical F of a sum of squares."""
        if df == 0 or self.df_resid == 0 or self.sst == 0:
            return math.nan
        if self.sse == 0:
            return math.inf if ss > 2**-90 * self.sst else math.nan
        return ss / df / self.mse
