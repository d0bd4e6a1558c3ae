"""Frames, dicts and lone columns as tables and series. Their libraries are never imported here."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np

from ...errors import DataError
from ..shuffles import in_fixed_order
from .arrow import ArrowSeries, ArrowTables
from .frame import Frame
from .series import ArraySeries, CodedSeries, Series
from .values import Masked, Values, from_objects


def is_instance(value: object, library: str, *class_names: str) -> bool:
    """Like `isinstance`. Nothing can belong to a library that has not been imported."""
    module = sys.modules.get(library)
    if module is not None:
        for name in class_names:
            if isinstance(value, getattr(module, name, ())):
                return True
    return False


def require_version(value: object, method: str, what: str, library: str, oldest: str) -> None:
    """Raises if `value` lacks a method that came with the `oldest` version of its library."""
    if not hasattr(type(value), method):
        raise ImportError(
            f"{what} can be read from {library} {oldest} on, but this is "
            f'{sys.modules[library].__version__}. Upgrade with: pip install "{library}>={oldest}"'
        )


def as_table(data: Any) -> Frame | None:
    """The table, if `data` lies whole in memory."""
    if isinstance(data, dict | Mapping):
        return table_of_mapping(data)
    if isinstance(data, np.ndarray) and data.dtype.names and data.ndim == 1:
        names = data.dtype.names
        return Frame(names, lambda position: ArraySeries(data[names[position]]), len(data))
    if is_instance(data, "pandas", "DataFrame"):
        return _table_of_pandas(data)
    if is_instance(data, "polars", "DataFrame"):
        return Frame(data.columns, lambda at: _series_of_polars(data.to_series(at)), data.height)
    if is_instance(data, "pyarrow", "Table", "RecordBatch"):
        return ArrowTables(data).read()
    return data if isinstance(data, Frame) else None


def table_of_mapping(columns: Mapping[Any, Any], rows: int | None = None) -> Frame:
    """Scalars are repeated. `rows` is the length that the columns must have, if it is known."""
    names, values = list(map(str, columns)), list(columns.values())
    for name, column in zip(names, values, strict=True):
        if not _is_scalar(column):
            if rows is not None and len(column) != rows:
                raise unequal_lengths(name, len(column), rows)
            rows = len(column)
    length = 1 if rows is None else rows

    def make_series(position: int) -> Series:
        column = values[position]
        if not _is_scalar(column):
            return as_series(column)
        one = np.array([column])
        return ArraySeries(one if length == 1 else np.broadcast_to(one, length))

    return Frame(names, make_series, length)


def unequal_lengths(name: str, length: int, others: int) -> DataError:
    return DataError(
        f"Columns must be equally long, but {name!r} has {length:,} rows "
        f"and others have {others:,}."
    )


def _is_scalar(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 0
    return isinstance(value, float | int | str | bytes) or not isinstance(value, Sized)


def as_series(column: Any) -> Series:
    if isinstance(column, np.ndarray):
        return ArraySeries(column)
    if is_instance(column, "pandas", "Series", "Index"):
        return _series_of_pandas(column.array)
    if is_instance(column, "pandas.api.extensions", "ExtensionArray"):
        return _series_of_pandas(column)
    if is_instance(column, "polars", "Series"):
        return _series_of_polars(column)
    if is_instance(column, "pyarrow", "Array"):
        column = sys.modules["pyarrow"].chunked_array([column])
    if is_instance(column, "pyarrow", "ChunkedArray"):
        return ArrowSeries.of(column)
    if hasattr(type(column), "to_delayed"):
        return as_series(in_fixed_order(column).compute())
    return ArraySeries(as_array(column))


def as_array(values: Any) -> Any:
    """Like `numpy.asarray`, but numbers and NaN among text are not turned into text."""
    if hasattr(values, "toarray"):
        raise DataError("A sparse matrix cannot be read in place. Pass its toarray().")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise DataError(f"The rows of an array must be equally long: {error}") from error
    return np.array(values, object) if array.dtype.kind in "US" else array


def _series_of_polars(column: Any) -> Series:
    try:
        return _PolarsSeries(column) if column.dtype.is_object() else ArrowSeries.of(column)
    except (AttributeError, DataError):
        require_polars(f"Column {column.name!r}")
        raise


def require_polars(what: str) -> None:
    """Earlier versions cannot stream a query, and most cannot export categories."""
    require_version(sys.modules["polars"].LazyFrame(), "collect_batches", what, "polars", "1.34")


def _table_of_pandas(frame: Any) -> Frame:
    labels = frame.columns.tolist()
    names = list(map(str, labels))
    index_names = [
        name for name in frame.index.names if name is not None and str(name) not in names
    ]
    is_plain = frame.columns.is_unique and frame.columns.nlevels == 1

    def make_series(position: int) -> Series:
        if position >= len(labels):
            return as_series(frame.index.get_level_values(index_names[position - len(labels)]))
        column = frame[labels[position]] if is_plain else frame.iloc[:, position]
        if isinstance(column.dtype, np.dtype):
            return ArraySeries(column.values)
        return _series_of_pandas(column.array)

    table = Frame([*names, *map(str, index_names)], make_series, len(frame))
    table.index_names = table.names[len(names) :]
    return table


def _series_of_pandas(array: Any) -> Series:
    pandas = sys.modules["pandas"]
    if isinstance(array, pandas.Categorical) and array.categories.dtype != bool:
        return CodedSeries(array.codes, as_series(array.categories))
    if isinstance(array, pandas.arrays.ArrowExtensionArray):
        return ArrowSeries.of(array.__arrow_array__())
    if isinstance(array, pandas.arrays.NumpyExtensionArray):
        return ArraySeries(np.asarray(array))
    return _PandasSeries(array)


class _PandasSeries(Series):
    """Nullable numbers, times and other types of pandas' own, converted a stretch at a time."""

    def __init__(self, array: Any) -> None:
        self.rows = len(array)
        self.is_utc = getattr(array, "tz", None) is not None
        self._array = array

    def read(self, start: int, stop: int) -> Values:
        part = self._array[start:stop]
        if (dtype := getattr(part.dtype, "numpy_dtype", None)) is not None:
            values, missing = part.to_numpy(dtype, na_value=dtype.type(0)), part.isna()
            return Masked(values, missing) if missing.any() else values
        if is_instance(part, "pandas.arrays", "PeriodArray"):
            part = part.to_timestamp()
        return ArraySeries(np.asarray(part.tz_convert(None) if self.is_utc else part)).read(
            0, stop - start
        )

    def stored_type(self) -> Any:
        if not self.is_utc:
            return super().stored_type()
        import pyarrow as pa

        return pa.timestamp(self._array.unit, self._array.tz)


class _PolarsSeries(Series):
    """Python objects, which polars cannot export."""

    def __init__(self, column: Any) -> None:
        self.rows = len(column)
        self._column = column

    def read(self, start: int, stop: int) -> Values:
        return from_objects(self._column[start:stop].to_list())
