"""A matrix whose columns are x0, x1, ..., and named columns beside it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..errors import DataError
from ..plan import Input
from .base import Column, Data
from .frames import as_array, table_of_mapping
from .series import ArraySeries, Series
from .table import Table


@lru_cache(maxsize=32)
def matrix_names(width: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(width))


class Arrays(Data):
    """The arrays are borrowed. A 1-D `X` is one column."""

    rows: int

    def __init__(self, X: Any, extra: Mapping[str, Any]) -> None:
        matrix = X if isinstance(X, np.ndarray) else as_array(X)
        if matrix.ndim == 1:
            matrix = matrix[:, None]
        elif matrix.ndim != 2:
            raise DataError(f"X must have 1 or 2 dimensions, but its shape is {matrix.shape}.")
        self._matrix = matrix.view(np.uint8) if matrix.dtype.kind == "b" else matrix
        self._extra = extra
        self.rows = len(matrix)

    @cached_property
    def table(self) -> Table:
        matrix, extra = self._matrix, table_of_mapping(self._extra, self.rows)
        width = matrix.shape[1]

        def make_series(position: int) -> Series:
            if position < width:
                return ArraySeries(matrix[:, position])
            return extra.make_series(position - width)

        return Table([*matrix_names(width), *extra.names], make_series, self.rows)

    def columns(self) -> Sequence[Column]:
        return self.table.columns()

    def stored_type(self, name: str) -> Any:
        return self.table.stored_type(name)

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        arrays = self._whole_arrays(inputs)
        return iter((_core.array_source(arrays),)) if arrays else self.table.open(inputs)

    def _whole_arrays(self, inputs: Sequence[Input]) -> list[Any] | None:
        """The usual request, all of X and then plain vectors, needs no work for each column."""
        matrix = self._matrix
        width = matrix.shape[1]
        if type(matrix) is not np.ndarray or matrix.dtype.kind not in "fiu" or len(inputs) < width:
            return None
        for wanted, name in zip(inputs, matrix_names(width), strict=False):
            if wanted.name != name or wanted.role != "number" or wanted.kind != "number":
                return None
        arrays = [matrix]
        for wanted in inputs[width:]:
            vector = self._extra.get(wanted.name)
            if type(vector) is not np.ndarray or vector.shape != (self.rows,):
                return None
            if wanted.role != "number" or wanted.kind != "number" or vector.dtype.kind not in "fiu":
                return None
            arrays.append(vector)
        return arrays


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
