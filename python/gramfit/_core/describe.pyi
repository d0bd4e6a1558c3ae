from collections.abc import Sequence

from .types import Floats

class Histogram:
    """Counts of the values within some ascending closed intervals, in at most `most_bins` bins.

    A bin is one value while that is possible. Otherwise it is the floats that differ in their last
    bits only: as few bits as will do. With `least_dropped_bits`, equal values have a bin each
    until they are too many, and then at least that many bits are dropped.
    """

    def __init__(
        self, most_bins: int, least_dropped_bits: int, intervals: Sequence[Sequence[float]], /
    ) -> None: ...
    def add(self, values: Floats, counts: Floats | None = None) -> None:
        """Skips NaN."""
    def merge(self, other: Histogram) -> None: ...
    def bins(self) -> Floats:
        """Three rows: each bin's lower edge, upper edge and count. The bins are in no order."""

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
