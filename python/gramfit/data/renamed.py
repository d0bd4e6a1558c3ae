"""Data whose columns go by other names."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from .. import _core
from ..plan import Input
from .base import Column, Data, Shard, Wrapper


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
        shards = self.data.shards(self._as_stored(inputs))
        return shards and [
            shard._replace(open=partial(_open_renamed, shard.open, self._old, self._new))
            for shard in shards
        ]

    def stored_type(self, name: str) -> Any:
        return self.data.stored_type(self._old_name.get(name, name))


def _open_renamed(
    open_shard: Callable[..., Data], old: Sequence[str], new: Sequence[str], *arguments: Any
) -> Data:
    return Renamed(open_shard(*arguments), old, new)
