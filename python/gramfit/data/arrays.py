"""NumPy arrays as data: a matrix whose columns are x0, x1, ..., and named columns beside it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core.types import Floats, Levels
from ..errors import DataError
from ..names import numbered
from ..plan import Input
from ..plan.plan import number_names
from .base import Column, Data
from .frames.frame import Frame
from .frames.libraries import as_array, table_of_mapping
from .frames.series import ArraySeries, Series


def width_of(X: Any) -> int:
    if len(X.shape) not in (1, 2):
        raise DataError(f"X must have 1 or 2 dimensions, but its shape is {X.shape}")
    return int(X.shape[1]) if len(X.shape) == 2 else 1


class Arrays(Data):
    """The arrays are borrowed. A 1-D `X` is one column."""

    rows: int

    def __init__(self, X: Any, extra: Mapping[str, Any]) -> None:
        matrix = X if isinstance(X, np.ndarray) else as_array(X)
        self._names = numbered("x", width_of(matrix))
        if matrix.ndim == 1:
            matrix = matrix[:, None]
        self._matrix = matrix.view(np.uint8) if matrix.dtype.kind == "b" else matrix
        self._extra = extra
        self.rows = len(matrix)

    @cached_property
    def table(self) -> Frame:
        matrix, extra = self._matrix, table_of_mapping(self._extra, self.rows)
        width = matrix.shape[1]

        def make_series(position: int) -> Series:
            if position < width:
                return ArraySeries(matrix[:, position])
            return extra.series(position - width)

        return Frame([*self._names, *extra.names], make_series, self.rows)

    def columns(self) -> Sequence[Column]:
        return self.table.columns()

    def stored_type(self, name: str) -> Any:
        return self.table.stored_type(name)

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        plain = plain_arrays(number_names(inputs), self._names, self._matrix, self._extra)
        return (plain or self.table).open(inputs)


class _PlainArrays(Data):
    """Arrays whose columns are one plan's inputs, in its order."""

    def __init__(self, arrays: Sequence[NDArray[Any]], rows: int) -> None:
        self._arrays = arrays
        self.rows = rows

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        return iter((_core.array_source(self._arrays),))


def plain_arrays(
    wanted: tuple[str, ...], columns: tuple[str, ...] | None, X: Any, vectors: Mapping[str, Any]
) -> Data | None:
    """The shortcut for small calls: NumPy arrays go to the core as they are.

    `wanted` are a plan's `number_names`, and `columns` name those of X. The result is None unless
    the plan takes X whole and all is plain. The general way then converts, or says what is wrong.
    """
    if type(X) is not np.ndarray or X.dtype.kind not in "fiu" or not columns:
        return None
    shape, width = X.shape, len(columns)
    if not (shape[1] == width if len(shape) == 2 else len(shape) == width == 1):
        return None
    if wanted == columns:
        return _PlainArrays((X,), shape[0])
    start = wanted.index(columns[0]) if columns[0] in wanted else 0
    if wanted[start : start + width] != columns:
        return None
    arrays = []
    for name in wanted[:start] + wanted[start + width :]:
        array: Any = vectors.get(name)
        is_vector = type(array) is np.ndarray and array.ndim == 1 and len(array) == shape[0]
        if not is_vector or array.dtype.kind not in "fiu":
            return None
        arrays.append(array)
    arrays.insert(start, X)
    return _PlainArrays(arrays, shape[0])


def plain_matrices(X: NDArray[Any], Y: NDArray[Any]) -> Data | None:
    """The same for a plan that takes all of X and then all of Y, which may have many columns."""
    is_plain = X.ndim in (1, 2) and X.size and X.dtype.kind in "fiu" and Y.dtype.kind in "fiu"
    return _PlainArrays((X, Y), len(X)) if is_plain and len(X) == len(Y) else None


def column_slices(
    matrix: NDArray[Any], positions: Sequence[int], inputs: Sequence[Input]
) -> list[NDArray[Any]]:
    """The columns at `positions` as a view for each run of neighbours, if all are plain numbers."""
    if matrix.dtype.kind not in "fiu" or any(
        wanted.role != "number" or wanted.kind != "number" for wanted in inputs
    ):
        return []
    starts = [
        at for at in range(len(positions)) if not at or positions[at] != positions[at - 1] + 1
    ]
    return [
        matrix[:, positions[start] : positions[start] + stop - start]
        for start, stop in pairwise([*starts, len(positions)])
    ]


class ConvertedColumns(Data):
    """Each column is already in the form that its input asks for. Errors start with `name`."""

    rows: int

    def __init__(self, columns: Mapping[Input, Floats | Levels], rows: int, name: str = "") -> None:
        self._values = columns
        self._name = name
        self.rows = rows

    def columns(self) -> Sequence[Column]:
        return [Column(each.name, each.kind) for each in self._values]

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        arrays = [self._values[each] for each in inputs]
        yield _core.array_source(arrays or [np.empty((self.rows, 0))], (), self._name)
