"""The rows of a stream that score highest."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...plan import Floats

Columns: TypeAlias = dict[Any, NDArray[Any]]


class TopRows:
    """`columns` hold `size` rows, highest first. Of ties the earlier wins. NaN never does."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._scores: Floats = np.empty(0)
        self.columns: Columns = {}

    def add(self, scores: Floats, describe: Callable[[NDArray[np.intp]], Columns]) -> None:
        """`describe` gives the columns to keep, at the few positions that may matter."""
        least = self._scores[-1] if len(self._scores) == self._size else -math.inf
        found = np.flatnonzero(scores > least)
        if len(found) > self._size:
            found = found[scores[found] >= np.partition(scores[found], -self._size)[-self._size]]
        if len(found) or not self.columns:
            scores = np.concatenate([self._scores, scores[found]])
            order = np.argsort(-scores, kind="stable")[: self._size]
            self._scores = scores[order]
            self.columns = {
                name: np.concatenate([self.columns.get(name, new[:0]), new])[order]
                for name, new in describe(found).items()
            }

    def merge(self, later: TopRows) -> None:
        self.add(later._scores, lambda at: {name: x[at] for name, x in later.columns.items()})
