"""The checks of a model's assumptions, and the pass that gathers what they need."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from ... import _core
from ...data.base import Data
from ...execution import Run
from ...formula.coding import Coding
from .. import distributions
from ..evaluation import sum_squared_residuals
from ..statistics import Statistics
from .curvature import Reset
from .influence import InfluenceScale
from .result import UNDEFINED, Check, Diagnostics, influence_table
from .rows import Columns, ResidualPass, Residuals, ResidualSummary, TopRows

__all__ = ["Check", "Diagnostics", "diagnose"]

_ROWS_LISTED = 10


def diagnose(model: Statistics, rows: Data, run: Run) -> Diagnostics:
    work = _Diagnose(model, rows)
    summary = work.summarise(rows, run)
    moments, n = summary.moments, summary.moments.weight
    squares = moments.squares + n * moments.mean**2
    skewness = kurtosis = curved_share = math.nan
    breusch_pagan = durbin_watson = reset = UNDEFINED
    # The residuals of an exact fit are rounding errors, which say nothing of the data.
    if not work.is_exact:
        if variance := moments.squares / n:
            skewness = moments.cubes / n / variance**1.5
            kurtosis = moments.fourth_powers / n / variance**2
        if squares:
            durbin_watson = _durbin_watson(moments.squared_steps / squares, n)
        breusch_pagan = work.breusch_pagan(summary.sums[0], n)
        if work.reset is not None:
            reset, curved_share = work.reset.test(summary.sums[1], n)
    return Diagnostics(
        n=int(n) if n.is_integer() else n,
        quantiles=summary.histogram.quantiles([0, 0.25, 0.5, 0.75, 1]),
        skewness=skewness,
        kurtosis=kurtosis,
        jarque_bera=_chi_squared(n / 6 * (skewness**2 + (kurtosis - 3) ** 2 / 4), 2),
        breusch_pagan=breusch_pagan,
        durbin_watson=durbin_watson,
        reset=reset,
        curved_share=curved_share,
        leverage=influence_table(summary.top["leverage"].columns),
        cooks_distance=influence_table(summary.top["cooks_distance"].columns),
        mean_leverage=(model.n - model.df_resid) / model.n,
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
    """Finds the influential rows, and sums the regressions behind Breusch-Pagan and RESET."""

    needs_leverage = True

    def __init__(self, model: Statistics, rows: Data) -> None:
        super().__init__(model._estimate, rows)
        self.keep = self.plan.inputs_used
        self.is_exact, self._scale = model.sse == 0, InfluenceScale.of(model)
        # A fit that holds absorbed effects or endogenous columns is correlated with the errors.
        is_testable = not self.estimate.estimator.from_plan(self.plan)
        self.reset = Reset(self.estimate, self.plan) if is_testable else None
        self._plans = [self.plan, *([self.reset.plan] if self.reset else [])]

    def start(self) -> ResidualSummary:
        summary = ResidualSummary(
            {x: TopRows(_ROWS_LISTED) for x in ("leverage", "cooks_distance")}
        )
        summary.sums = [_core.Sums(plan.native) for plan in self._plans]
        return summary

    def add(self, summary: ResidualSummary, rows: Residuals) -> None:
        leverage = rows.leverage
        assert leverage is not None
        standardized, distance = self._scale.measure(rows.scaled, leverage)

        def describe(at: Any) -> Columns:
            return {
                "row": rows.first_row + rows.positions[at],
                "fit": rows.fit[at],
                "residual": rows.residual[at],
                "standardized": standardized[at],
                "leverage": leverage[at],
                "cooks_distance": distance[at],
            }

        summary.top["leverage"].add(leverage, describe)
        summary.top["cooks_distance"].add(distance, describe)
        if not self.is_exact:
            sums = sum_squared_residuals(self.estimate, self.plan, rows.columns, rows.first_row)
            summary.sums[0].merge(sums)
            if self.reset is not None:
                columns = dict(zip(self.keep, rows.columns, strict=True))
                summary.sums[1].merge(self.reset.sum(rows, columns))

    def merge(self, earlier: ResidualSummary, later: ResidualSummary) -> ResidualSummary:
        for total, more in zip(earlier.sums, later.sums, strict=True):
            total.merge(more)
        return super().merge(earlier, later)

    def pack(self, result: ResidualSummary) -> ResidualSummary:
        result.sums = [each.to_arrays() for each in result.sums]
        return result

    def unpack(self, packed: ResidualSummary) -> ResidualSummary:
        pairs = zip(self._plans, packed.sums, strict=True)
        packed.sums = [_core.Sums.from_arrays(plan.native, arrays) for plan, arrays in pairs]
        return packed

    def breusch_pagan(self, sums: _core.Sums, n: float) -> Check:
        """Koenker's n R², which does not assume normal errors."""
        factors = tuple(replace(factor, baseline=None) for factor in self.plan.factors)
        coding = Coding(replace(self.plan, intercept=True, factors=factors), sums)
        solution = _core.solve(sums, coding.layout)[self.estimate.response]
        if solution.rank == 1 or solution.sst == 0:
            return UNDEFINED
        return _chi_squared(n * solution.ssr / solution.sst, solution.rank - 1)
