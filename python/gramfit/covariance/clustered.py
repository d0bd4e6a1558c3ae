"""CR1, which lets the errors within a cluster depend on one another, in one way or several."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .. import _core
from ..arguments.columns import ROLES
from ..data.base import Data
from ..errors import DataError
from ..execution import Run
from ..formatting import plural
from ..formula.specification import Specification
from .base import Covariance, Fitted
from .passes import score_clusters


@dataclass(frozen=True)
class Clustered(Covariance):
    def scores(
        self, spec: Specification, fits: Sequence[Fitted], rows: Data, run: Run
    ) -> list[_core.covariance.Scores]:
        def scores_of(
            fitted: Fitted, sums: _core.covariance.ClusterSums
        ) -> _core.covariance.Scores:
            if sums.fewest < 2 and spec.plan.group is None:
                ways = " in each way" * (len(spec.plan.clusters) > 1)
                raise DataError(
                    f"clustered errors need two clusters or more{ways}, but all rows are in one"
                )
            return _core.covariance.clustered_scores(fitted.solutions, sums, run.thread_count)

        return score_clusters(fits, rows, run, self.name, scores_of)

    def notes(
        self, spec: Specification, scores: _core.covariance.Scores | None, is_grouped: bool
    ) -> list[str]:
        names = [str(spec.name_of(slot)) for slot in spec.plan.clusters]
        start = "Standard errors are clustered"
        if len(names) > 1:
            start += f" by {', '.join(names[:-1])} and {names[-1]}"
        elif names and names != [ROLES["cluster"]]:
            start += f" by {names[0]}"
        if is_grouped or scores is None or not scores.clusters:
            notes = [f"{start} ({self.name})."]
        else:
            count = plural(scores.clusters, "cluster")
            count += " in the way that has fewest" * (len(names) > 1)
            notes = [f"{start} ({self.name}, {count}), and tests have {scores.clusters - 1:,} df."]
        if scores is not None and scores.repaired:
            where = f" in {plural(scores.repaired, 'group')}" * is_grouped
            notes.append(
                f"The covariance was not positive semi-definite{where}, so its negative "
                "eigenvalues were set to 0. The errors then depend on the columns' units."
            )
        return notes
