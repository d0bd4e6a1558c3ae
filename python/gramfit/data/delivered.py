"""Columns that one pass has delivered, as the rows of another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .. import _core
from .._core.types import Floats, Levels
from ..plan import Input
from .base import Column, Data


class Delivered(Data):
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
