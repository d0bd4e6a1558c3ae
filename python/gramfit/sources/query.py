"""Tables that are produced on demand, with only the columns in use."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from .. import _core
from ..errors import DataError
from ..plan import Input
from .arrow import ArrowTables
from .base import Column, Data, TextOptions
from .convert import SeriesColumn
from .frames import as_table
from .series import Series
from .table import Table


class Query(Data):
    """`schema` is a table without rows that has the columns, their types and the data's name."""

    def __init__(self, schema: Table) -> None:
        self.schema = schema
        self._rows_seen: int | None = None

    @abstractmethod
    def scan(self, positions: Sequence[int]) -> Iterable[Table]:
        """All the rows of some columns, of which there is at least one."""

    def needed(self, inputs: Sequence[Input]) -> list[int]:
        """Even when no column is wanted, one is read to count the rows."""
        return sorted(set(self.schema.positions([wanted.name for wanted in inputs]))) or [0]

    def columns(self) -> Sequence[Column]:
        return self._columns

    @cached_property
    def _columns(self) -> Sequence[Column]:
        schema = self.schema
        return [
            SeriesColumn(name, schema.is_index(at), partial(self._blocks, at), schema.options)
            for at, name in enumerate(schema.names)
        ]

    def _blocks(self, position: int) -> Iterator[Series]:
        yield self.schema.make_series(position)
        for table in self.scan([position]):
            yield table.make_series(0)

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        rows = 0
        for table in self.scan(self.needed(inputs)):
            yield from table.placed(self.schema.options, self.schema.name, rows).open(inputs)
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
        self._frame = frame
        super().__init__(_in_memory(frame.collect_schema().to_frame()).placed(options))

    def scan(self, positions: Sequence[int]) -> Iterable[Table]:
        import polars

        return map(_in_memory, self._frame.select(polars.nth(*positions)).collect_batches())


class DuckDBQuery(Query):
    def __init__(self, relation: Any, options: TextOptions) -> None:
        self._relation = relation
        super().__init__(ArrowTables(relation.limit(0), keep_order=True).read().placed(options))

    def scan(self, positions: Sequence[int]) -> Iterable[Table]:
        names = [self.schema.names[position].replace('"', '""') for position in positions]
        selected = self._relation.project(", ".join(f'"{name}"' for name in names))
        return ArrowTables(selected, keep_order=True)


def _in_memory(frame: object) -> Table:
    table = as_table(frame)
    assert table is not None
    return table
