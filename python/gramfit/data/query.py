"""Tables that are produced on demand, with only the columns in use."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from .. import _core
from ..errors import DataError
from ..plan import Input
from .base import Column, Data
from .frames.arrow import ArrowSeries, ArrowTables
from .frames.convert import find_examples
from .frames.frame import Examples, Frame
from .frames.libraries import as_table, require_polars, require_version
from .frames.series import Series, SeriesColumn
from .options import TextOptions


class Query(Data):
    """A lazy frame, a relation or a file with types. Subclasses give its `schema` and `scan` it."""

    def __init__(self, options: TextOptions, name: str = "") -> None:
        self.options = options
        self.name = name
        self._rows_seen: int | None = None

    @cached_property
    @abstractmethod
    def schema(self) -> Frame:
        """The columns and their types, in a table without rows."""

    @abstractmethod
    def scan(self, positions: Sequence[int]) -> Iterable[Frame]:
        """All the rows of some columns, of which there is at least one."""

    def read(self, positions: Sequence[int]) -> Iterable[Frame]:
        """The scan of a pass, which may use up a stream."""
        return self.scan(positions)

    def needed(self, inputs: Sequence[Input]) -> list[int]:
        """Even when no column is wanted, one is read to count the rows."""
        return sorted(set(self.schema.positions([wanted.name for wanted in inputs]))) or [0]

    def _find_columns(self) -> Sequence[Column]:
        schema = self.schema
        return [
            SeriesColumn(name, schema.is_index(at), partial(self._blocks, at), self.options)
            for at, name in enumerate(schema.names)
        ]

    def _blocks(self, position: int) -> Iterator[Series]:
        yield self.schema.series(position)
        for table in self.scan([position]):
            yield table.series(0)

    def find_examples(self, inputs: Sequence[Input]) -> Examples:
        positions = self.schema.positions([wanted.name for wanted in inputs])
        return {
            wanted.name: find_examples(self._blocks(position), wanted, self.options)
            for wanted, position in zip(inputs, positions, strict=True)
        }

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        rows, examples = 0, self.find_examples(inputs)
        for table in self.read(self.needed(inputs)):
            yield from table.placed(self.options, self.name, rows, examples).open(inputs)
            rows += table.rows
        if self._rows_seen not in (None, rows):
            raise DataError(
                f"The query gave {self._rows_seen:,} rows and then {rows:,}, but this work needs "
                "the same rows twice. Store its result first."
            )
        self._rows_seen = rows

    def stored_type(self, name: str) -> Any:
        return self.schema.stored_type(name)


class PolarsQuery(Query):
    def __init__(self, frame: Any, options: TextOptions) -> None:
        super().__init__(options)
        require_polars("A lazy frame")
        self._frame = frame

    @cached_property
    def schema(self) -> Frame:
        return in_memory(self._frame.collect_schema().to_frame())

    def scan(self, positions: Sequence[int]) -> Iterable[Frame]:
        import polars

        return map(in_memory, self._frame.select(polars.nth(*positions)).collect_batches())


class DuckDBQuery(Query):
    def __init__(self, relation: Any, options: TextOptions) -> None:
        super().__init__(options)
        require_version(relation, "__arrow_c_stream__", "A relation", "duckdb", "1.1")
        self._relation = relation

    @cached_property
    def schema(self) -> Frame:
        return ArrowTables(self._relation.limit(0), keep_order=True).read()

    def scan(self, positions: Sequence[int]) -> Iterable[Frame]:
        names = [self.schema.names[position].replace('"', '""') for position in positions]
        selected = self._relation.project(", ".join(f'"{name}"' for name in names))
        return ArrowTables(selected, keep_order=True)


def duckdb_result(cursor: Any) -> ArrowTables:
    """The rows that a cursor has yet to give. Only an ENUM arrives as a dictionary."""
    require_version(cursor, "to_arrow_reader", "A cursor", "duckdb", "1.5")
    return ArrowTables(cursor.to_arrow_reader(), keep_order=True)


class ArrowDataset(Query):
    def __init__(self, dataset: Any, options: TextOptions) -> None:
        super().__init__(options)
        self._dataset = dataset

    @cached_property
    def schema(self) -> Frame:
        return ArrowTables.without_rows(self._dataset.schema)

    def scan(self, positions: Sequence[int]) -> Iterable[Frame]:
        names = [self.schema.names[position] for position in positions]
        scanner = self._dataset.scanner(names, batch_readahead=2, fragment_readahead=1)
        return (_checking_times(x, self._is_int96) for x in ArrowTables(scanner.to_reader()))

    def _is_int96(self, name: str) -> bool:
        return name in self._int96_names

    @cached_property
    def _int96_names(self) -> set[str]:
        # Unlike `get_fragments`, a scan of no columns works on a filtered dataset too.
        fragments = (batch.fragment for batch in self._dataset.scanner([]).scan_batches())
        files = {x.path: x.metadata for x in fragments if hasattr(x, "row_groups")}
        return {name for metadata in files.values() for name in _int96_names(metadata)}


def parquet_batches(file: Any) -> Iterator[Frame]:
    """The rows of a `pyarrow.parquet.ParquetFile` that the user has opened."""
    is_int96 = _int96_names(file.metadata).__contains__
    return (_checking_times(in_memory(batch), is_int96) for batch in file.iter_batches())


def _int96_names(metadata: Any) -> set[str]:
    return {column.path for column in metadata.schema if column.physical_type == "INT96"}


def _checking_times(table: Frame, is_int96: Callable[[str], bool]) -> Frame:
    """The table, whose columns are refused on first use if pyarrow may have misread them.

    In nanoseconds, an INT96 time outside the years 1677 to 2262 wraps round by a multiple of 2⁶⁴.
    That leaves a fraction of a microsecond, which such times otherwise hardly ever have.
    """

    def make_series(position: int) -> Series:
        series, name = table.series(position), table.names[position]
        if isinstance(series, ArrowSeries) and series.has_nanoseconds() and is_int96(name):
            raise DataError(
                f"Column {name!r} holds INT96 times, which pyarrow misreads outside the years 1677 "
                "to 2262. Open the file with coerce_int96_timestamp_unit='us', or give its path."
            )
        return series

    checked = Frame(table.names, make_series, table.rows)
    checked.index_names = table.index_names
    return checked


def in_memory(frame: object) -> Frame:
    table = as_table(frame)
    assert table is not None
    return table
