"""Quantiles of a stream in constant memory, whatever the order and chunking of its values.

A pass counts the values in a histogram, whose bins widen when they are too many. For exact
quantiles, the next pass looks only inside the bins that hold a wanted rank, until each is one
value. That takes one pass for few values, or few distinct ones, and as a rule two.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from ._core import Histogram
from ._core.types import Floats
from .errors import DataError

MOST_BINS, MOST_LISTED = 1 << 17, 1 << 19
_EXACT_VALUES = 1 << 20
# It leaves 12 bits of the fraction, so a bin's middle is within 1 part in 8,192 of its values.
_DROPPED_BITS = 40


class QuantileSearch:
    """Finds R's default quantiles (type 7) of the values from `low` to `high`.

    A count stands for repeated values.
    """

    def __init__(
        self, probabilities: ArrayLike, low: float = -math.inf, high: float = math.inf
    ) -> None:
        self._probabilities = np.asarray(probabilities, dtype=float)
        # For each wanted order statistic, the interval that holds it and its rank in there.
        self._intervals = np.array([[low], [high]])
        self._ranks: Floats | None = None

    @property
    def is_done(self) -> bool:
        return self._ranks is not None and np.array_equal(*self._intervals)

    def new_histogram(self) -> Histogram:
        """For the next pass to fill."""
        intervals = np.unique(self._intervals.T, axis=0).tolist()
        return Histogram(MOST_LISTED, MOST_BINS, 0, intervals)

    def narrow(self, histogram: Histogram) -> None:
        lows, highs, before = _in_order(histogram)
        first = np.searchsorted(highs, self._intervals[0])
        last = np.searchsorted(lows, self._intervals[1], side="right") - 1
        if self._ranks is None:
            if not len(lows):
                raise DataError("no value lies between the bounds of the spline")
            positions = 1 + max(before[-1] - 1, 0) * self._probabilities
            self._fractions = positions - np.floor(positions)
            self._ranks = np.concatenate([np.floor(positions), np.ceil(positions)]) - 1
            self._least, self._most = lows[0], highs[-1]
        elif (last < first).any():
            raise DataError("the data changed between two passes over them")
        ranks = self._ranks + before[first]
        found = np.clip(np.searchsorted(before, ranks, side="right") - 1, first, last)
        self._intervals, self._ranks = np.array([lows[found], highs[found]]), ranks - before[found]

    def quantiles(self) -> Floats:
        """Exact once it `is_done`. Until then, the middle of a bin stands for its values."""
        lows, highs = self._intervals
        below, above = (lows + (highs - lows) / 2).reshape(2, -1)
        between = (1 - self._fractions) * below + self._fractions * above
        cases = [self._probabilities == 0, self._probabilities == 1, below == above]
        result: Floats = np.select(cases, [self._least, self._most, below], between)
        return result


def _in_order(histogram: Histogram) -> tuple[Floats, Floats, Floats]:
    """The bins' lower and upper edges, and the total count before each bin and after the last."""
    if (values := histogram.single_values()) is not None:
        values.sort()  # Several times quicker than finding the order.
        return values, values, np.arange(len(values) + 1, dtype=float)
    bins = histogram.bins()
    lows, highs, counts = bins.take(np.argsort(bins[0]), axis=1)
    return lows, highs, np.concatenate([[0], np.cumsum(counts)])


def one_pass_histogram() -> Histogram:
    """A histogram fine enough for `approximate_quantiles`."""
    return Histogram(_EXACT_VALUES, _EXACT_VALUES, _DROPPED_BITS, [(-math.inf, math.inf)])


def approximate_quantiles(histogram: Histogram, probabilities: ArrayLike) -> Floats:
    """Exact up to 2²⁰ values. The minimum and the maximum always are."""
    search = QuantileSearch(probabilities)
    search.narrow(histogram)
    return search.quantiles()
