"""A file of delimited text as `Data`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from ... import _core
from ...names import is_unnamed_index, positions_of
from ...plan import Input, Kind
from ..base import Column, Data, TextOptions
from .content import Content
from .layout import find_layout
from .options import checked
from .survey import Survey

BLOCK_BYTES = 1 << 20
"""The text of a part. It fixes where the sums are cut, so it never follows the machine."""


class TextColumn(Column):
    """A column whose kind is found only if it is asked for."""

    _survey: Survey
    _position: int

    def __init__(self, name: str, survey: Survey, position: int) -> None:
        is_index = is_unnamed_index(name, position)
        vars(self).update(name=name, is_index=is_index, _survey=survey, _position=position)

    @cached_property
    def _found(self) -> Kind | None:
        return self._survey.kind(self._position)

    @property
    def kind(self) -> Kind:
        return self._found or "number"

    def is_doubtful(self) -> bool:
        return self._found is None or self._position in self._survey.doubtful_words

    def accept_mixture(self) -> None:
        self._survey.categories.add(self._position)


class TextFile(Data):
    """Plain or compressed, on disk or in a binary file object, which is left open."""

    def __init__(self, source: Path | BinaryIO, options: TextOptions, name: str) -> None:
        self._options = checked(options)
        self._name = name.encode(errors="backslashreplace").decode()
        self._content = Content(source, self._options.encoding, self._name)
        self.rereadable = self._content.rereadable
        self.size = self._content.size

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self._content, find_layout(self._content, self._options), self._options)

    @cached_property
    def _named(self) -> list[tuple[str, int]]:
        """Each column's name and position. A nameless one is an index, a gap, or x and a number."""
        return [
            (name or (f"x{position}" if position else ""), position)
            for position, name in enumerate(self._survey.layout.names)
            if name or not self._survey.starts_empty(position)
        ]

    def columns(self) -> Sequence[Column]:
        return self._columns

    @cached_property
    def _columns(self) -> Sequence[Column]:
        return [TextColumn(name, self._survey, position) for name, position in self._named]

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        survey, content = self._survey, self._content
        layout = survey.layout
        columns = list(map(survey.column_format, inputs, self._positions(inputs)))
        file_format = survey.file_format(columns)
        if layout.rows is not None and self.rereadable:
            chunks = iter([(layout.rows, self.size or 0)])
            yield _core.csv.stream_source(chunks, file_format, BLOCK_BYTES)
        elif content.plain_path is not None:
            path, size = content.plain_path, self.size or 0
            yield _core.csv.file_source(path, layout.offset, size, file_format, BLOCK_BYTES)
        else:
            yield _core.csv.stream_source(content.read(layout.offset), file_format, BLOCK_BYTES)

    def _positions(self, inputs: Sequence[Input]) -> list[int]:
        names = [name for name, _ in self._named]
        found = positions_of([wanted.name for wanted in inputs], names, self._name)
        return [self._named[index][1] for index in found]
