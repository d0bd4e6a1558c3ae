"""Finding the header and the first row among the lines at the top of a file.

It works on shapes, which have a letter for each field of a row: n for a numeral, w for a word,
m for the marker of a missing value and - for nothing. A wrong guess of the header shows as a name
that is not found. A row that could be data is never skipped for want of a header.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ... import _core
from ..base import TextOptions
from .options import BLANKS, markers

_YEARS = range(1800, 2200)
# A few rows of the table outweigh many lines of prose above it.
_WEIGHT_OF_NUMERALS = 16


class SeparatorScore(NamedTuple):
    """How well a separator explains a text, the most important sign first."""

    is_wide: bool
    has_numerals: bool
    fits_top: bool
    """The header fits the rows, or there is none and no line is passed over."""
    share_of_rows_that_fit: float
    has_no_words: bool
    is_not_blanks: bool
    share_of_numerals: float
    width: int


@dataclass
class SplitLines:
    """The top of a file, split at one separator. Rows are numbered as in `sample`."""

    text: bytes
    separator: str
    most_rows: int
    options: TextOptions

    def __post_init__(self) -> None:
        self.sample = _core.csv.Sample(self.text, self.separator, self.most_rows)
        self.is_full = len(self.sample) == self.most_rows
        self.shapes = self.sample.shapes(markers(self.options))
        self.rows = [row for row, shape in enumerate(self.shapes) if shape]
        later = Counter(self.shapes[row] for row in self.rows[len(self.rows) // 2 :])
        self.typical = max(
            later,
            key=lambda shape: (
                later[shape] * _filled(shape) * (_WEIGHT_OF_NUMERALS if "n" in shape else 1)
            ),
            default="",
        )
        self._used = len(self.typical.rstrip("-"))

    def fits(self, shape: str) -> bool:
        """Whether a row has as many fields as is typical, give or take empty ones at the end."""
        return len(shape) >= self._used and len(shape.rstrip("-")) <= len(self.typical)

    def line(self, row: int) -> bytes:
        return self.text[slice(*self.sample.span(row))]

    @cached_property
    def header(self) -> int | None:
        if self.options.header is False or not self.rows:
            return None
        if self.options.skip_rows is None:
            candidates = self._candidates()
        else:
            candidates = [row for row in self.rows[:1] if self._has_names(row)]
        if len(candidates) > 1:
            candidates = [max(candidates, key=self._likeness_to_header)]
        if candidates and not self._is_title(candidates[0]):
            return candidates[0]
        first = self._first_table_row()
        return first if self.options.header or self._is_numbered_header(first) else None

    @cached_property
    def first_row(self) -> int:
        if self.header is not None:
            return self.header + 1
        return self._first_table_row() if self.rows else 0

    @cached_property
    def has_row_names(self) -> bool:
        """R's `write.table` gives its column of row names no field in the header."""
        body = [row for row in self.rows if row >= self.first_row]
        if self.header is None or not body or self.typical.endswith("-"):
            return False
        width = len(self.shapes[self.header]) + 1
        if any(len(self.shapes[row]) != width for row in body[:2]):
            return False
        # Otherwise an unquoted decimal comma, or a name left out, would shift every column.
        labels = list(map(self.sample.column(0).__getitem__, body))
        is_quoted = all(self.line(row).startswith(b'"') for row in body)
        counts_rows = labels in [list(map(str, range(i, i + len(body)))) for i in (0, 1)]
        if len(set(labels)) < len(labels) or (self.separator == "," and not is_quoted):
            return False
        return is_quoted or counts_rows or self.typical.startswith("w")

    def score(self) -> SeparatorScore:
        body = Counter(self.shapes[row] for row in self.rows if row >= self.first_row)
        width = len(self.typical if self.header is None else self.shapes[self.header])
        fitting = sum(count for shape, count in body.items() if self.fits(shape))
        if self.header is None:
            fits_top = self.rows[:1] == [self.first_row]
        else:
            fits_top = self.fits(self.shapes[self.header]) or self.has_row_names
        return SeparatorScore(
            width > 1,
            "n" in self.typical,
            fits_top,
            fitting / max(body.total(), 1),
            "w" not in self.typical,
            self.separator != BLANKS,
            self.typical.count("n") / max(len(self.typical), 1),
            width,
        )

    def _candidates(self) -> list[int]:
        """The rows above the first typical one that could hold names."""
        found = []
        for row in self.rows:
            if self._has_names(row):
                found.append(row)
            if self.shapes[row] == self.typical:
                break
        return found

    def _has_names(self, row: int) -> bool:
        shape = self.shapes[row]
        if "n" not in shape:
            return "w" in shape
        return ("w", "n") in zip(shape, self.typical, strict=False)

    def _likeness_to_header(self, row: int) -> tuple[bool | int, ...]:
        shape = self.shapes[row]
        if shape == self.typical and "n" not in shape:
            # Among rows of words alone, the first of full width is the header.
            is_first = self._used > 1 and all(_filled(above) < 2 for above in self.shapes[:row])
            return (2 * is_first,)
        fits = 2 if self.fits(shape) else self.fits(f"w{shape}")
        is_set_apart = self.shapes[row + 1 : row + 2] == [""]
        is_prose = f"{self.separator} ".encode() in self.line(row)
        # Any title is a row of words between spaces, so there the last such row is the header.
        lateness = row if self.separator == BLANKS else -row
        words = _filled(shape[1 - len(self.typical) :])
        return fits, "n" not in shape, words, not is_set_apart, not is_prose, lateness

    def _is_title(self, row: int) -> bool:
        shape = self.shapes[row]
        is_lone = shape.rstrip("-") == "w" and self._used > 1
        return is_lone and self.options.skip_rows is None

    def _first_table_row(self) -> int:
        for row in self.rows:
            if not (self._is_title(row) and len(self.shapes[row]) < self._used):
                return row
        return self.rows[0]

    def _is_numbered_header(self, row: int) -> bool:
        """Whether a row counts 0, 1, 2 or the years, above columns of fractions."""
        shape = self.shapes[row]
        if "nn" not in shape:
            return False
        names = self.sample.row(row)
        positions = [position for position, letter in enumerate(shape) if letter == "n"]
        first = names[positions[0]]
        if first != "0" and first not in map(str, _YEARS):
            return False
        if any(names[at] != str(int(first) + i) for i, at in enumerate(positions)):
            return False
        return shape.startswith(("-", "w")) or all(
            self.sample.tally(position, row + 1, self.most_rows).has_decimal_marks
            for position in positions
        )


def _filled(shape: str) -> int:
    return len(shape) - shape.count("-")
