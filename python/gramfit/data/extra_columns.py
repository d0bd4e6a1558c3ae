"""Columns in memory beside data of any kind."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .. import _core
from ..errors import DataError
from ..plan import Input
from .base import Column, Data
from .frame import Frame
from .in_memory import table_of_mapping
from .renamed import Wrapper


def widened(data: Frame, extra: Mapping[str, Any]) -> Frame:
    """A table and more columns, which hide any of the same name."""
    if not extra:
        return data
    added = table_of_mapping(extra, data.rows)
    kept = [position for position, name in enumerate(data.names) if name not in extra]
    joined = Frame(
        [*(data.names[position] for position in kept), *added.names],
        lambda at: data.series(kept[at]) if at < len(kept) else added.series(at - len(kept)),
        data.rows,
    )
    joined.index_names = data.index_names
    return joined.placed(data.options, data.name, data.first_row)


class WithExtraColumns(Wrapper):
    """Data and the columns of `added`. With `same_length` off, `added` may be the longer."""

    def __init__(self, data: Data, added: Frame, *, same_length: bool = True) -> None:
        super().__init__(data)
        self.added = added
        self._same_length = same_length

    def columns(self) -> Sequence[Column]:
        own = [column for column in self.data.columns() if column.name not in self.added.names]
        return [*own, *self.added.columns()]

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        added = self.added
        positions = [at for at, wanted in enumerate(inputs) if wanted.name in added.names]
        if not positions:
            yield from self.data.open(inputs)
            return
        added_inputs = [inputs[position] for position in positions]
        series = added.select(added_inputs)

        def mismatch(rows: str) -> DataError:
            names = " and ".join(map(repr, added.names))
            return DataError(
                f"The array given as {names} has {added.rows:,} values, but the data has {rows} "
                "rows. Give one value for each row."
            )

        def load(start: int, stop: int) -> _core.Source:
            if stop > added.rows:
                raise mismatch("more")
            return added.load(series, added_inputs, start, stop)

        def finish(rows: int) -> None:
            if rows != added.rows:
                raise mismatch(f"{rows:,}")

        sources = self.data.open([wanted for wanted in inputs if wanted.name not in added.names])
        yield _core.widened_source(sources, load, positions, finish if self._same_length else None)

    def stored_type(self, name: str) -> Any:
        return (self.added if name in self.added.names else self.data).stored_type(name)
