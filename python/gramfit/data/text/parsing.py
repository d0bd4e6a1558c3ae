"""Choosing a column's decimal mark, and reading the text of frames as that of files is read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ... import _core
from ...plan import Floats, Kind
from ..base import TextOptions
from .dates import date_format
from .options import checked, missing_format


class NumberFormat(NamedTuple):
    """The arguments of `ColumnFormat.set_numbers`."""

    decimals: str
    thousands: str
    is_settled: bool

    def leaves_doubt(self, tally: _core.csv.Tally) -> bool:
        in_doubt = tally.commas_in_doubt + (tally.points_in_doubt if "," in self.decimals else 0)
        return in_doubt > 0 and not self.is_settled


def number_format(
    tally: _core.csv.Tally, options: TextOptions, separator: str, marks_elsewhere: Callable[[], str]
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


def formats(
    texts: Sequence[str], kind: Kind, options: TextOptions, examples: Sequence[str]
) -> tuple[_core.csv.ColumnFormat, _core.csv.MissingFormat]:
    """`examples`, from the column's start, settle the decimal mark and the order of day and month.

    Where they do not, the texts themselves may.
    """
    options = checked(options)
    column = _core.csv.ColumnFormat("", 0, kind, "level")
    if kind == "date":
        column.set_dates(*date_format([examples, texts], options))
    elif kind == "number":
        for values in (examples, texts):
            numbers = number_format(_core.csv.Tally(values), options, ",", str)
            if numbers.is_settled:
                break
        column.set_numbers(*numbers)
    return column, missing_format(options)


def parse(
    texts: Sequence[str], kind: Kind, options: TextOptions, examples: Sequence[str]
) -> tuple[Floats, dict[int, str]]:
    """The values, NaN where missing, and by position why a text has none: "is not a number."."""
    return _core.csv.parse(texts, *formats(texts, kind, options, examples))
