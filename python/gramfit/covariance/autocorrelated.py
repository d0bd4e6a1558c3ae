"""HAC errors, which let the errors of nearby rows or times depend on one another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .. import _core
from ..arguments.columns import ROLES
from ..data.base import Data
from ..errors import DataError
from ..execution import Part, Run
from ..formatting import plural
from ..formula.specification import Specification
from .base import Covariance, Fitted
from .passes import SecondPass, score_clusters


@dataclass(frozen=True)
class Autocorrelated(Covariance):
    """Newey and West's in the order of the rows, or Driscoll and Kraay's if the plan has a time."""

    def scores(
        self, spec: Specification, fits: Sequence[Fitted], rows: Data, run: Run
    ) -> list[_core.covariance.Scores]:
        threads = run.thread_count
        if not spec.plan.clusters:
            return [
                _core.covariance.newey_west_scores(fitted.solutions, series, threads)
                for fitted, series in _SumSeries(fits, spec.lags).each_fit(rows, run, self.name)
            ]

        def scores_of(
            fitted: Fitted, sums: _core.covariance.ClusterSums
        ) -> _core.covariance.Scores:
            if sums.fewest < 2 and spec.plan.group is None:
                raise DataError("HAC errors need two times or more, but all rows have the same one")
            return _core.covariance.driscoll_kraay_scores(
                fitted.solutions, sums, spec.lags, threads
            )

        return score_clusters(fits, rows, run, self.name, scores_of)

    def notes(
        self, spec: Specification, scores: _core.covariance.Scores | None, is_grouped: bool
    ) -> list[str]:
        method, end = "Newey-West in the order of the rows", ""
        if spec.plan.clusters:
            name = spec.name_of(spec.plan.clusters[0])
            method = "Driscoll-Kraay" + ("" if name == ROLES["time"] else f" by {name}")
        lags = spec.lags
        if not is_grouped and scores is not None and (periods := scores.clusters):
            lags = _core.covariance.default_lags(periods) if lags is None else lags
            method += f", {plural(periods, 'period')}" * bool(spec.plan.clusters)
            end = f", and tests have {periods - 1:,} df"
        count = "each group's default lags" if lags is None else plural(lags, "lag")
        robust = "Standard errors are robust to heteroskedasticity and autocorrelation"
        return [f"{robust} ({method}, {count}){end}."]


@dataclass
class _SumSeries(SecondPass[_core.covariance.Series]):
    lags: int | None

    def run(self, part: Part) -> tuple[list[_core.covariance.Series], int]:
        return _core.covariance.sum_series(self.reading(part), self.lags)
