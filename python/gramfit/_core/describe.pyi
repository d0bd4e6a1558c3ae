from collections.abc import Sequence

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
    def single_values(self) -> Floats | None:
        """The values, in no order, if they are listed and each counts once."""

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
