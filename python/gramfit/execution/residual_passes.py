"""The second passes of robust and clustered covariances."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .. import _core
from .._core.types import ResidualUse, Scores
from ..plan import Plan
from .base import Part, Pass
from .passes import SumRows


class Solved(Protocol):
    """Holds a solution and, unlike one, can be pickled for another process."""

    @property
    def solution(self) -> _core.Solution: ...


@dataclass(kw_only=True)
class SumReweighted(SumRows):
    """The sums of the rows, weighted by their squared residuals."""

    estimates: Mapping[str, Solved]
    residual_use: ResidualUse

    def run(self, part: Part) -> _core.Sums:
        return _core.accumulate(
            self.plan.native,
            part.sources,
            part.threads,
            part.progress,
            part.first_row,
            solutions={label: each.solution for label, each in self.estimates.items()},
            residual_use=self.residual_use,
        )


@dataclass
class SumClusterScores(Pass[Scores]):
    """Each cluster's sum of scores."""

    plan: Plan
    estimates: Mapping[str, Solved]

    def run(self, part: Part) -> Scores:
        solutions = {label: each.solution for label, each in self.estimates.items()}
        return _core.cluster_scores(
            self.plan.native, part.sources, part.threads, part.progress, solutions
        )

    def merge(self, earlier: Scores, later: Scores) -> Scores:
        for group, (labels, scores) in later.items():
            known, sums = earlier.get(group, ([], scores[:0]))
            row_of = {label: row for row, label in enumerate(known)}
            rows = [row_of.setdefault(label, len(row_of)) for label in labels]
            total = np.zeros((len(row_of), scores.shape[1]))
            total[: len(sums)] = sums
            total[rows] += scores
            earlier[group] = (list(row_of), total)
        return earlier
