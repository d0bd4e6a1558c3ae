"""Checking the user's options, and what they say is missing."""

from __future__ import annotations

import codecs
import re
from dataclasses import replace
from functools import lru_cache
from numbers import Integral

from ... import _core
from ...errors import DataError
from ..base import TextOptions

BLANKS = " "
"""As a separator, any run of spaces and tabs."""

_MARKERS = ("NA", "N/A", "NaN", "-NaN", "null", "None", "#N/A", "\\N", "?", ".")
_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "\\s+": BLANKS, "space": BLANKS}


def checked(options: TextOptions) -> TextOptions:
    """The options in one spelling, or a DataError that says what each may be."""
    if all(value is None for value in vars(options).values()):
        return options
    sep = _SEPARATOR_NAMES.get(options.sep or "", options.sep)
    if sep is not None and not re.fullmatch(r'(?![A-Za-z\d"\r\n])[\x01-\x7f]', str(sep)):
        raise _refusal("sep", "one character, such as ';' or '\\t', or ' ' for spaces", sep)
    if options.decimal not in (None, ".", ","):
        raise _refusal("decimal", "'.' or ','", options.decimal)
    thousands = options.thousands
    if thousands is not None and not re.fullmatch(r"[^\d\w+-]|_", str(thousands)):
        raise _refusal("thousands", "one character, such as ','", thousands)
    if thousands is not None and thousands == options.decimal:
        raise DataError(f"decimal and thousands cannot both be {thousands!r}.")
    if options.header is not None and not isinstance(options.header, bool):
        raise _refusal("header", "True or False", options.header)
    skip_rows = options.skip_rows
    if skip_rows is not None and not (isinstance(skip_rows, Integral) and skip_rows >= 0):
        raise _refusal("skip_rows", "a count of lines", skip_rows)
    if options.date_format is not None and not re.fullmatch(
        r"[^%]*(%[YymdjbBaAHIMSfpz%][^%]*)+", str(options.date_format)
    ):
        allowed = "a pattern of %Y %y %m %d %j %b %B %a %A %H %I %M %S %f %p and %z"
        raise _refusal("date_format", allowed, options.date_format)
    return replace(
        options,
        sep=sep,
        decimal=options.decimal or {",": ".", ".": ","}.get(thousands or ""),
        encoding=_encoding(options.encoding),
    )


def _encoding(name: str | None) -> str | None:
    """None for UTF-8, which needs no conversion."""
    if name is None:
        return None
    try:
        "".encode(name)
    except (LookupError, TypeError, ValueError):
        raise _refusal("encoding", "the name of one, such as 'cp1252'", name) from None
    return None if codecs.lookup(name).name in ("utf-8", "utf-8-sig") else name


def _refusal(option: str, allowed: str, given: object) -> DataError:
    return DataError(f"{option} must be {allowed}, not {given!r}.")


def markers(options: TextOptions) -> tuple[str, ...]:
    """What marks a missing value outside text columns, in any letter case."""
    return _MARKERS if options.na_values is None else tuple(options.na_values)


@lru_cache(maxsize=8)
def missing_format(options: TextOptions) -> _core.csv.MissingFormat:
    if options.na_values is None:
        return _core.csv.MissingFormat(_MARKERS, ["NA"], True)
    return _core.csv.MissingFormat(options.na_values, options.na_values, False)
