"""The forms that a stretch of one column takes between its source and the core."""

from __future__ import annotations

import datetime
import numbers
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...plan import Kind


class Levels(NamedTuple):
    """Text, as codes into labels that are all in use. A code of -1 is missing."""

    codes: NDArray[np.int32]
    labels: list[str]


class Encoded(NamedTuple):
    """As `Levels`, with labels that stay in the core and so cost no string each."""

    codes: NDArray[np.int32]
    labels: _core.labels.Labels

    def decoded(self) -> Levels:
        return Levels(self.codes, self.labels.strings())


class Masked(NamedTuple):
    """Numbers, booleans or times, some of them missing."""

    values: NDArray[Any]
    missing: NDArray[np.bool_]


Values: TypeAlias = NDArray[Any] | Masked | Levels


class UnusableType(Exception):
    """A column holds what cannot be modelled. The argument names the type."""


KIND_OF_DTYPE: dict[str, Kind] = {
    **dict.fromkeys("fium", "number"),
    "b": "boolean",
    "M": "date",
}
_POWER_OF_UNIT = {"seconds": 0, "milliseconds": -3, "microseconds": -6, "nanoseconds": -9}


def array_of(values: NDArray[Any] | Masked) -> NDArray[Any]:
    return values.values if isinstance(values, Masked) else values


def kind_of(values: Values) -> Kind:
    return "text" if isinstance(values, Levels) else KIND_OF_DTYPE[array_of(values).dtype.kind]


def has_lost_digits(values: Values) -> bool:
    """Whether floats are so large that they may stand for several whole numbers, such as keys."""
    if isinstance(values, Levels) or (array := array_of(values)).dtype != np.float64:
        return False
    return bool(((np.abs(array) >= 2**53) & np.isfinite(array)).any())


def with_gaps(values: NDArray[Any] | Masked) -> NDArray[Any]:
    """An array with NaN or NaT where a value is missing."""
    if not isinstance(values, Masked):
        return values
    dtype = values.values.dtype
    filled = values.values.astype(dtype if dtype.kind in "fMm" else np.float64)
    filled[values.missing] = "NaT" if dtype.kind in "Mm" else np.nan
    return filled


def for_core(values: Values | Encoded, *, copy: bool) -> Any:
    """The form that `_core.array_source` takes."""
    if isinstance(values, Encoded):
        return values
    if isinstance(values, Levels):
        return Levels(values.codes.copy(), values.labels) if copy else values
    if not isinstance(values, Masked):
        return values.copy() if copy else values
    array = values.values.copy() if copy else values.values
    return array, ~np.packbits(values.missing, bitorder="little")


def look_up(table: NDArray[Any], codes: NDArray[Any]) -> Masked:
    """`table[codes]`, missing where the code is -1."""
    return Masked(np.append(table, np.zeros(1, table.dtype))[codes], codes < 0)


def relabel(codes: NDArray[Any], labels: list[str | None]) -> Levels:
    """Levels without the labels that are unused, or None, which stands for missing."""
    return Levels(*_core.drop_unused_labels(codes, labels))


def spell(values: Values, *, utc: bool = False) -> Levels:
    """Each value as text from which it can be had back exactly."""
    if isinstance(values, Levels):
        return values
    array = array_of(values)
    present = array == array
    if isinstance(values, Masked):
        present &= ~values.missing
    distinct, positions = np.unique(array[present], return_inverse=True)
    codes = np.full(len(array), -1, np.int32)
    codes[present] = positions
    if array.dtype.kind == "M":
        labels = np.datetime_as_string(distinct, timezone="UTC" if utc else "naive").tolist()
    elif array.dtype.kind == "b":
        labels = ["true" if value else "false" for value in distinct]
    elif array.dtype == np.float64:
        labels = list(map(_core.number_label, distinct.tolist()))
    elif array.dtype.kind == "f":
        labels = [str(value).removesuffix(".0") for value in distinct]
    else:
        labels = list(map(str, distinct.tolist() if array.dtype.kind in "iu" else distinct))
    return Levels(codes, labels)


def in_seconds(durations: list[str]) -> list[str]:
    """Durations as `spell` gives them, in one unit, so that equal ones are one level."""
    from decimal import Decimal

    return [
        f"{Decimal(count).scaleb(_POWER_OF_UNIT[unit]).normalize():f} seconds"
        for count, unit in map(str.split, durations)
    ]


def from_objects(objects: list[Any]) -> Values:
    """Python's values in the form of their common type. A mixture becomes text."""
    try:
        distinct = [value for value in dict.fromkeys(objects) if not _is_missing(value)]
    except TypeError as error:
        raise UnusableType("lists or other containers") from error
    code_of = dict.fromkeys(objects, -1) | {value: code for code, value in enumerate(distinct)}
    codes = np.fromiter(map(code_of.__getitem__, objects), np.int32, len(objects))
    types = set(map(type, distinct))
    if types <= {str}:
        return Levels(codes, distinct if all(map(str.isascii, distinct)) else _as_texts(distinct))

    def all_are(*wanted: type) -> bool:
        return all(issubclass(found, wanted) for found in types)

    if all_are(bool, np.bool_):
        return look_up(np.array(distinct, bool), codes)
    if all_are(datetime.timedelta, np.timedelta64):
        return look_up(np.array(distinct, "m8[us]"), codes)
    if all_are(datetime.date, np.datetime64):
        return look_up(np.array(list(map(_to_datetime64, distinct))), codes)
    if all_are(int, np.integer) and max(map(abs, distinct)) < 2**63:
        return look_up(np.array(distinct, np.int64), codes)
    if all_are(numbers.Number) and not any(isinstance(value, complex) for value in distinct):
        return look_up(np.array(distinct, np.float64), codes)
    return Levels(codes, _as_texts(distinct))


def _is_missing(value: Any) -> bool:
    # pandas.NA has no truth value. NaN and NaT differ from themselves.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _to_datetime64(moment: Any) -> np.datetime64:
    if getattr(moment, "tzinfo", None) is not None:
        moment = moment.astimezone(datetime.UTC).replace(tzinfo=None)
    value: np.datetime64 = np.datetime64(moment)
    return value.astype("M8[D]") if np.datetime_data(value.dtype)[0] in "YM" else value


def _as_texts(values: list[Any]) -> list[str]:
    """Lone surrogates, which the core's UTF-8 cannot hold, are spelt out."""
    return [_to_text(value).encode(errors="backslashreplace").decode() for value in values]


def _to_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, float):
        return _core.number_label(value)
    if isinstance(value, tuple | complex):
        raise UnusableType(f"{type(value).__name__} values")
    return str(value)
