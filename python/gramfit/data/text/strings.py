"""Values that a frame or a folder's name holds as text, read as they would be in a file."""

from __future__ import annotations

from collections.abc import Sequence

from ... import _core
from ...plan import Floats, Kind
from ..base import TextOptions
from .dates import date_format
from .options import checked, missing_format
from .tally import Tally, kind_of, number_format


def written_kind(texts: Sequence[str], options: TextOptions) -> Kind | None:
    """The kind of a file's column of these values. None if all are missing."""
    return kind_of(Tally(*_core.csv.tally(texts)), checked(options), texts)


def parse(
    texts: Sequence[str], kind: Kind, options: TextOptions, sample: Sequence[str]
) -> tuple[Floats, dict[int, str]]:
    """The values, NaN where missing, and by position why a text has none: "is not a number."

    `sample`, from the column's start, settles the decimal mark and the order of day and month.
    Where it does not, the texts themselves may.
    """
    options = checked(options)
    column = _core.csv.ColumnFormat("", 0, kind, "number")
    if kind == "date":
        column.set_dates(*date_format([sample, texts], options))
    elif kind == "number":
        for values in (sample, texts):
            numbers = number_format(Tally(*_core.csv.tally(values)), options, ",", str)
            if numbers.is_settled:
                break
        column.set_numbers(*numbers)
    return _core.csv.parse(texts, column, missing_format(options))
