"""Several pieces of data, one after another. Columns are matched by name in each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any

from .. import _core
from ..errors import DataError
from ..names import find_name
from ..plan import Input
from .base import Column, Data, Shard, TextOptions
from .convert import SeriesColumn
from .series import Series
from .table import Table


class Chain(Data):
    """Pieces that are all known from the start."""

    def __init__(self, pieces: Sequence[Data]) -> None:
        self.pieces = pieces
        self.rereadable = all(piece.rereadable for piece in pieces)
        self.is_lazy = any(piece.is_lazy for piece in pieces)
        self.size = _total([piece.size for piece in pieces])
        self.rows = _total([piece.rows for piece in pieces])

    def columns(self) -> Sequence[Column]:
        return self._columns

    @cached_property
    def _columns(self) -> Sequence[Column]:
        return [
            SeriesColumn(
                column.name, column.is_index, partial(self._blocks, column), column.options
            )
            if isinstance(column, SeriesColumn)
            else column
            for column in self.pieces[0].columns()
        ]

    def _blocks(self, first: SeriesColumn) -> Iterator[Series]:
        yield from first.blocks()
        for piece in self.pieces[1:]:
            columns = piece.columns()
            position = find_name(first.name, [column.name for column in columns])
            if position is not None and isinstance(column := columns[position], SeriesColumn):
                yield from column.blocks()

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        for piece in self.pieces:
            yield from piece.open(inputs)

    def shards(self, inputs: Sequence[Input]) -> Sequence[Shard] | None:
        each = [piece.shards(inputs) for piece in self.pieces]
        return None if None in each else [shard for shards in each for shard in shards or ()]

    def fingerprints(self) -> Sequence[tuple[str, str]]:
        return [pair for piece in self.pieces for pair in piece.fingerprints()]

    def paths(self) -> Sequence[str]:
        return [path for piece in self.pieces for path in piece.paths()]

    def check_unchanged(self) -> None:
        for piece in self.pieces:
            piece.check_unchanged()

    def stored_type(self, name: str) -> Any:
        return self.pieces[0].stored_type(name)


def _total(counts: Sequence[int | None]) -> int | None:
    return None if None in counts else sum(count or 0 for count in counts)


class Stream(Data):
    """Pieces that arrive once. With `may_reuse_memory`, a table lasts only until the next."""

    rereadable = False

    def __init__(self, pieces: Iterable[Data], *, may_reuse_memory: bool = False) -> None:
        self._pieces = iter(pieces)
        self._may_reuse_memory = may_reuse_memory
        self._fingerprints: list[tuple[str, str]] = []

    @cached_property
    def _first(self) -> Data:
        first = None
        for first in self._pieces:
            if first.rows != 0:
                break
        if first is None:
            raise DataError("The data holds no tables. An iterator can be read only once.")
        return first

    def columns(self) -> Sequence[Column]:
        return self._first.columns()

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        for piece in chain([self._first], self._pieces):
            self._fingerprints += piece.fingerprints()
            if self._may_reuse_memory and isinstance(piece, Table):
                yield from piece.open_copies(inputs)
            else:
                yield from piece.open(inputs)
            piece.check_unchanged()

    def fingerprints(self) -> Sequence[tuple[str, str]]:
        return self._fingerprints

    def stored_type(self, name: str) -> Any:
        return self._first.stored_type(name)


def in_sequence(tables: Iterable[Table], options: TextOptions, name: str = "") -> Iterator[Table]:
    """The tables, with their rows numbered on from one to the next."""
    rows = 0
    for table in tables:
        yield table.placed(options, name, rows)
        rows += table.rows
