from collections.abc import Sequence
from typing import Self

from numpy.typing import ArrayLike

from . import Layout, Sums
from .types import Floats

class Histogram:
    """Counts of the values within some ascending closed intervals, in at most `most_bins` bins.

    Up to `most_listed` values have a bin each, equal or not. Beyond that a bin is the floats that
    differ in their last bits only: as few bits as will do, but at least `least_dropped_bits`.
    """

    def __init__(
        self,
        most_listed: int,
        most_bins: int,
        least_dropped_bits: int,
        intervals: Sequence[Sequence[float]],
        /,
    ) -> None: ...
    def add(self, values: Floats, counts: Floats | None = None) -> None:
        """Skips NaN."""
    def merge(self, other: Histogram) -> None: ...
    def bins(self) -> Floats:
        """Three rows: each bin's lower edge, upper edge and count. The bins are in no order."""
    def quantiles(self, probabilities: ArrayLike, /) -> Floats:
        """R's default ones. The middle of a bin stands for its values."""

class RunningStatistics:
    """The range and weighted moments of a stream. Rows with a NaN are `missing`."""

    rows: int
    missing: int
    weight: float
    least: float
    most: float
    mean: float
    squares: float
    """Like `cubes` and `fourth_powers`, a weighted sum about the mean."""
    cubes: float
    fourth_powers: float
    absolute: float
    """The weighted sum of absolute values."""
    squared_steps: float
    """The sum of squared differences between each value and the next."""

    def add(self, values: Floats, weights: Floats | None = None) -> None:
        """Skips rows of weight 0."""
    def merge(self, later: RunningStatistics) -> None: ...

class _ByGroup:
    def add(self, values: Floats, weights: Floats, groups: Floats | None, /) -> None:
        """`groups` has the number of each row's group, unless there is only one."""
    def merge(self, later: Self, /) -> None: ...
    def copy(self) -> Self: ...

class GroupHistograms(_ByGroup): ...

class GroupStatistics(_ByGroup):
    def __init__(self, groups: int, /) -> None: ...
    def ranges(self) -> Floats:
        """A row for each group: the least value, the greatest and the mean."""

class GroupQuantiles:
    """Finds each group's exact quantiles of the values from `low` to `high`, in a few passes."""

    is_done: bool

    def __init__(
        self, groups: int, probabilities: ArrayLike, low: float, high: float, /
    ) -> None: ...
    def histograms(self, most_listed: int, most_bins: int, /) -> GroupHistograms:
        """For the next pass to fill."""
    def narrow(self, filled: GroupHistograms, /) -> None: ...
    def quantiles(self) -> Floats:
        """A row for each group, NaN if it has no values."""

def recurrences(sums: Sums, layout: Layout, groups: Sequence[str], /) -> Floats:
    """See `cpp/describe/recurrence.hpp`."""
