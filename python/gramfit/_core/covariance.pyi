from collections.abc import Callable, Iterable, Sequence
from typing import Any

from . import Plan, Solution, Solutions, Source, Sums
from .types import Floats, ScoreArrays, SparseArrays

class Scores:
    """For each group, or for one model, rows U over its coefficients with UᵀU as the meat."""

    def __init__(self, arrays: ScoreArrays, /) -> None: ...
    def to_arrays(self) -> ScoreArrays: ...
    def reduced(self, solutions: Solutions, /) -> Scores:
        """The same meat from at most a row for each coefficient, none of them a row's own."""
    def of_group(self, position: int, /) -> Scores: ...
    def applied_to(self, solution: Solution, /) -> Solution:
        """A copy of the solution with this covariance."""

class ClusterSums:
    def __init__(self, arrays: tuple[Any, ...], /) -> None: ...
    def to_arrays(self) -> tuple[Any, ...]: ...
    def merge(self, other: ClusterSums, /) -> None: ...
    @property
    def rows_read(self) -> int: ...
    @property
    def clusters(self) -> int: ...

def unwhiten(solution: Solution, rows: Floats, /) -> SparseArrays:
    """Rows over the coefficients, for which `Solution.whiten` gives these."""

def sum_reweighted(
    plan: Plan,
    sources: Iterable[Source],
    threads: int,
    progress: Callable[[int], object] | None,
    solutions: Solutions,
    power: int,
    /,
) -> tuple[Sums, list[SparseArrays]]:
    """The sums under weights e² / (1 - leverage) ** power, and any rows of leverage near 1."""

def heteroskedastic_scores(
    solutions: Solutions,
    reweighted: Sums,
    set_aside: Sequence[SparseArrays],
    exact: Sums | None,
    power: int,
    corrected: bool,
    /,
) -> Scores:
    """Rows that were set aside need `exact`: the plain sums, by the exact kernel."""

def sum_clusters(
    plan: Plan,
    sources: Iterable[Source],
    threads: int,
    progress: Callable[[int], object] | None,
    solutions: Solutions,
    /,
) -> ClusterSums: ...
def clustered_scores(solutions: Solutions, sums: ClusterSums, threads: int, /) -> Scores: ...
