"""The checks of a model's assumptions, and the pass that gathers what they need."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ... import _core
from ...data.base import Data
from ...execution import Run
from ...formula.coding import Coding
from ...quantiles import approximate_quantiles
from .. import distributions
from ..evaluation import sum_squared_residuals
from ..statistics import Statistics
from .result import UNDEFINED, Check, Diagnostics, influence_table
from .rows import Columns, ResidualPass, Residuals, ResidualSummary, TopRows

__all__ = ["Check", "Diagnostics", "diagnose"]

_ROWS_LISTED = 10
# A row nearer than this to a leverage of 1 is fitted exactly, whatever its response.
_LEAST_FREEDOM = 1e-10


def diagnose(model: Statistics, rows: Data, run: Run) -> Diagnostics:
    work = _Diagnose(model, rows)
    summary = work.summarise(rows, run)
    moments, n = summary.moments, summary.moments.weight
    squares = moments.squares + n * moments.mean**2
    skewness = kurtosis = math.nan
    breusch_pagan = durbin_watson = UNDEFINED
    # The residuals of an exact fit are rounding errors, which say nothing of the data.
    if not work.is_exact:
        if variance := moments.squares / n:
            skewness = moments.cubes / n / variance**1.5
            kurtosis = moments.fourth_powers / n / variance**2
        if squares:
            durbin_watson = _durbin_watson(moments.squared_steps / squares, n)
        breusch_pagan = work.breusch_pagan(summary.sums, n)
    return Diagnostics(
        n=int(n) if n.is_integer() else n,
        quantiles=approximate_quantiles(summary.histogram, [0, 0.25, 0.5, 0.75, 1]),
        skewness=skewness,
        kurtosis=kurtosis,
        jarque_bera=_chi_squared(n / 6 * (skewness**2 + (kurtosis - 3) ** 2 / 4), 2),
        breusch_pagan=breusch_pagan,
        durbin_watson=durbin_watson,
        leverage=influence_table(summary.top["leverage"].columns),
        cooks_distance=influence_table(summary.top["cooks_distance"].columns),
        mean_leverage=work.parameters / model.n,
        are_fitted_rows=math.isclose(n, model.n, rel_tol=1e-12)
        and (work.is_exact or math.isclose(squares, model.n, rel_tol=1e-5)),
        cov_type=model.cov_type,
    )


def _chi_squared(statistic: float, df: int) -> Check:
    if math.isnan(statistic):
        return UNDEFINED
    return Check(statistic, distributions.chi_squared_upper(statistic, df), df)


def _durbin_watson(statistic: float, n: float) -> Check:
    """Its p-value is two-sided, from the normal limit with mean 2 and variance 4 / n."""
    z = abs(statistic - 2) * math.sqrt(n) / 2
    return Check(statistic, 2 * float(distributions.normal_upper(z)), math.nan)


class _Diagnose(ResidualPass):
    """Finds the influential rows, and sums the regression of the squared residuals on the terms."""

    needs_leverage = True

    def __init__(self, model: Statistics, rows: Data) -> None:
        super().__init__(model._estimate, rows)
        self.keep = self.plan.inputs_used
        self.parameters, self.is_exact = model.n - model.df_resid, model.sse == 0
        self._sigma = model.sigma or math.nan

    def start(self) -> ResidualSummary:
        summary = ResidualSummary(
            {x: TopRows(_ROWS_LISTED) for x in ("leverage", "cooks_distance")}
        )
        summary.sums = _core.Sums(self.plan.native)
        return summary

    def add(self, summary: ResidualSummary, rows: Residuals) -> None:
        leverage = rows.leverage
        assert leverage is not None
        freedom = 1 - leverage
        freedom[freedom < _LEAST_FREEDOM] = np.nan
        distance = np.square(rows.scaled / self._sigma / freedom)
        distance *= leverage / (self.parameters or math.nan)

        def describe(at: Any) -> Columns:
            return {
                "row": rows.first_row + rows.positions[at],
                "fit": rows.fit[at],
                "residual": rows.residual[at],
                "standardized": rows.scaled[at] / self._sigma / np.sqrt(freedom[at]),
                "leverage": leverage[at],
                "cooks_distance": distance[at],
            }

        summary.top["leverage"].add(leverage, describe)
        summary.top["cooks_distance"].add(distance, describe)
        if not self.is_exact:
            sums = sum_squared_residuals(self.estimate, self.plan, rows.columns, rows.first_row)
            summary.sums.merge(sums)

    def merge(self, earlier: ResidualSummary, later: ResidualSummary) -> ResidualSummary:
        for rows in later.top.values():
            if rows.columns:
                rows.columns["row"] += earlier.rows_read
        earlier.sums.merge(later.sums)
        return super().merge(earlier, later)

    def pack(self, result: ResidualSummary) -> ResidualSummary:
        result.sums = result.sums.to_arrays()
        return result

    def unpack(self, packed: ResidualSummary) -> ResidualSummary:
        packed.sums = _core.Sums.from_arrays(self.plan.native, packed.sums)
        return packed

    def breusch_pagan(self, sums: _core.Sums, n: float) -> Check:
        """Koenker's n R², which does not assume normal errors."""
        factors = tuple(replace(factor, baseline=None) for factor in self.plan.factors)
        coding = Coding(replace(self.plan, intercept=True, factors=factors), sums)
        solution = _core.solve(sums, coding.layout)[self.estimate.response]
        if solution.rank == 1 or solution.sst == 0:
            return UNDEFINED
        return _chi_squared(n * solution.ssr / solution.sst, solution.rank - 1)
