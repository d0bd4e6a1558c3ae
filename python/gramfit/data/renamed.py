"""Data whose columns go by other names."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from .. import _core
from ..plan import Input
from .base import Column, Data, Shard


class Wrapper(Data):
    """The rows of other data, with some change to the columns."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self.rereadable, self.is_lazy = data.rereadable, data.is_lazy
        self.size, self.rows = data.size, data.rows

    def paths(self) -> Sequence[str]:
        return self.data.paths()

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
