"""A file of delimited text as `Data`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from ... import _core
from ...formatting import plural
from ...names import is_unnamed_index, positions_of
from ...plan import Input, Kind
from ..base import Column, Data, Finding
from ..options import TextOptions, checked
from .content import Content
from .foreign import refuse_foreign

BLOCK_BYTES = 1 << 20
"""The text of a part. It fixes where the sums are cut, so it never follows the machine."""

_LOOK_AHEAD_STRETCHES = 16
"""Of 1 MB each. What is looked at in a stream stays in memory."""


_LONGEST_QUOTE = 60


def open_text(source: Path | BinaryIO, options: TextOptions, name: str) -> Data:
    name = name.encode(errors="backslashreplace").decode()
    content = Content(source, checked(options).encoding, name, options.skip_footer or 0)
    refuse_foreign(start := content.start(), name)
    if re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"]*"\s*:', start):
        from .json_lines import JsonLines

        return JsonLines(content, options, name)
    return TextFile(content, options, name)


class TextFile(Data):
    """Plain or compressed, on disk or in a binary file object, which is left open."""

    def __init__(self, content: Content, options: TextOptions, name: str) -> None:
        self._content, self._options, self._name = content, options.native, name
        self.rereadable, self.size = self._content.rereadable, self._content.size

    @cached_property
    def _sniffer(self) -> _core.csv.Sniffer:
        return _core.csv.Sniffer(
            self._content.look, self._name, self.rereadable, self._options, _LOOK_AHEAD_STRETCHES
        )

    def _find_columns(self) -> Sequence[Column]:
        return [_TextColumn(name, at, self._sniffer) for name, at in self._sniffer.columns()]

    def notes(self) -> Sequence[str]:
        places = "above the header", "under the header", "under the table"
        return [
            f"In {os.path.basename(self._name)}, {plural(len(lines), 'line')} {place} "
            f"{'were' if len(lines) > 1 else 'was'} passed over: {lines[0][:_LONGEST_QUOTE]!r}"
            f"{' and more' * (len(lines) > 1)}."
            for place, text in zip(places, self._sniffer.passed_over(), strict=True)
            if (lines := list(filter(None, (x.strip(" \t,;") for x in text.splitlines()))))
        ]

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        sniffer, content, size = self._sniffer, self._content, self.size or 0
        columns = sniffer.columns()
        names = [name for name, _ in columns]
        found = positions_of([wanted.name for wanted in inputs], names, self._name)
        layout = sniffer.format(inputs, [columns[index][1] for index in found])
        if self.rereadable and (rows := sniffer.rows) is not None:
            yield _core.csv.stream_source(iter([(rows, size)]), layout, BLOCK_BYTES)
        elif (path := content.plain_path) is not None:
            yield _core.csv.file_source(path, sniffer.offset, size, layout, BLOCK_BYTES)
        else:
            yield _core.csv.stream_source(content.read(sniffer.offset), layout, BLOCK_BYTES)


class _TextColumn(Column):
    def __init__(self, name: str, position: int, sniffer: _core.csv.Sniffer) -> None:
        self.name, self.is_index = name, is_unnamed_index(name, position)
        self._position, self._sniffer = position, sniffer

    def _find(self) -> Finding:
        return Finding(*self._sniffer.find_kind(self._position))

    def declare_category(self) -> Kind | None:
        kind = super().declare_category()
        self._sniffer.declare_category(self._position)
        return "text" if kind == "number" and self._sniffer.has_late_word(self._position) else kind
