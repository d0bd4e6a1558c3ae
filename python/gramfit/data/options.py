"""The user's options for text, whether it lies in a file or in a frame's column."""

from __future__ import annotations

import codecs
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

from .. import _core
from ..errors import DataError, error_in

# A space stands for any run of spaces and tabs.
_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "\\s+": " ", "space": " "}


PASSING = ("skip_footer", "n_rows", "sheet", "storage_options")
"""Options that no model keeps, since they describe one file or hold keys."""


@dataclass(frozen=True)
class TextOptions:
    """The user's word on a text file's layout. None leaves the matter to the file."""

    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    na_values: Sequence[str] | None = None
    date_format: str | None = None
    encoding: str | None = None
    skip_footer: int | None = None
    n_rows: int | None = None
    sheet: str | int | None = None
    storage_options: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.na_values is not None:
            object.__setattr__(self, "na_values", _as_markers(self.na_values))

    @property
    def lasting(self) -> TextOptions:
        """What a model keeps."""
        is_plain = all(getattr(self, name) is None for name in PASSING)
        return self if is_plain else replace(self, **dict.fromkeys(PASSING))

    @property
    def native(self) -> _core.csv.Options:
        """The options for the core. Raises DataError if one is not valid."""
        return _converted(checked(self).lasting, self.n_rows)

    @property
    def missing_numbers(self) -> Sequence[float]:
        """Those among `na_values`."""
        return self.native.missing_numbers if self.na_values else ()


def n_rows_refusal(place: str = "") -> DataError:
    return error_in(
        place, "n_rows applies only to text files and workbooks. Choose rows with where=."
    )


def _as_markers(given: object) -> tuple[str, ...]:
    """One text or number, or several. A mapping is refused: the markers hold for every column."""
    values = [given]
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping):
        values = list(given)
    if not all(isinstance(value, str | Real) and not isinstance(value, bool) for value in values):
        raise DataError(f"na_values must be a list of texts or numbers, not {given!r:.80}.")
    return tuple(str(value).strip() for value in values)


NO_OPTIONS = TextOptions()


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


@lru_cache(maxsize=8)
def _converted(options: TextOptions, n_rows: int | None) -> _core.csv.Options:
    return _core.csv.Options(
        options.sep,
        options.decimal,
        options.thousands or "",
        options.header,
        None if options.skip_rows is None else min(int(options.skip_rows), sys.maxsize),
        options.date_format,
        options.na_values,
        n_rows,
    )
