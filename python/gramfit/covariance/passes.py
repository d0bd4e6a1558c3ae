"""The second pass over the fitted rows, which serves all the responses at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Protocol, Self, TypeVar

from .. import _core
from .._core.types import ScoreArrays
from ..data.base import Data
from ..data.sparse import stores_few_values
from ..errors import DataError
from ..execution import Part, Pass, Run, execute
from ..plan import Plan
from .base import Fitted

if TYPE_CHECKING:
    from .._core.covariance import Reading


class Mergeable(Protocol):
    def merge(self, later: Self, /) -> None: ...


Sums = TypeVar("Sums", bound=Mergeable)


@dataclass
class SecondPass(Pass[tuple[list[Sums], int]], Generic[Sums]):
    """Its result is something for each response, and the count of rows read."""

    fits: Sequence[Fitted]

    @property
    def plan(self) -> Plan:  # type: ignore[override]
        return self.fits[0].working_plan

    def reading(self, part: Part) -> Reading:
        rows = (self.plan.native, part.sources, part.threads, part.progress)
        return *rows, [fitted.solutions for fitted in self.fits], stores_few_values(part.data)

    def merge(
        self, earlier: tuple[list[Sums], int], later: tuple[list[Sums], int]
    ) -> tuple[list[Sums], int]:
        for sums, more in zip(earlier[0], later[0], strict=True):
            sums.merge(more)
        return earlier[0], earlier[1] + later[1]

    def each_fit(self, rows: Data, run: Run, covariance: str) -> list[tuple[Fitted, Sums]]:
        """Runs the pass, and pairs each response's fit with its result."""
        results, rows_read = execute(self, rows, run)
        if rows_read != self.fits[0].sums.rows_read:
            raise DataError(
                f"the data changed between the two passes that {covariance} errors need. "
                "Fit again when nothing is writing to it."
            )
        return list(zip(self.fits, results, strict=True))


@dataclass
class _SumClusters(SecondPass[_core.covariance.ClusterSums]):
    """The sum of the scores in each combination of the plan's clusters."""

    exact: bool = False
    steps: Sequence[ScoreArrays] = ()

    def run(self, part: Part) -> tuple[list[_core.covariance.ClusterSums], int]:
        steps = [_core.covariance.Scores(each) for each in self.steps]
        return _core.covariance.sum_clusters(self.reading(part), self.exact, steps)


def score_clusters(
    fits: Sequence[Fitted],
    rows: Data,
    run: Run,
    covariance: str,
    scores_of: Callable[[Fitted, _core.covariance.ClusterSums], _core.covariance.Scores],
) -> list[_core.covariance.Scores]:
    """Each fit's scores, from its sums by cluster. Any that nearly cancel are refined."""
    threads = run.thread_count
    scores = [scores_of(*each) for each in _SumClusters(fits).each_fit(rows, run, covariance)]
    doubtful = {
        index: fitted
        for index, fitted in enumerate(fits)
        if _core.covariance.needs_refinement(fitted.solutions, scores[index], threads)
    }
    if not doubtful:
        return scores
    fits = list(doubtful.values())
    exact = _SumClusters(fits, True).each_fit(rows, run, covariance)
    steps = [
        _core.covariance.refinement_steps(fitted.solutions, sums, threads).to_arrays()
        for fitted, sums in exact
    ]
    changes = _SumClusters(fits, True, steps).each_fit(rows, run, covariance)
    for index, (fitted, sums), (_, change) in zip(doubtful, exact, changes, strict=True):
        sums.merge(change)
        scores[index] = scores_of(fitted, sums)
    return scores
