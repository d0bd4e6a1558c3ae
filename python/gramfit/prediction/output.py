"""Streaming rows to a CSV or Parquet file."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..data.base import Data
from ..data.files.overwriting import protect_inputs, refuse_to_overwrite
from ..data.files.writing import atomic_write
from ..errors import DataError
from ..execution import Batch, Levels
from ..extras import require
from ..plan import Floats
from ..table.markup import csv_header, csv_lines

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": _ZSTD}
_OTHER_FORMATS = {".arrow", ".feather", ".ipc", ".json", ".jsonl", ".npy", ".xls", ".xlsx", ".zip"}
_ROWS_PER_GROUP, _VALUES_PER_GROUP = 1 << 18, 1 << 23


@contextmanager
def row_writer(
    target: str | os.PathLike[str] | BinaryIO, names: Sequence[str], keep: Sequence[str], data: Data
) -> Iterator[Callable[[Batch], None]]:
    """Gives a function that writes rows as they come. A file appears only if all went well.

    `target` is a path, "-" for standard output, or a binary file. It gets Parquet if its name ends
    in .parquet or .pq, and otherwise CSV. The columns are `keep`, which are columns of `data` read
    in the role "verbatim", and then `names`, which are numbers. No file of `data` is overwritten.
    """
    columns = [*keep, *names]
    for name in keep:
        if columns.count(name) > 1:
            raise DataError(f"The output would have two columns named {name!r}. Keep only one.")
    target = sys.stdout.buffer if target == "-" else target
    path = Path(
        target if isinstance(target, str | os.PathLike) else str(getattr(target, "name", ""))
    )
    suffix = path.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise DataError(f"Rows cannot be written as {suffix}. Name a .csv or .parquet file.")
    protect_inputs(target, data, names[0])
    schema = _schema(names, keep, data) if suffix in (".parquet", ".pq") else None
    with ExitStack() as stack:
        file: Any = target
        if isinstance(target, str | os.PathLike):
            file = stack.enter_context(atomic_write(target))
            if compressor := _COMPRESSORS.get(suffix):
                file = stack.enter_context(importlib.import_module(compressor).open(file, "wb"))
        output: _Csv | _Parquet
        if schema is None:
            output = _Csv(file, columns, "\t" if ".tsv" in path.name.lower() else ",")
        else:
            output = _Parquet(file, schema)
            stack.enter_context(output.writer)

        def write(batch: Batch) -> None:
            values = batch.values
            output.write([*batch.kept, *(values.T if values.ndim > 1 else [values])])

        yield write
        output.flush()
        if isinstance(target, str | os.PathLike):
            # A generator of paths has named them only now.
            refuse_to_overwrite(target, data.paths())


def _schema(names: Sequence[str], keep: Sequence[str], data: Data) -> Any:
    arrow = require("pyarrow", "Writing Parquet")
    kept = [(name, data.stored_type(name) or arrow.string()) for name in keep]
    return arrow.schema(kept + [(name, arrow.float64()) for name in names])


class _Csv:
    def __init__(self, file: BinaryIO, names: Sequence[str], separator: str) -> None:
        self._file = file
        self._separator = separator
        # Held back, so that a pass which fails at once prints nothing.
        self._header = csv_header(names, separator)

    def write(self, columns: Sequence[Floats | Levels]) -> None:
        self._file.write(self._header + csv_lines(columns, self._separator))
        self._header = b""

    def flush(self) -> None:
        self._file.write(self._header)
        self._file.flush()


class _Parquet:
    def __init__(self, file: BinaryIO, schema: Any) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        # A dictionary of predictions, which hardly ever repeat, would only cost time.
        keys = [field.name for field in schema if field.type != pa.float64()]
        self.writer = pq.ParquetWriter(file, schema, use_dictionary=keys)
        self._schema = schema
        self._waiting: list[Any] = []
        self._rows_waiting = 0

    def write(self, columns: Sequence[Floats | Levels]) -> None:
        import pyarrow as pa

        arrays = []
        for column, field in zip(columns, self._schema, strict=True):
            if isinstance(column, tuple):
                codes, labels = column
                arrays.append(_restore(labels, field).take(pa.array(codes, mask=codes < 0)))
            else:
                arrays.append(pa.array(column.copy(), mask=np.isnan(column)))
        self._waiting.append(pa.RecordBatch.from_arrays(arrays, schema=self._schema))
        self._rows_waiting += len(arrays[0])
        if self._rows_waiting >= min(_ROWS_PER_GROUP, _VALUES_PER_GROUP // len(arrays)):
            self.flush()

    def flush(self) -> None:
        import pyarrow as pa

        if self._waiting:
            self.writer.write_table(pa.Table.from_batches(self._waiting))
        self._waiting, self._rows_waiting = [], 0


def _restore(labels: list[str], field: Any) -> Any:
    """The values that a source spelt as `labels`."""
    import pyarrow as pa

    try:
        if pa.types.is_duration(field.type):
            return pa.array([int(label.split()[0]) for label in labels], field.type)
        if pa.types.is_time(field.type):
            moments = pa.array([f"1970-01-01T{label}" for label in labels], pa.string())
            return moments.cast(pa.timestamp("ns")).cast(field.type)
        return pa.array(labels, pa.string()).cast(field.type)
    except ValueError as error:
        raise DataError(
            f"Column {field.name!r} starts as {field.type}, but a later value does not fit that "
            f"type ({error}). Write CSV, or give the column one type in every input."
        ) from error
