"""NumPy arrays that go to the core as they are, so that a small call costs microseconds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..plan import Input
from .base import Column, Data


class Borrowed(Data):
    """Equally long arrays of real numbers whose columns are one plan's inputs, in its order."""

    def __init__(self, arrays: Sequence[NDArray[Any]], rows: int) -> None:
        self._arrays = arrays
        self.rows = rows

    def columns(self) -> Sequence[Column]:
        return ()

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        return iter((_core.array_source(self._arrays),))


class Borrower:
    """Knows whether `inputs` take all of X's `columns` in one piece, and which vectors besides."""

    def __init__(self, inputs: Sequence[Input], columns: tuple[str, ...] | None) -> None:
        names = tuple([each.name for each in inputs])
        self._row_shapes: tuple[tuple[int, ...], ...] = ()
        if columns and columns[0] in names and all(x.kind == x.role == "number" for x in inputs):
            start = names.index(columns[0])
            if names[start : start + len(columns)] == columns:
                self._row_shapes = ((len(columns),),) if len(columns) > 1 else ((1,), ())
                self._start, self._vectors = start, names[:start] + names[start + len(columns) :]

    def borrow(self, X: Any, vectors: Mapping[str, Any]) -> Borrowed | None:
        """None unless all is plain. The general way then converts it, or says what is wrong."""
        if type(X) is not np.ndarray or X.dtype.kind not in "fiu":
            return None
        shape = X.shape
        if not shape or shape[1:] not in self._row_shapes:
            return None
        rows, arrays = shape[0], []
        for name in self._vectors:
            array = vectors.get(name)
            if (
                type(array) is not np.ndarray
                or array.ndim != 1
                or len(array) != rows
                or array.dtype.kind not in "fiu"
            ):
                return None
            arrays.append(array)
        arrays.insert(self._start, X)
        return Borrowed(arrays, rows)
