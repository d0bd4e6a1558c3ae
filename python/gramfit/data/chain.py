"""Several pieces of data, one after another. Columns are matched by name in each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from .. import _core
from ..errors import DataError
from ..names import find_name
from ..plan import Input, Kind
from .base import Column, Data, Shard, TextOptions
from .table import Frame

_PIECES_ASKED = 200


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
        later = self.pieces[1 : 1 + _PIECES_ASKED]
        return [_SharedColumn(column, later) for column in self.pieces[0].columns()]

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


class _SharedColumn(Column):
    """A column of several pieces, as the first piece that is sure of its kind has it."""

    _first: Column
    _later: Sequence[Data]

    def __init__(self, first: Column, later: Sequence[Data]) -> None:
        vars(self).update(name=first.name, is_index=first.is_index, _first=first, _later=later)

    def _in_each_piece(self) -> Iterator[Column]:
        yield self._first
        for piece in self._later:
            columns = piece.columns()
            position = find_name(self._first.name, [column.name for column in columns])
            if position is not None:
                yield columns[position]

    @cached_property
    def _deciding(self) -> Column:
        best = self._first
        for column in self._in_each_piece():
            if not column.is_doubtful():
                return column
            if best.kind == "number":  # Which is what a column with no values at all is called.
                best = column
        return best

    @property
    def kind(self) -> Kind | None:
        return self._deciding.kind

    @property
    def declared_levels(self) -> tuple[str, ...]:
        return self._deciding.declared_levels

    def accept_mixture(self) -> None:
        self._first.accept_mixture()
        self._deciding.accept_mixture()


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
        samples = None
        if isinstance(first := self._first, Frame):
            samples = first.find_samples(first.select(inputs), inputs)
        for piece in chain([first], self._pieces):
            if isinstance(piece, Frame):
                piece.samples = samples
            self._fingerprints += piece.fingerprints()
            if not self._from_user_code:
                yield from piece.open(inputs)
            elif isinstance(piece, Frame):
                yield from piece.open_copies(inputs)
            else:
                yield _core.drained_source(piece.open(inputs))
                piece.check_unchanged()

    def fingerprints(self) -> Sequence[tuple[str, str]]:
        return self._fingerprints

    def stored_type(self, name: str) -> Any:
        return self._first.stored_type(name)


def in_sequence(tables: Iterable[Frame], options: TextOptions, name: str = "") -> Iterator[Frame]:
    """The tables, with their rows numbered on from one to the next."""
    rows = 0
    for table in tables:
        yield table.placed(options, name, rows)
        rows += table.rows
