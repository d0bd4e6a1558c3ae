"""Several pieces of data, one after another. Columns are matched by name in each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import chain, islice
from typing import Any

from .. import _core
from ..errors import DataError
from ..names import find_name
from ..plan import Input, Kind
from ..plan.labels import merged_order
from .base import Column, Data, Finding, Shard
from .frames.frame import Frame
from .options import TextOptions

_PIECES_ASKED = 200


class Chain(Data):
    """Pieces that are all known from the start."""

    def __init__(self, pieces: Sequence[Data]) -> None:
        self.pieces = pieces
        self.rereadable = all(piece.rereadable for piece in pieces)
        self.is_lazy = any(piece.is_lazy for piece in pieces)
        self.size = _total([piece.size for piece in pieces])
        self.rows = _total([piece.rows for piece in pieces])

    def _find_columns(self) -> Sequence[Column]:
        return [_SharedColumn(column, self.pieces) for column in self.pieces[0].columns()]

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        for piece in self.pieces:
            yield from piece.open(inputs)

    def shards(self, inputs: Sequence[Input]) -> Sequence[Shard] | None:
        each = [piece.shards(inputs) for piece in self.pieces]
        return None if None in each else [shard for shards in each for shard in shards or ()]

    def paths(self) -> Sequence[str]:
        return [path for piece in self.pieces for path in piece.paths()]

    def notes(self) -> Sequence[str]:
        return [note for piece in self.pieces for note in piece.notes()]

    def check_unchanged(self) -> None:
        for piece in self.pieces:
            piece.check_unchanged()

    def stored_type(self, name: str) -> Any:
        return self.pieces[0].stored_type(name)


class _SharedColumn(Column):
    """A column of several pieces, as the first piece that is sure of its kind has it."""

    def __init__(self, first: Column, pieces: Sequence[Data]) -> None:
        self.name, self.is_index = first.name, first.is_index
        self._first, self._pieces = first, pieces
        self._asked: list[Column] = []

    def _in_each_piece(self) -> Iterator[Column]:
        yield self._first
        for piece in self._pieces[1:]:
            yield from _named(piece, self._first.name)

    def _find(self) -> Finding:
        for column in islice(self._in_each_piece(), _PIECES_ASKED):
            self._asked.append(column)
            if not column.finding.is_doubtful:
                return column.finding
        return self._first_with_values().finding

    def _first_with_values(self) -> Column:
        # A column without values is a doubtful one of numbers.
        filled = (x for x in self._asked if x.kind != "number" or not x.finding.is_doubtful)
        return next(filled, self._first)

    def level_orders(self) -> Iterator[tuple[str, ...]]:
        for column in self._in_each_piece():
            yield from column.level_orders()

    def declare_category(self) -> Kind | None:
        super().declare_category()
        for column in self._asked:
            column.declare_category()
        return self._first_with_values().declare_category()


class _StreamColumn(_SharedColumn):
    """A column as a stream's first piece has it, and the orders of levels that have gone by."""

    def __init__(self, first: Column) -> None:
        super().__init__(first, ())
        self._order: tuple[str, ...] = ()

    def note_order(self, piece: Data) -> None:
        for own in _named(piece, self.name):
            self._order = reduce(merged_order, own.level_orders(), self._order)

    def level_orders(self) -> Iterator[tuple[str, ...]]:
        yield self._order


def _named(piece: Data, name: str) -> list[Column]:
    """The piece's column of this name, if it has one."""
    columns = piece.columns()
    position = find_name(name, [column.name for column in columns])
    return [] if position is None else [columns[position]]


def _total(counts: Sequence[int | None]) -> int | None:
    return None if None in counts else sum(count or 0 for count in counts)


class Stream(Data):
    """Pieces that arrive once.

    `from_user_code`, a piece lasts only until the next is asked for: a generator may then fill the
    same arrays again, or delete the file.
    """

    rereadable = False

    def __init__(self, pieces: Iterable[Data], *, from_user_code: bool = False) -> None:
        self._pieces = iter(pieces)
        self._from_user_code = from_user_code
        self._paths: list[str] = []
        self._notes: list[str] = []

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
        return self._stream_columns

    @cached_property
    def _stream_columns(self) -> Sequence[_StreamColumn]:
        return list(map(_StreamColumn, self._first.columns()))

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        examples = None
        if isinstance(first := self._first, Frame):
            examples = first.find_examples(first.select(inputs), inputs)
        levels = {wanted.name for wanted in inputs if wanted.role == "level"}
        ordered = [x for x in self._stream_columns if x.name in levels and x.declared_levels]
        for piece in chain([first], self._pieces):
            if isinstance(piece, Frame):
                piece.examples = examples
                for column in ordered:
                    column.note_order(piece)
            self._paths += piece.paths()
            if not self._from_user_code:
                yield from piece.open(inputs)
            elif isinstance(piece, Frame):
                yield from piece.open_copies(inputs)
            else:
                yield _core.drained_source(piece.open(inputs))
                piece.check_unchanged()
            self._notes += piece.notes()

    def notes(self) -> Sequence[str]:
        return self._notes

    def paths(self) -> Sequence[str]:
        return self._paths

    def stored_type(self, name: str) -> Any:
        return self._first.stored_type(name)


def in_sequence(tables: Iterable[Frame], options: TextOptions, name: str = "") -> Iterator[Frame]:
    """The tables, with their rows numbered on from one to the next."""
    rows = 0
    for table in tables:
        yield table.placed(options, name, rows)
        rows += table.rows
