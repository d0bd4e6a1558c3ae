"""The rows of a stream that score highest."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...plan import Floats

Columns: TypeAlias = dict[Any, NDArray[Any]]


class Leaders:
    """Keeps `size` rows. Of equal scores the earlier wins, and NaN never does."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._scores: list[Floats] = []
        self._rows: list[Columns] = []
        self._count = 0
        self._bar = -math.inf

    def offer(self, scores: Floats, describe: Callable[[NDArray[np.intp]], Columns]) -> None:
        """`describe` gives the columns to keep, at the few positions that may matter."""
        hopeful = np.flatnonzero(scores > self._bar)
        if len(hopeful) > self._size:
            least = np.partition(scores[hopeful], -self._size)[-self._size]
            hopeful = hopeful[scores[hopeful] >= least]
        if len(hopeful) or not self._rows:
            self._scores.append(scores[hopeful])
            self._rows.append(describe(hopeful))
            self._count += len(hopeful)
        if self._count >= 2 * self._size:
            self.columns()

    def columns(self) -> Columns:
        """The leading rows, highest first."""
        scores = np.concatenate(self._scores)
        order = np.argsort(-scores, kind="stable")[: self._size]
        names = self._rows[0]
        rows = {name: np.concatenate([each[name] for each in self._rows])[order] for name in names}
        self._scores, self._rows, self._count = [scores[order]], [rows], len(order)
        if self._count == self._size:
            self._bar = float(scores[order[-1]])
        return rows
