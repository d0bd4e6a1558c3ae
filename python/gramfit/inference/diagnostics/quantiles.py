"""Quantiles of a stream in constant memory."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from ...plan import Floats

EXACT_VALUES = 1 << 20

# A bin is the floats that share a sign, an exponent and this many leading bits.
_BITS = 12
_SHIFT = 52 - _BITS
_LEAST, _MOST = 2.0**-48, 2.0**32
_FIRST, _LAST = (np.array([_LEAST, _MOST]).view(np.int64) >> _SHIFT).tolist()
_SIDE = _LAST - _FIRST


class Quantiles:
    """Exact up to `EXACT_VALUES` values. Past that, each is rounded to 1 part in 8,000.

    `unit` is near their root mean square. Values under 2⁻⁴⁸ of it may be rounded to 0.
    """

    def __init__(self, unit: float) -> None:
        self._unit = unit
        self._values: list[Floats] = []
        self._counts: list[Floats] = []
        self._waiting = 0
        self._bins: Floats | None = None
        self._least, self._most = math.inf, -math.inf

    def add(self, values: Floats, counts: Floats | None) -> None:
        self._least = min(self._least, float(values.min()))
        self._most = max(self._most, float(values.max()))
        self._values.append(values)
        if counts is not None:
            self._counts.append(counts)
        self._waiting += len(values)
        if self._waiting > EXACT_VALUES:
            self._bin_waiting()

    def at(self, shares: ArrayLike) -> Floats:
        """R's type 7, with a count standing for repeated values."""
        values, ends = self._in_order()
        ranks = np.asarray(shares) * max(ends[-1] - 1, 0)
        below = np.floor(ranks)
        low, high = (
            values[np.minimum(np.searchsorted(ends, rank, side="right"), len(values) - 1)]
            for rank in (below, below + 1)
        )
        result = np.clip(low + (ranks - below) * (high - low), self._least, self._most)
        return np.select(
            [np.equal(shares, 0), np.equal(shares, 1)], [self._least, self._most], result
        )

    def _in_order(self) -> tuple[Floats, Floats]:
        """The values, and the running total of their counts."""
        if self._bins is None:
            values = np.concatenate(self._values)
            if not self._counts:
                return np.sort(values), np.arange(1.0, len(values) + 1)
            order = np.argsort(values)
            return values[order], np.cumsum(np.concatenate(self._counts)[order])
        if self._waiting:
            self._bin_waiting()
        filled = np.flatnonzero(self._bins)
        signed = filled - _SIDE
        middles = ((np.abs(signed) + _FIRST) << _SHIFT) + (1 << (_SHIFT - 1))
        values = np.sign(signed) * middles.view(np.float64) * self._unit
        return values, np.cumsum(self._bins[filled])

    def _bin_waiting(self) -> None:
        values = np.concatenate(self._values)
        values /= self._unit
        sizes = np.abs(values)
        bins = np.clip(sizes, _LEAST, _MOST, out=sizes).view(np.int64)
        bins >>= _SHIFT
        bins -= _FIRST
        bins *= 1 - 2 * (values < 0).view(np.int8)
        bins += _SIDE
        counts = np.concatenate(self._counts) if self._counts else None
        if self._bins is None:
            self._bins = np.zeros(2 * _SIDE + 1)
        self._bins += np.bincount(bins, counts, len(self._bins))
        self._values, self._counts, self._waiting = [], [], 0
