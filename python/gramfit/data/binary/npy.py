"""NumPy's .npy files, read a part at a time into buffers that are used again."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from ... import _core
from ...errors import DataError
from ...names import numbered
from ...plan import Input
from ..arrays import column_slices
from ..base import WHOLE, Share
from ..frames.frame import Frame
from ..frames.series import SAMPLE_ROWS, ArraySeries
from ..options import TextOptions
from ..query import Query

_MOST_BYTES = 1 << 24
_MOST_COLUMNS = 1 << 20


class NpyFile(Query):
    """A matrix in either order, a vector, or records with named fields."""

    rows: int
    size: int

    def __init__(
        self, source: Path | BinaryIO, options: TextOptions, name: str, share: Share = WHOLE
    ) -> None:
        super().__init__(options, name)
        self._source = source
        self._lock = threading.Lock()
        self._loans: list[tuple[NDArray[np.uint8], weakref.ref[Any]]] = []
        with self._file() as file:
            shape, by_column, self._dtype = _read_header(file, name)
            self._offset = file.tell()
            available = file.seek(0, os.SEEK_END) - self._offset
        self._length, self._width = shape[0], shape[1] if len(shape) == 2 else 1
        self._by_column = by_column and self._width > 1
        self._row_bytes = self._width * self._dtype.itemsize
        self._most_rows = max(1, _MOST_BYTES // self._row_bytes)
        self.size = self._length * self._row_bytes
        if available < self.size:
            raise DataError(
                f"{name} is cut short: its shape {shape} needs {self.size:,} bytes, "
                f"but it has {available:,}."
            )
        if available > self.size:
            raise DataError(
                f"{name} has {available - self.size:,} bytes after its array, whose rows would be "
                "left out. Save each array to a file of its own, and name them all."
            )
        self._range = share.of(self._length)
        self.rows = len(self._range)
        self._names = self._dtype.names or numbered("x", self._width)

    @contextmanager
    def _file(self) -> Iterator[Any]:
        if isinstance(self._source, Path):
            with open(self._source, "rb") as file:
                yield file
        else:
            with self._lock:
                yield self._source

    def _buffer(self, size: int) -> NDArray[np.uint8]:
        """Fresh memory costs more in page faults than reading a file into it does."""
        with self._lock:
            # Not a finalizer: Python would swallow a Ctrl-C that came while it ran.
            free = next((at for at, (_, loan) in enumerate(self._loans) if loan() is None), None)
            memory = None if free is None else self._loans.pop(free)[0]
            if memory is None or len(memory) < size:
                memory = np.empty(size, np.uint8)
            # Views of `lent` keep it alive, as they would not if its base were an array.
            lent = np.frombuffer(memory.data, np.uint8, size)
            self._loans.append((memory, weakref.ref(lent)))
        return lent

    def _read(self, positions: Sequence[int], start: int, stop: int) -> NDArray[Any]:
        """The rows as stored: all their columns, or if they lie by column then `positions`."""
        size = self._dtype.itemsize
        if self._by_column:
            offsets = [(position * self._length + start) * size for position in positions]
            run = (stop - start) * size
        else:
            offsets, run = [start * self._row_bytes], (stop - start) * self._row_bytes
        runs = self._buffer(len(offsets) * run).reshape(len(offsets), run)
        with self._file() as file:
            for offset, into in zip(offsets, runs, strict=True):
                file.seek(self._offset + offset)
                if file.readinto(into.data) != run:
                    raise DataError(f"{self.name} was cut short while it was being read.")
        values = runs.view(self._dtype)
        return values.T if self._by_column else values.reshape(stop - start, self._width)

    def _table(self, values: NDArray[Any], positions: Sequence[int]) -> Frame:
        def make_series(index: int) -> ArraySeries:
            if self._dtype.names:
                return ArraySeries(values[self._names[positions[index]]][:, 0])
            return ArraySeries(values[:, index if self._by_column else positions[index]])

        return Frame([self._names[position] for position in positions], make_series, len(values))

    @cached_property
    def schema(self) -> Frame:
        empty = np.empty((0, self._width), self._dtype)
        return self._table(empty, range(len(self._names))).placed(self.options, self.name)

    def scan(self, positions: Sequence[int]) -> Iterator[Frame]:
        step = min(SAMPLE_ROWS, self._most_rows)
        for start in self._range[::step]:
            values = self._read(positions, start, min(start + step, self._range.stop))
            yield self._table(values, positions)

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        positions = self.schema.positions([wanted.name for wanted in inputs])
        held = len(positions) if self._by_column else self._row_bytes // 8
        examples = self.find_examples(inputs) if self._dtype.kind in "USV" else {}

        def load(start: int, stop: int) -> _core.Source:
            if not inputs:
                return _core.array_source([])
            first = self._range.start + start
            values = self._read(positions, first, first + stop - start)
            in_values = range(len(inputs)) if self._by_column else positions
            arrays = column_slices(values, in_values, inputs)
            if arrays and not self.options.missing_numbers:
                return _core.array_source(arrays, (), self.name, first)
            table = self._table(values, positions).placed(self.options, self.name, first, examples)
            return table.load(list(map(table.series, range(len(inputs)))), inputs, 0, table.rows)

        # Parts half the usual size are more often still in the cache when they are summed.
        width = 2 * max(held, len(positions), 1)
        yield _core.deferred_source(load, self.rows, width, self.size, self._most_rows)


def _read_header(file: BinaryIO, name: str) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    try:
        major, _ = npy_format.read_magic(file)
        read = npy_format.read_array_header_1_0 if major == 1 else npy_format.read_array_header_2_0
        shape, by_column, dtype = read(file, max_header_size=1 << 20)
        if major == 3 and dtype.names:  # The same layout as version 2, but in UTF-8.
            dtype.names = tuple(field.encode("latin-1").decode() for field in dtype.names)
    except Exception as error:  # NumPy hands the header to Python's tokeniser and parser.
        raise DataError(f"{name} has a damaged .npy header: {str(error)[:200]}") from error
    if dtype.hasobject:
        raise DataError(f"{name} holds pickled objects, which are never loaded. Save numbers.")
    if len(shape) not in ((1,) if dtype.names else (1, 2)) or min(shape) < 0:
        raise DataError(
            f"{name} must hold a vector, a matrix or records, but its shape is {shape}."
        )
    if not 0 < (shape[1] if len(shape) == 2 else 1) <= _MOST_COLUMNS or not dtype.itemsize:
        raise DataError(
            f"{name} must have 1 to {_MOST_COLUMNS:,} columns, but its shape is {shape}."
        )
    return shape, by_column, dtype
