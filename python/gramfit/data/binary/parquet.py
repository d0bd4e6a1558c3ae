"""Parquet files. pyarrow decodes the columns in use, a batch at a time, on the pass's threads."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO, cast

from ... import _core
from ...errors import DataError
from ...extras import require
from ...names import find_name, positions_of
from ...plan import Input
from ..base import WHOLE, Share
from ..frames.arrow import ArrowTables
from ..frames.frame import Frame
from ..frames.series import SAMPLE_ROWS
from ..options import TextOptions
from ..remote.blocks import BlockReader
from .arrow_file import ArrowFile, blaming

_LEAST_ROWS = 1 << 12
_VALUES_PER_PART = 1 << 21
_MOST_LANES = 4
# Pages are then read one by one. Without a buffer, pyarrow takes a column's whole row group, which
# costs nothing only if that is in memory already.
_BUFFER_BYTES = 1 << 16
# In nanoseconds, the default, an INT96 time outside the years 1677 to 2262 wraps round.
_READING = {"pre_buffer": False, "coerce_int96_timestamp_unit": "us"}


class ParquetFile(ArrowFile):
    """`share` picks among the row groups."""

    rows: int

    def __init__(
        self, source: Path | BinaryIO, options: TextOptions, name: str, share: Share = WHOLE
    ) -> None:
        self._parquet = require("pyarrow.parquet", f"Reading the Parquet file {name}")
        self._remote = source if isinstance(source, BlockReader) else None
        self._prefetched: tuple[list[str], BlockReader | None] = [], None
        if self._remote is not None:
            source = cast("BinaryIO", self._remote.expecting([], is_whole=False))
        super().__init__(source, options, name)
        with blaming(name, "Parquet"):
            handle = self._open_file()
            file = self._parquet.ParquetFile(handle, **_READING)
            self._metadata, self._arrow_schema = file.metadata, file.schema_arrow
            self._names: list[str] = self._arrow_schema.names
            self._lengths = [
                self._metadata.row_group(group).num_rows for group in range(file.num_row_groups)
            ]
            self.size = handle.size()
        self._is_from_pandas = b"pandas" in (self._arrow_schema.metadata or ())
        self._groups = share.of(len(self._lengths))
        self._first_row = sum(self._lengths[: self._groups.start])
        self.rows = sum(self._lengths[group] for group in self._groups)

    def _batches(
        self,
        remote: BlockReader | None,
        names: Sequence[str],
        groups: Sequence[int],
        rows: int,
        coded: Sequence[str] = (),
    ) -> Iterator[Frame]:
        """Tables of exactly `rows` rows, but for the last. `coded` text stays in dictionaries."""
        import pyarrow as pa

        left = sum(self._lengths[group] for group in groups)
        is_in_memory = isinstance(self._source, pa.BufferReader) or (
            remote is not None and remote.has_whole_stretches
        )
        with blaming(self.name, "Parquet"):
            batches = self._parquet.ParquetFile(
                self._open_file() if remote is None else pa.PythonFile(remote.copy(), "r"),
                metadata=self._metadata,
                read_dictionary=coded,
                buffer_size=0 if is_in_memory else _BUFFER_BYTES,
                page_checksum_verification=True,
                **_READING,
            ).iter_batches(rows, groups, names, use_threads=False)
            while wanted := min(rows, left):
                # pyarrow cuts a batch where a dictionary changes.
                pieces, count = [], 0
                while count < wanted and (batch := next(batches, None)) is not None:
                    pieces.append(batch)
                    count += batch.num_rows
                if count != wanted:
                    raise DataError(f"{self.name} is damaged: its rows are not as its footer says.")
                left -= wanted
                joined = pa.Table.from_batches(pieces).replace_schema_metadata()
                yield ArrowTables(joined, keep_order=self._is_from_pandas).read()

    @cached_property
    def schema(self) -> Frame:
        with blaming(self.name, "Parquet"):
            return ArrowTables.without_rows(self._arrow_schema).placed(self.options, self.name)

    def scan(self, positions: Sequence[int]) -> Iterator[Frame]:
        names = [self._names[at] for at in positions]
        return self._batches(self._expecting(names, False), names, self._groups, SAMPLE_ROWS)

    def prefetch(self, inputs: Sequence[Input]) -> None:
        found = (find_name(wanted.name, self._names) for wanted in inputs)
        names = list(dict.fromkeys(self._names[at] for at in found if at is not None))
        if names != self._prefetched[0]:
            self._prefetched = names, self._expecting(names, True)

    def _expecting(self, names: Sequence[str], is_whole: bool) -> BlockReader | None:
        """For a remote file, a reader that fetches these columns ahead, and no others."""
        if self._remote is None:
            return None
        columns = [at for at, x in enumerate(self._metadata.schema) if x.path in names]
        groups = map(self._metadata.row_group, self._groups)
        spans = [[_span(group.column(at)) for at in columns] for group in groups]
        return self._remote.expecting(spans, is_whole=is_whole)

    def _runs_of_groups(self, rows: int) -> Iterator[tuple[list[int], int]]:
        """Consecutive row groups and their rows. Short ones are joined, up to `rows`."""
        groups: list[int] = []
        count = 0
        for group in self._groups:
            if count and count + self._lengths[group] > rows:
                yield groups, count
                groups, count = [], 0
            groups.append(group)
            count += self._lengths[group]
        if count:
            yield groups, count

    def _is_coded(self, name: str) -> bool:
        """Whether text is small enough to be in a dictionary. pyarrow would hash any other."""
        if not self._groups:
            return False
        group = self._metadata.row_group(self._groups[0])
        chunks = map(group.column, range(group.num_columns))
        stored = sum(each.total_uncompressed_size for each in chunks if each.path_in_schema == name)
        return bool(stored <= 4 * group.num_rows)

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        positions = positions_of([wanted.name for wanted in inputs], self._names, self.name)
        stored = [self._names[position] for position in positions]
        names = list(dict.fromkeys(stored))
        texts = [
            (wanted, name)
            for wanted, name, position in zip(inputs, stored, positions, strict=True)
            if self._arrow_schema.field(position).type in _text_types()
        ]
        coded = [name for wanted, name in texts if wanted.role == "level" and self._is_coded(name)]
        written = [wanted for wanted, _ in texts if wanted.kind != "text"]
        examples = self.find_examples(written) if written else {}
        (prefetched, remote), self._prefetched = self._prefetched, ([], None)
        if prefetched != names:
            remote = self._expecting(names, True)
        part_rows = max(_LEAST_ROWS, _VALUES_PER_PART // (len(names) + 2))

        def load(
            lanes: Sequence[_Lane], step: int, first_row: int, start: int, stop: int
        ) -> _core.Source:
            tables = [lane.take(start // step) for lane in lanes]
            decoded = {name: x.series(at) for x in tables for at, name in enumerate(x.names)}
            series = [decoded[name] for name in stored]
            table = Frame(stored, series.__getitem__, stop - start)
            table.placed(self.options, self.name, first_row + start, examples)
            return table.load(series, inputs, 0, table.rows)

        first_row = self._first_row
        for groups, rows in self._runs_of_groups(part_rows):
            parts = max(1, round(rows / part_rows))
            step = -(-rows // parts)
            count = min(len(names), _MOST_LANES if parts > 1 else 1)
            lanes = [
                _Lane(
                    self._batches(remote, names[lane::count], groups, step, coded),
                    (rows - 1) // step,
                )
                for lane in range(count)
            ]
            size = self.size * rows // self.rows
            yield _core.deferred_source(partial(load, lanes, step, first_row), rows, 0, size, step)
            first_row += rows


def _span(chunk: Any) -> tuple[int, int]:
    start = min(filter(None, (chunk.dictionary_page_offset, chunk.data_page_offset)), default=0)
    return start, start + chunk.total_compressed_size


@cache
def _text_types() -> tuple[Any, ...]:
    import pyarrow as pa

    return pa.string(), pa.large_string(), pa.string_view()


class _Lane:
    """Some columns' numbered tables, taken in any order. An early thread decodes for the others.

    A column can only be decoded from start to end. So the columns are dealt into lanes, and the
    thread of each part follows the thread of the last from lane to lane. However long a row group
    is, its decoding is parallel and only a few parts of it are in memory.
    """

    def __init__(self, tables: Iterator[Frame], last: int) -> None:
        self._tables = enumerate(tables)
        self._last = last
        self._ready: dict[int, Frame] = {}
        self._failure: Exception | None = None
        self._lock = threading.Lock()

    def take(self, number: int) -> Frame:
        with self._lock:
            while number not in self._ready:
                if self._failure is not None:
                    raise self._failure
                try:
                    self._ready.update([next(self._tables)])
                except Exception as error:
                    self._failure = error
            if number == self._last:
                # Left to the garbage collector, the generator's end could swallow a Ctrl-C.
                next(self._tables, None)
            return self._ready.pop(number)
