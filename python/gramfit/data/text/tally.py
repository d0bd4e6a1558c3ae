"""Judging a column by some of its values: its kind, and its decimal mark."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...plan import Kind
from ..base import TextOptions
from . import dates
from .options import markers

# Amounts such as $5, 12%, (300), 3.5 kg and <0.5 are numbers that need cleaning, not levels.
_DRESSED_NUMBER = re.compile(
    r"[-+(]?(?:[A-Z]{0,2}[$€£¥₹]|USD |EUR |GBP |CHF )\s?[-+(]?\d[\d.,' ]*+\)?"
    r"|[-+]?[.,]?\d[\d.,'\s]*+(?:[%$€£¥₹-]|USD|EUR|GBP|CHF|kr|zł)"
    r"|\(\d[\d.,]*+\)|['<>~]\s?-?\d[\d.,]*+|=\"?-?\d[\d.,]*+\"?"
    r"|[-+]?\d++[.,]\d++(?:\s?[^\W\d]{1,4}|[Dd][-+]\d+)"
)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]++[!?]|#+")


class Tally(NamedTuple):
    """What some of a column's values are. Empty ones are left out."""

    words: dict[str, int]
    """Each value that is no number under either decimal mark, with its count."""
    numbers: int
    distinct_numbers: int
    points: int
    """Numbers only if the mark is a point, such as 1.5 and 1,234,567."""
    commas: int
    points_in_doubt: int
    """Numbers that differ between the marks, such as 1.234."""
    commas_in_doubt: int

    def merged(self, other: Tally) -> Tally:
        words = Counter(self.words) + Counter(other.words)
        numbers = self.numbers + other.numbers
        return Tally(words, numbers, *map(max, self[2:], other[2:]))

    def without_markers(self, options: TextOptions) -> Tally:
        if not self.words:
            return self
        missing = {marker.lower() for marker in markers(options)}
        words = {word: count for word, count in self.words.items() if word.lower() not in missing}
        return self._replace(words=words)


def kind_of(tally: Tally, options: TextOptions, values: Iterable[str]) -> Kind | None:
    """None if every value is missing. Numbers or dates with some stray words are still that, so
    that the word is reported and does not turn the column into a factor.

    Some `values` as written show whether numbers such as 20240131 follow `date_format`.
    """
    words = tally.without_markers(options).words
    if tally.numbers and dates.are_in_given_format(values, options):
        return "date"
    if not words:
        return "number" if tally.numbers else None
    spellings = {word.lower() for word in words}
    if not tally.numbers and (spellings <= {"true", "false"} or spellings == {"t", "f"}):
        return "boolean"
    if 2 * dates.count(list(words), options) >= len(words) + tally.distinct_numbers:
        return "date"
    amounts = {word: count for word, count in words.items() if _DRESSED_NUMBER.fullmatch(word)}
    strays = [
        count
        for word, count in words.items()
        if word not in amounts and not _SPREADSHEET_ERROR.fullmatch(word)
    ]
    is_numeric = tally.distinct_numbers + len(amounts) >= len(strays) or tally.numbers + sum(
        amounts.values()
    ) > sum(strays)
    return "number" if is_numeric else "text"


class NumberFormat(NamedTuple):
    """The arguments of `ColumnFormat.set_numbers`."""

    decimals: str
    thousands: str
    is_settled: bool

    def leaves_doubt(self, tally: Tally) -> bool:
        in_doubt = tally.commas_in_doubt + (tally.points_in_doubt if "," in self.decimals else 0)
        return in_doubt > 0 and not self.is_settled


def number_format(
    tally: Tally, options: TextOptions, separator: str, marks_elsewhere: Callable[[], str]
) -> NumberFormat:
    """A column's own values decide, then the file's other columns, then its separator."""
    thousands = options.thousands or ""
    if options.decimal is not None:
        return NumberFormat(options.decimal, thousands, True)
    if tally.points or tally.commas:
        return NumberFormat("." if tally.points >= tally.commas else ",", thousands, True)
    marks = marks_elsewhere()
    # Between commas, "1,2" in another column is as likely to be a list.
    if marks == "." or (marks == "," and separator != ","):
        return NumberFormat(marks, thousands, True)
    return NumberFormat(".," if marks or separator == ";" else ".", thousands, False)
