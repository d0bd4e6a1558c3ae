"""Turning whatever the user has into `Data`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from ..errors import DataError
from .arrays import Arrays
from .base import Data
from .chain import Chain, Stream, in_sequence
from .cursor import batches, is_cursor
from .frames.arrow import ArrowTables
from .frames.frame import Frame
from .frames.libraries import as_table, is_instance, table_of_mapping
from .options import NO_OPTIONS, TextOptions, n_rows_refusal
from .remote.url import Url, located
from .reopened import Reopened
from .repeats.recording import call_unrecorded, unrecorded
from .sparse import SparseRows, is_sparse
from .wrappers import WithExtraColumns, widened


def is_table(data: object) -> bool:
    """Whether `data` has named columns or leads to some, unlike an array or a list of numbers."""
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    if isinstance(data, list | tuple):
        return len(data) > 0 and is_table(data[0])
    if isinstance(
        data, str | os.PathLike | Mapping | Data | Iterator | FunctionType | MethodType | partial
    ):
        return not is_sparse(data)  # SciPy's DOK matrix is a dict.
    if _is_column(data):
        return False
    return (
        any(hasattr(type(data), name) for name in ("__arrow_c_stream__", "read", "columns"))
        or is_cursor(data)
        or is_instance(data, "pyarrow.dataset", "Dataset", "Scanner")
        or is_instance(data, "pandas", "DataFrame")
    )


def _is_column(data: object) -> bool:
    return (
        is_instance(data, "pandas", "Series", "Index")
        or is_instance(data, "polars", "Series")
        or is_instance(data, "dask.dataframe", "Series")
        or is_instance(data, "pyarrow", "Array", "ChunkedArray")
    )


def _is_dask(data: object) -> bool:
    return hasattr(type(data), "to_delayed")


def open_arrays(X: Any, extra: Mapping[str, Any]) -> Data:
    """A matrix, whose columns are x0, x1, ..., and named columns beside it."""
    if is_sparse(X):
        return with_columns(SparseRows(X), extra)
    if type(X) is not np.ndarray and _is_dask(X):
        from .partitioned import Partitioned

        return Partitioned(X, extra)
    return Arrays(X, extra)


def open_data(data: Any, options: TextOptions = NO_OPTIONS) -> Data:
    """Paths, globs, folders, files, frames, dicts, streams, queries, or what gives them."""
    if isinstance(data, Data):
        return data
    if options.n_rows is not None and (is_sparse(data) or isinstance(data, np.ndarray)):
        raise n_rows_refusal()
    if is_sparse(data):
        return SparseRows(data)
    if (table := as_table(data)) is not None:
        return table.placed(options)
    if isinstance(data, np.ndarray):
        return Arrays(data, {})
    if _is_dask(data):
        from .partitioned import Partitioned

        return Partitioned(data, {}, options)
    if isinstance(data, str | os.PathLike):
        return _open_list([data], options)
    if isinstance(data, list | tuple) and is_table(data):
        return _open_list(data, options)
    if (query := _open_query(data, options)) is not None:
        return query
    if isinstance(data, FunctionType | MethodType | partial):
        return Reopened(lambda: open_data(call_unrecorded(data), options))
    if hasattr(data, "read") and not is_instance(data, "pandas.io.parsers", "TextFileReader"):
        from .files.file import open_file_object

        return open_file_object(data, options)
    is_iterable = isinstance(data, Iterable) and not isinstance(data, list | tuple | bytes)
    if is_iterable and not _is_column(data):
        return Stream(_open_each(data, options), from_user_code=True)
    found = "an empty list" if isinstance(data, list) and not data else f"a {type(data).__name__}"
    raise DataError(
        "The data must be a path, a binary file, a frame, a dict of columns or an iterable of "
        f"them, not {found}."
    )


def with_columns(data: Data, extra: Mapping[str, Any]) -> Data:
    """`data` and more columns, each with a value for every row. They hide any of the same name."""
    if not extra:
        return data
    if isinstance(data, Frame):
        return widened(data, extra)
    if data.is_lazy:
        from .partitioned import Partitioned

        if isinstance(data, Partitioned):
            return data.with_columns(extra)
    return WithExtraColumns(data, table_of_mapping(extra, data.rows))


def _open_query(data: Any, options: TextOptions) -> Data | None:
    from .query import ArrowDataset, DuckDBQuery, PolarsQuery, duckdb_result, parquet_batches

    if is_instance(data, "polars", "LazyFrame"):
        return PolarsQuery(data, options)
    if is_instance(data, "duckdb", "DuckDBPyRelation"):
        return DuckDBQuery(data, options)
    if is_instance(data, "pyarrow.dataset", "Dataset"):
        return ArrowDataset(data, options)
    if is_instance(data, "pyarrow.parquet", "ParquetFile"):
        return open_data(parquet_batches(data), options)
    if is_instance(data, "duckdb", "DuckDBPyConnection"):
        return Stream(in_sequence(duckdb_result(data), options))
    if is_instance(data, "pyarrow.dataset", "Scanner"):
        return Stream(in_sequence(ArrowTables(data.to_reader()), options))
    if is_cursor(data):
        return Stream(in_sequence(batches(data), options))
    if hasattr(data, "__arrow_c_stream__") and not _is_column(data):
        # A generator may be behind it, and fill the same arrays again for each batch.
        return Stream(in_sequence(ArrowTables(data).at_least(1), options), from_user_code=True)
    return None


def _open_each(items: Iterable[Any], options: TextOptions) -> Iterator[Data]:
    from .files.paths import refuse_versioned

    for number, item in enumerate(unrecorded(items)):
        piece = _open_piece(item, number, options)
        if number:
            refuse_versioned(piece.paths())
        yield piece


def _open_piece(item: Any, number: int, options: TextOptions) -> Data:
    if isinstance(item, np.ndarray) and item.dtype.names is None:
        table: Frame | None = Arrays(item, {}).table
    else:
        table = None if is_sparse(item) else as_table(item)
    return open_data(item, options) if table is None else table.placed(options, f"table {number}")


def _open_list(items: Iterable[Any], options: TextOptions) -> Data:
    from .files.file import File, open_file_object, open_path
    from .files.paths import expand, refuse_versioned, root_of

    pieces: list[Data] = []
    patterns: list[str] = []
    roots: list[str] = []
    for number, item in enumerate(items):
        if isinstance(item, str) and item == "-":
            pieces.append(open_file_object(sys.stdin.buffer, options, "standard input"))
        elif isinstance(item, str | os.PathLike):
            if isinstance(place := located(item, options.storage_options), Url):
                from .remote.file import open_url

                objects, root = open_url(place, options)
                pieces += objects
                roots.append(root)
            else:
                patterns.append(place)
                pieces += [open_path(path, options) for path in expand(place)]
        else:
            pieces.append(_open_piece(item, number, options))
    seen: dict[object, File] = {}
    for piece in pieces:
        if (
            isinstance(piece, File)
            and (first := seen.setdefault(piece.identity, piece)) is not piece
        ):
            again = "" if first.path == piece.path else f", the second time as {piece.path}"
            raise DataError(f"{first.path} is named twice{again}, so its rows would count twice.")
    if len(patterns) > 1:  # A shell may have expanded a glob.
        refuse_versioned(file.path for file in seen.values())
    if any("=" in file.path for file in seen.values()):
        from .files.hive import with_partitions

        pieces = with_partitions(pieces, os.path.commonpath(roots) if roots else root_of(patterns))
    return pieces[0] if len(pieces) == 1 else Chain(pieces)
