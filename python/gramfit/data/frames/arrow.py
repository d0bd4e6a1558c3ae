"""Anything that offers Arrow's C stream interface. None of this needs pyarrow."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from .frame import VALUES_PER_PART, Frame
from .series import Series
from .values import Encoded, Levels, Masked, UnusableType, Values, array_of, spell

_TEXT_FORMATS = ("u", "U", "vu")
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}
_DTYPES: dict[str, np.dtype[Any]] = {
    arrow_format: np.dtype(dtype)
    for arrow_format, dtype in {
        **dict(
            zip(
                "bcsilCSILefg",
                ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"],
                strict=True,
            )
        ),
        **{f"ts{letter}": f"M8[{unit}]" for letter, unit in _UNITS.items()},
        **{f"t{kind}{letter}": f"m8[{unit}]" for kind in "Dt" for letter, unit in _UNITS.items()},
        "tdD": "M8[D]",
        "tdm": "M8[ms]",
    }.items()
}
_NARROW_TIMES = ("tdD", "tts", "ttm")
_PERIOD, _BYTE_BOOLEAN, _UUID = b"pandas.period", b"arrow.bool8", b"arrow.uuid"
_AS_DECIMALS = dict.fromkeys(("_pli128", "_plu128"), "d:38,0")  # polars' 128-bit integers
_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])


class ArrowSeries(Series):
    """With `keep_order`, the order of a dictionary is a declared order of levels."""

    def __init__(
        self, column: _core.arrow.Column, field: _core.arrow.Field, keep_order: bool = False
    ) -> None:
        self.rows = len(column)
        self._column = column
        self._field = field
        self._format, _, self._details = _AS_DECIMALS.get(field.format, field.format).partition(":")
        self._keep_order = keep_order or field.ordered
        self.is_categorical = field.is_dictionary and self._format != "b"
        self.is_utc = self._format.startswith("ts") and self._details != ""
        self._extension = field.metadata("ARROW:extension:name")
        self.holds_dates = self._format[:2] in ("ts", "td") or self._extension == _PERIOD
        self.holds_durations = self.is_categorical and self._format.startswith("tD")
        dtype = None if self._extension in (_PERIOD, _BYTE_BOOLEAN) else _DTYPES.get(self._format)
        if dtype is not None and dtype.kind in "fiu" and column.is_whole(dtype.itemsize):
            self.array = column.values(0, self.rows, dtype)

    @classmethod
    def of(cls, producer: object) -> ArrowSeries:
        stream = _core.arrow.Stream(producer, is_table=False)
        return cls(stream.read(sys.maxsize)[0], stream.root)

    def read(self, start: int, stop: int) -> Values:
        if self.array is not None:
            return self.array[start:stop]
        return self.spell(start, stop) if self.is_categorical else self._values(start, stop)

    def encode(self, start: int, stop: int) -> Encoded | None:
        if self._format not in _TEXT_FORMATS:
            return None
        return Encoded(*self._column.text(start, stop - start))

    def as_dictionary(self) -> _core.labels.Labels | None:
        return self._column.texts() if self._format in _TEXT_FORMATS else super().as_dictionary()

    def _values(self, start: int, stop: int) -> Values:
        count = stop - start
        if self._format in _TEXT_FORMATS:
            return Encoded(*self._column.text(start, count)).decoded()
        if self._format == "n":
            return Levels(np.full(count, -1, np.int32), [])
        if self._format == "d":
            values = self._column.decimals(start, count, *self._decimal[1:])
            if self._field.format == "_plu128":
                values = values % 2.0**128
        elif self._format == "tin":
            parts = self._column.values(start, count, _INTERVAL)
            # As in SQL, a month counts as 30 days.
            days = 30 * parts["months"].astype(np.int64) + parts["days"]
            values = (days * 86_400_000_000 + parts["nanoseconds"] // 1000).view("m8[us]")
        elif self._extension == _UUID:
            return self._uuids(start, count)
        elif self._format in _NARROW_TIMES:
            ticks = self._column.values(start, count, np.dtype(np.int32))
            values = ticks.astype(np.int64).view(_DTYPES[self._format])
        elif self._format in _DTYPES:
            values = self._column.values(start, count, _DTYPES[self._format])
        else:
            raise UnusableType("lists, structures or bytes")
        missing = self._column.missing(start, count)
        if self._extension == _BYTE_BOOLEAN:
            values = values != 0
        elif self._extension == _PERIOD:
            ordinals = values if missing is None else np.where(missing, 0, values)
            values = _period_starts(ordinals, self._field.metadata("ARROW:extension:metadata"))
        return values if missing is None else Masked(values, missing)

    def _uuids(self, start: int, count: int) -> Levels:
        from uuid import UUID

        keys, missing = (
            self._column.values(start, count, np.dtype("V16")),
            self._column.missing(start, count),
        )
        present = slice(None) if missing is None else ~missing
        codes = np.full(count, -1, np.int32)
        distinct, codes[present] = np.unique(keys[present], return_inverse=True)
        return Levels(codes, [str(UUID(bytes=key)) for key in distinct.tolist()])

    def spell(self, start: int, stop: int) -> Levels:
        if self._format == "d":
            return Levels(*self._column.decimal_text(start, stop - start, *self._decimal[1:]))
        values = self._values(start, stop)
        if self._format == "tdm" or self._format.startswith("tt"):
            assert not isinstance(values, Levels)
            array = array_of(values)
            array = (
                array.astype("M8[D]") if self._format == "tdm" else array + np.datetime64(0, "s")
            )
            codes, labels = spell(Masked(array, values[1]) if isinstance(values, Masked) else array)
            return Levels(codes, [label.removeprefix("1970-01-01T") for label in labels])
        return spell(values, utc=self.is_utc)

    @cached_property
    def _decimal(self) -> tuple[int, int, int]:
        """Precision, scale and bits."""
        precision, scale, bits, *_ = map(int, [*self._details.split(","), "128"])
        return precision, scale, bits

    def has_nanoseconds(self) -> bool:
        """Whether it holds timestamps, of which some are not whole microseconds."""
        if self._format != "tsn":
            return False
        ticks = self._column.values(0, self.rows, np.dtype(np.int64))
        missing = self._column.missing(0, self.rows)
        return bool((ticks % 1000).any(where=True if missing is None else ~missing))

    def level_orders(self) -> Iterator[list[str]]:
        if (packed := self._field.metadata("_PL_ENUM_VALUES2")) is not None:
            yield list(_unpack_polars_enum(packed))
        elif self._keep_order:
            for dictionary in self._column.dictionaries():
                codes, labels = ArrowSeries(dictionary, self._field).spell(0, len(dictionary))
                yield [labels[code] for code in codes.tolist() if code >= 0]

    def stored_type(self) -> Any:
        import pyarrow as pa

        if self._extension in (_PERIOD, _BYTE_BOOLEAN):
            return super().stored_type()
        unit = _UNITS.get(self._format[-1])
        if self._format == "d":
            precision, scale, _ = self._decimal
            return (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, scale)
        if self._format.startswith("ts"):
            return pa.timestamp(unit, self._details or None)
        if self._format.startswith("tt"):
            return (pa.time32 if self._format in _NARROW_TIMES else pa.time64)(unit)
        if self._format == "tdm":
            return pa.date32()
        return pa.from_numpy_dtype(_DTYPES[self._format]) if self._format in _DTYPES else None


def _period_starts(ordinals: NDArray[Any], details: bytes | None) -> NDArray[Any]:
    import json

    try:
        import pandas as pd
    except ModuleNotFoundError:
        raise UnusableType("pandas' periods, which need pandas to be installed") from None
    dtype = pd.PeriodDtype(json.loads(details or b"{}").get("freq"))
    return np.asarray(pd.arrays.PeriodArray(ordinals, dtype=dtype).to_timestamp())


def _unpack_polars_enum(packed: bytes) -> Iterator[str]:
    """Each level follows its length in bytes and a semicolon."""
    position = 0
    while position < len(packed):
        start = packed.index(b";", position) + 1
        position = start + int(packed[position : start - 1])
        yield packed[start:position].decode()


class ArrowTables:
    """A stream as tables: small batches are joined, and no values are copied."""

    def __init__(self, producer: object, *, keep_order: bool = False) -> None:
        self._stream = _core.arrow.Stream(producer, is_table=True)
        self._fields = self._stream.fields
        self._names = [field.name for field in self._fields]
        self._index_names: Sequence[str] = ()
        self._keep_order = keep_order
        if (described := self._stream.root.metadata("pandas")) is not None:
            import json

            self._keep_order = True
            index = json.loads(described).get("index_columns", ())
            self._index_names = [name for name in index if isinstance(name, str)]

    @classmethod
    def without_rows(cls, schema: Any) -> Frame:
        """The columns of a pyarrow schema."""
        import pyarrow as pa

        return cls(pa.RecordBatchReader.from_batches(schema, [])).read()

    def read(self, least_rows: int = sys.maxsize) -> Frame:
        columns = self._stream.read(least_rows)
        table = Frame(
            self._names,
            lambda position: ArrowSeries(
                columns[position], self._fields[position], self._keep_order
            ),
            len(columns[0]) if columns else 0,
        )
        table.index_names = self._index_names
        return table

    def __iter__(self) -> Iterator[Frame]:
        return self.at_least(max(1 << 13, VALUES_PER_PART // (len(self._names) + 2)))

    def at_least(self, rows: int) -> Iterator[Frame]:
        """Tables of so many rows or more, but for the last. A stream without rows gives one too."""
        yield self.read(rows)
        while (table := self.read(rows)).rows:
            yield table
