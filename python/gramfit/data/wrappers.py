"""Data of any kind with its columns renamed, or with more columns from memory."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, count
from operator import not_
from typing import Any

from .. import _core
from ..errors import DataError
from ..plan.plan import Input, inputs_at, names_of
from .base import Column, Data, Shard
from .frames.frame import Frame
from .frames.libraries import table_of_mapping


class Wrapper(Data):
    """The rows of other data, with some change to the columns."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self.rereadable, self.is_lazy = data.rereadable, data.is_lazy
        self.size, self.rows = data.size, data.rows

    def paths(self) -> Sequence[str]:
        return self.data.paths()

    def notes(self) -> Sequence[str]:
        return self.data.notes()

    def check_unchanged(self) -> None:
        self.data.check_unchanged()

    def _wrapped_shards(
        self, inputs: Sequence[Input], wrap: Callable[[Data], Data]
    ) -> Sequence[Shard] | None:
        shards = self.data.shards(inputs)
        return shards and [x._replace(open=partial(_open_wrapped, wrap, x.open)) for x in shards]


def _open_wrapped(
    wrap: Callable[[Data], Data], open_shard: Callable[..., Data], *arguments: Any
) -> Data:
    return wrap(open_shard(*arguments))


class Renamed(Wrapper):
    """The columns `old` are called `new`. Others keep their names."""

    def __init__(self, data: Data, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(data)
        self._old, self._new = old, new
        self._old_name = dict(zip(new, old, strict=True))

    def columns(self) -> Sequence[Column]:
        new_name = dict(zip(self._old, self._new, strict=True))
        columns = [copy.copy(column) for column in self.data.columns()]
        for column in columns:
            column.name = new_name.get(column.name, column.name)
        return columns

    def _as_stored(self, inputs: Sequence[Input]) -> list[Input]:
        return [replace(each, name=self._old_name.get(each.name, each.name)) for each in inputs]

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        return self.data.open(self._as_stored(inputs))

    def shards(self, inputs: Sequence[Input]) -> Sequence[Shard] | None:
        wrap = partial(Renamed, old=self._old, new=self._new)
        return self._wrapped_shards(self._as_stored(inputs), wrap)

    def stored_type(self, name: str) -> Any:
        return self.data.stored_type(self._old_name.get(name, name))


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
    joined.index_names, joined.is_empty_text_missing = data.index_names, data.is_empty_text_missing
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
        is_added = list(map(set(added.names).__contains__, names_of(inputs)))
        positions = list(compress(count(), is_added))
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

        sources = self.data.open(inputs_at(inputs, compress(count(), map(not_, is_added))))
        yield _core.widened_source(sources, load, positions, finish if self._same_length else None)

    def stored_type(self, name: str) -> Any:
        return (self.added if name in self.added.names else self.data).stored_type(name)
