"""NumPy arrays that go to the core as they are, so that a small call costs microseconds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from ..plan import Input, Plan
from .base import Column, Data


class Borrowed(Data):
    """Equally long arrays of real numbers whose columns are one plan's inputs, in its order."""

    def __init__(self, arrays: Sequence[Any]) -> None:
        self._arrays = arrays
        self.rows = len(arrays[0])

    def columns(self) -> Sequence[Column]:
        return ()

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        return iter((_core.array_source(self._arrays),))


class Borrower:
    """Knows whether a plan reads all of X in one piece, and which vectors before and after it."""

    def __init__(self, plan: Plan, columns: tuple[str, ...] | None) -> None:
        inputs = plan.inputs_used
        names = tuple(each.name for each in inputs)
        self._width = -1
        self._order: tuple[str | None, ...] = ()
        if columns and columns[0] in names and all(x.kind == x.role == "number" for x in inputs):
            start = names.index(columns[0])
            if names[start : start + len(columns)] == columns:
                self._width = len(columns)
                self._order = (*names[:start], None, *names[start + len(columns) :])

    def borrow(self, X: Any, vectors: Mapping[str, Any]) -> Borrowed | None:
        """None unless all is plain. The general way then converts it, or says what is wrong."""
        if type(X) is not np.ndarray or X.dtype.kind not in "fiu":
            return None
        shape = X.shape
        if (shape[1] if len(shape) == 2 else 1 if len(shape) == 1 else 0) != self._width:
            return None
        arrays = []
        for name in self._order:
            array = X if name is None else vectors.get(name)
            if name is not None and not (
                type(array) is np.ndarray and array.shape == shape[:1] and array.dtype.kind in "fiu"
            ):
                return None
            arrays.append(array)
        return Borrowed(arrays)
