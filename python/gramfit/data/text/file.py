"""A file of delimited text as `Data`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from ... import _core
from ...names import positions_of
from ...plan import Input
from ..base import Column, Data, TextOptions
from .columns import ColumnFormats, TextColumn
from .content import Content
from .layout import find_layout
from .options import checked

BLOCK_BYTES = 1 << 20
"""The text of a part. It fixes where the sums are cut, so it never follows the machine."""


class TextFile(Data):
    """Plain or compressed, on disk or in a binary file object, which is left open."""

    def __init__(self, source: Path | BinaryIO, options: TextOptions, name: str) -> None:
        self._options = checked(options)
        self._name = name.encode(errors="backslashreplace").decode()
        self._content = Content(source, self._options.encoding, self._name)
        self.rereadable = self._content.rereadable
        self.size = self._content.size

    @cached_property
    def _formats(self) -> ColumnFormats:
        return ColumnFormats(
            self._content, find_layout(self._content, self._options), self._options
        )

    @cached_property
    def _named(self) -> list[tuple[str, int]]:
        """Each column's name and position. A nameless one is an index, a gap, or x and a number."""
        return [
            (name or (f"x{position}" if position else ""), position)
            for position, name in enumerate(self._formats.layout.names)
            if name or not self._formats.starts_empty(position)
        ]

    def columns(self) -> Sequence[Column]:
        return self._columns

    @cached_property
    def _columns(self) -> Sequence[Column]:
        return [TextColumn(name, self._formats, position) for name, position in self._named]

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        formats, content = self._formats, self._content
        layout = formats.layout
        columns = list(map(formats.column_format, inputs, self._positions(inputs)))
        file_format = formats.file_format(columns)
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
