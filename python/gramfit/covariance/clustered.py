"""CR1, which lets the errors within a cluster depend on one another."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

from .. import _core
from ..arguments.columns import ROLES
from ..data.base import Data
from ..errors import DataError
from ..execution import Part, Pass, Run, execute
from ..formatting import plural
from ..formula.specification import Specification
from ..plan import Plan
from .base import Covariance, Fitted

ClusterSums: TypeAlias = _core.covariance.ClusterSums


@dataclass(frozen=True)
class Clustered(Covariance):
    def scores(self, fitted: Fitted, rows: Data, run: Run) -> _core.covariance.Scores:
        sums = execute(_SumClusters(fitted.plan, fitted), rows, run)
        self.require_same_rows(fitted, sums.rows_read)
        if sums.clusters < 2 and fitted.plan.group is None:
            raise DataError("clustered errors need two clusters or more, but all rows are in one")
        return _core.covariance.clustered_scores(fitted.solutions, sums, run.thread_count)

    def notes(self, spec: Specification, clusters: int | None) -> list[str]:
        name = spec.name_of(spec.plan.clusters[0])
        start = "Standard errors are clustered" + (
            "" if name == ROLES["cluster"] else f" by {name}"
        )
        if clusters is None:
            return [f"{start} ({self.name})."]
        count = plural(clusters, "cluster")
        return [f"{start} ({self.name}, {count}), and tests have {clusters - 1:,} df."]


@dataclass
class _SumClusters(Pass[ClusterSums]):
    """Each cluster's sum of scores."""

    plan: Plan
    fitted: Fitted

    def run(self, part: Part) -> ClusterSums:
        reading = (self.plan.native, part.sources, part.threads, part.progress)
        return _core.covariance.sum_clusters(*reading, self.fitted.solutions)

    def merge(self, earlier: ClusterSums, later: ClusterSums) -> ClusterSums:
        earlier.merge(later)
        return earlier

    def pack(self, result: ClusterSums) -> Any:
        return result.to_arrays()

    def unpack(self, packed: Any) -> ClusterSums:
        return ClusterSums(packed)
