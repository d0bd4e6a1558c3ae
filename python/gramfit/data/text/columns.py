"""Working out how to read each column, from as little of the file as settles it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, islice

from ... import _core
from ...names import is_unnamed_index
from ...plan import Input, Kind
from ..base import Column, Finding, TextOptions
from .content import Content
from .dates import date_format
from .kinds import count_words, kind_in_file
from .layout import TextLayout, line_at
from .options import missing_format
from .parsing import NumberFormat, number_format

_STRETCH_BYTES = 1 << 20
_STRETCH_ROWS = 20_000
_LOOK_AHEAD_STRETCHES = 16
_GLANCE_ROWS = 3
_FEW_WORDS = 3
_MANY_WORDS = 20
_COLUMNS_CONSULTED = 64


class TextColumn(Column):
    def __init__(self, name: str, formats: ColumnFormats, position: int) -> None:
        self.name, self.is_index = name, is_unnamed_index(name, position)
        self._formats, self._position = formats, position

    def _find(self) -> Finding:
        return self._formats.find_kind(self._position)

    def declare_category(self) -> Kind | None:
        kind = super().declare_category()
        self._formats.doubtful_words.pop(self._position, None)
        return "text" if kind == "number" and self._formats.has_late_word(self._position) else kind


class ColumnFormats:
    """Most columns are settled by the rows that gave the layout. For the others it looks ahead."""

    def __init__(self, content: Content, layout: TextLayout, options: TextOptions) -> None:
        self.layout = layout
        self._content = content
        self._options = options
        self._first_tallies: dict[int, _core.csv.Tally] = {}
        self.doubtful_words: dict[int, str] = {}
        """By position, a word of each text column that has few so far, and no number."""

    def starts_empty(self, position: int) -> bool:
        tally = self._first_tally(position)
        return not tally.distinct_words and not tally.numbers

    def find_kind(self, position: int) -> Finding:
        total = _core.csv.Tally()
        for stretches, tally in enumerate(self._tallies(position)):
            if stretches == 1:  # It holds the first rows too.
                total = _core.csv.Tally()
            total.merge(tally)
            words = count_words(total, self._options)
            if stretches >= _stretches_needed(total.numbers, words.distinct):
                break
        found = kind_in_file(total, words, self._options, self._first_values(position))
        if found.kind == "text" and not total.numbers and words.distinct <= _FEW_WORDS:
            self.doubtful_words[position] = words.first
            return found._replace(is_doubtful=True)
        return found

    def has_late_word(self, position: int) -> bool:
        """Whether a stream has one as far as can be seen. A file is read again if it has one."""
        tallies = () if self._content.rereadable else islice(self._tallies(position), 1, None)
        return any(count_words(tally, self._options).distinct for tally in tallies)

    def column_format(self, wanted: Input, position: int) -> _core.csv.ColumnFormat:
        column = _core.csv.ColumnFormat(wanted.name, position, wanted.kind, wanted.role)
        if wanted.role == "verbatim":
            return column
        if wanted.role == "level" and wanted.spelling != "version1":
            column.set_unicode_form(wanted.spelling)
        if wanted.is_strict:
            column.strict_in = self._content.name
        if wanted.kind == "number":
            column.set_numbers(*self._number_format(position))
        elif wanted.kind == "date":
            stretches = (tally.words() for tally in self._tallies(position))
            column.set_dates(*date_format(stretches, self._options))
        elif word := self.doubtful_words.get(position):
            column.doubtful_word, column.doubtful_line = word, self._line_of(word, position)
        return column

    def file_format(self, columns: Sequence[_core.csv.ColumnFormat]) -> _core.csv.Format:
        layout = self.layout
        return _core.csv.Format(
            self._content.name,
            layout.separator,
            len(layout.names),
            layout.first_line,
            columns,
            missing_format(self._options),
        )

    def _number_format(self, position: int) -> NumberFormat:
        # With thousands of small files, the usual case must cost next to nothing.
        if (top := self._top_rows(position, _GLANCE_ROWS)).points == _GLANCE_ROWS:
            return number_format(top, self._options, self.layout.separator, str)
        for tally in self._tallies(position):
            numbers = number_format(
                tally, self._options, self.layout.separator, lambda: self._decimal_marks
            )
            if numbers.is_settled or not numbers.leaves_doubt(self._first_tally(position)):
                break
        return numbers

    @cached_property
    def _decimal_marks(self) -> str:
        """The marks that the first rows show in any column of numbers."""
        positions = range(min(len(self.layout.names), _COLUMNS_CONSULTED))
        tallies = [self._first_tally(position) for position in positions]
        numeric = [tally for tally in tallies if tally.distinct_numbers > tally.distinct_words]
        return "." * any(one.points for one in numeric) + "," * any(one.commas for one in numeric)

    def _first_tally(self, position: int) -> _core.csv.Tally:
        if position not in self._first_tallies:
            self._first_tallies[position] = self._top_rows(position, len(self.layout.sample))
        return self._first_tallies[position]

    def _top_rows(self, position: int, rows: int) -> _core.csv.Tally:
        return self.layout.sample.tally(position, self.layout.first_sample_row, rows)

    def _first_values(self, position: int) -> Iterator[str]:
        yield from self.layout.sample.column(position)[self.layout.first_sample_row :]

    def _tallies(self, position: int) -> Iterator[_core.csv.Tally]:
        """Of the first rows, of the first stretch, and then of each stretch from the start."""
        yield self._first_tally(position)
        if self.layout.is_sampled_whole:
            return
        yield self._first_stretch[1].tally(position, 0, _STRETCH_ROWS)
        column = _core.csv.ColumnFormat(self.layout.names[position], position, "text", "verbatim")
        chunks = self._content.look(self.layout.offset)
        source = _core.csv.stream_source(chunks, self.file_format([column]), _STRETCH_BYTES)
        # What is looked at in a stream stays in memory.
        for _ in count() if self._content.rereadable else range(_LOOK_AHEAD_STRETCHES):
            if (tally := _core.csv.tally_next_part(source)) is None:
                return
            yield tally

    @cached_property
    def _first_stretch(self) -> tuple[bytes, _core.csv.Sample]:
        text, is_whole = self.layout.rows, True
        if text is None:
            text, is_whole = self._content.head(self.layout.offset, _STRETCH_BYTES)
        text += b"\n" * is_whole
        return text, _core.csv.Sample(text, self.layout.separator, _STRETCH_ROWS)

    def _line_of(self, word: str, position: int) -> int:
        """The first line with this word in this column, or 0 if it is beyond the first stretch."""
        text, sample = self._first_stretch
        if word not in (values := sample.column(position)):
            return 0
        return self.layout.first_line - 1 + line_at(text, sample.span(values.index(word))[0])


def _stretches_needed(numbers: int, words: int) -> float:
    """How far to look. A few words may be strays above numbers, or levels in sorted rows."""
    if numbers:
        return 1 if words else 0
    if not words:
        return math.inf
    if words == 1:
        return _LOOK_AHEAD_STRETCHES
    return 1 if words < _MANY_WORDS else 0
