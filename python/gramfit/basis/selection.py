"""Exact quantiles in constant memory, whatever the order and chunking of the values.

Values become integer keys in the same order. A pass counts the keys in a histogram, dropping low
bits whenever it has too many bins. The next pass looks only inside the bins that hold a wanted
rank, until no bit is dropped. That takes one pass for few distinct values, and as a rule two.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..plan import Floats

_Keys: TypeAlias = NDArray[np.int64]
MAX_BINS = 1 << 17


class Selection:
    """R's default quantiles (type 7) of the values from `low` to `high`."""

    def __init__(self, probabilities: Sequence[float], low: float, high: float) -> None:
        self.is_done = False
        self._probabilities = np.array(probabilities)
        self._low, self._high = low, high
        # Once the first pass is over: each wanted order statistic's bin, and its rank in there.
        self._wanted: _Keys | None = None
        self._wanted_shift = 0
        self._ranks = self._fractions = np.empty(0)
        self._start_pass()

    def add(self, values: Floats, weights: Floats | None) -> None:
        keys = _flip(values.view(np.int64))
        inside: NDArray[np.bool_] | slice = slice(None)
        if self._wanted is not None:
            inside = np.isin(keys >> self._wanted_shift, np.unique(self._wanted))
        if np.isfinite(self._low):
            within = (values >= self._low) & (values <= self._high)
            inside = within if isinstance(inside, slice) else inside & within
        keys = keys[inside]
        keys >>= self._shift
        if weights is None:
            keys, counts = np.unique(keys, return_counts=True)
            self._pieces.append((keys, counts.astype(np.float64)))
        else:
            self._pieces.append((keys, weights[inside].copy()))
        self._held += len(keys) + 64
        if self._held > 3 * MAX_BINS:
            self._compact()

    def end_pass(self) -> None:
        keys, counts = self._compact()
        if not len(keys):
            raise DataError("no value lies between the bounds of the spline")
        before = np.concatenate([[0], np.cumsum(counts)])
        if self._wanted is None:
            positions = 1 + max(before[-1] - 1, 0) * self._probabilities
            self._fractions = positions - np.floor(positions)
            ranks = np.concatenate([np.floor(positions), np.ceil(positions)]) - 1
            first, last = np.array(0), np.array(len(keys) - 1)
        else:
            outer = keys >> (self._wanted_shift - self._shift)
            first = np.searchsorted(outer, self._wanted)
            last = np.searchsorted(outer, self._wanted, side="right") - 1
            if (last < first).any():
                raise DataError("the data changed between two passes over them")
            ranks = self._ranks + before[first]
        bins = np.clip(np.searchsorted(before, ranks, side="right") - 1, first, last)
        self._wanted, self._wanted_shift = keys[bins], self._shift
        self._ranks = ranks - before[bins]
        self.is_done = self._shift == 0
        self._start_pass()

    def quantiles(self) -> list[float]:
        assert self._wanted is not None
        below, above = _flip(self._wanted).view(np.float64).reshape(2, -1)
        between = (1 - self._fractions) * below + self._fractions * above
        return sorted(np.where(below == above, below, between).tolist())

    def _start_pass(self) -> None:
        self._pieces: list[tuple[_Keys, Floats]] = [(np.empty(0, np.int64), np.empty(0))]
        self._held = self._shift = 0

    def _compact(self) -> tuple[_Keys, Floats]:
        keys, counts = (np.concatenate(part) for part in zip(*self._pieces, strict=True))
        order = np.argsort(keys, kind="stable")
        keys, counts = keys[order], counts[order]
        if len(keys):
            # Two neighbours stay in different bins until their highest differing bit is dropped.
            differences = (keys[1:] ^ keys[:-1]).view(np.uint64)
            dropped = 0
            if len(differences) >= MAX_BINS:
                dropped = int(np.partition(differences, -MAX_BINS)[-MAX_BINS]).bit_length()
            starts = np.concatenate([[0], 1 + np.flatnonzero(differences >> np.uint64(dropped))])
            keys, counts = keys[starts] >> dropped, np.add.reduceat(counts, starts)
            self._shift += dropped
        self._pieces, self._held = [(keys, counts)], len(keys)
        return keys, counts


def _flip(bits: _Keys) -> _Keys:
    """Turns the bits of floats into integers in the same order, and back."""
    keys = bits >> 63
    keys &= np.iinfo(np.int64).max
    keys ^= bits
    return keys
