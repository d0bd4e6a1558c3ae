from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from . import Plan, Solution, Solutions, Source, Sums
from .types import Floats, ScoreArrays, SparseArrays

# A plan, its sources, threads and progress, each response's solutions, and whether the rows are
# worth reading as a sparse matrix. A pass gives a result for each response.
Reading: TypeAlias = tuple[
    Plan, Iterable[Source], int, Callable[[int], object] | None, Sequence[Solutions], bool
]

class Scores:
    """For each group, or for one model, rows U over its coefficients with UᵀU as the meat."""

    def __init__(self, arrays: ScoreArrays, /) -> None: ...
    def to_arrays(self) -> ScoreArrays: ...
    def reduced(self, solutions: Solutions, /) -> Scores:
        """The same meat from at most a row for each coefficient, none of them a row's own."""
    @property
    def clusters(self) -> int:
        """One model's count of clusters or periods. 0 if it has none."""
    @property
    def repaired(self) -> int:
        """The count of covariances that had negative eigenvalues."""
    def of_group(self, position: int, /) -> Scores: ...
    def applied_to(self, solution: Solution, /) -> Solution:
        """A copy of the solution with this covariance."""

class ClusterSums:
    """The sums of the scores in each combination of clusters. It pickles."""

    def merge(self, later: ClusterSums, /) -> None: ...
    @property
    def fewest(self) -> int:
        """The count of clusters in the way that has fewest."""

class Series:
    """What the HAC meat needs of some consecutive rows, in each group. It pickles."""

    def merge(self, later: Series, /) -> None: ...

def unwhiten(solution: Solution, rows: Floats, /) -> SparseArrays:
    """Rows over the coefficients, for which `Solution.whiten` gives these."""

def sum_reweighted(
    reading: Reading, summed: Plan, power: int, /
) -> list[tuple[Sums, list[SparseArrays]]]:
    """The sums under weights e² / (1 - leverage) ** power, and any rows of leverage near 1."""

def has_working_rows(solutions: Solutions, /) -> bool:
    """Whether the estimator rewrites the rows, which it may do anew for each response."""

def sum_exactly(reading: Reading, /) -> Sums:
    """The plain sums of the first response's working rows, by the exact kernel."""

def heteroskedastic_scores(
    responses: Sequence[tuple[Solutions, Sums, Sequence[SparseArrays], Sums | None]],
    power: int,
    corrected: bool,
    /,
) -> list[Scores]:
    """Each response has its solutions, its reweighted sums, and the rows that were set aside.

    Such rows need the last item: the plain sums, by the exact kernel.
    """

def sum_clusters(
    reading: Reading, exact: bool, steps: Sequence[Scores], /
) -> tuple[list[ClusterSums], int]:
    """With `steps`, what must be added to the exact sums that they came from."""

def needs_refinement(solutions: Solutions, scores: Scores, threads: int, /) -> bool:
    """Whether a variance is so small that the rounding of the residuals shows in it."""

def refinement_steps(solutions: Solutions, exact: ClusterSums, threads: int, /) -> Scores:
    """The change in each group's coefficients that would make its scores add up to 0."""

def clustered_scores(solutions: Solutions, sums: ClusterSums, threads: int, /) -> Scores: ...
def sum_series(reading: Reading, lags: int | None, /) -> tuple[list[Series], int]: ...
def newey_west_scores(solutions: Solutions, series: Series, threads: int, /) -> Scores: ...
def driscoll_kraay_scores(
    solutions: Solutions, sums: ClusterSums, lags: int | None, threads: int, /
) -> Scores: ...
def default_lags(periods: int, /) -> int: ...
