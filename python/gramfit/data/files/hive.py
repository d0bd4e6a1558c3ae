"""Columns that Hive's layout keeps in the names of folders, as in sales/year=2024/part.parquet."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from ... import _core
from ...names import find_name
from ...plan import Input
from ..base import Column, Data, Shard
from ..frames.frame import Frame
from ..frames.series import ConstantSeries
from ..options import NO_OPTIONS
from ..wrappers import WithExtraColumns, Wrapper
from .file import File

_MISSING = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")  # DuckDB writes NULL


def with_partitions(pieces: Sequence[Data], root: str) -> list[Data]:
    """The pieces, with each file's keys as columns. `y ~ .` leaves out the keys within `root`."""
    keys = [_keys(os.path.dirname(each.path)) if isinstance(each, File) else {} for each in pieces]
    above = _keys(root)
    columns = []
    for name in dict.fromkeys(name for each in keys for name in each):
        values = list(dict.fromkeys(value for each in keys if (value := each.get(name))))
        kind, category_kind, *_ = _core.csv.kind_of_distinct(values)
        columns.append(Column(name, kind, (), name in above, category_kind))
    return [
        _Partition(piece, own, columns) if own else piece
        for piece, own in zip(pieces, keys, strict=True)
    ]


def _keys(folder: str) -> dict[str, str | None]:
    pairs = (part.partition("=") for part in PurePath(folder).parts)
    return {
        unquote(key): None if value in _MISSING else unquote(value)
        for key, equals, value in pairs
        if key and equals
    }


class _Partition(Wrapper):
    """A file and its folders' keys. A column of the file hides a key of the same name."""

    def __init__(
        self, data: Data, keys: Mapping[str, str | None], columns: Sequence[Column]
    ) -> None:
        super().__init__(data)
        self._keys = keys
        self._key_columns = columns

    def _visible(self, names: Sequence[str]) -> list[str]:
        """The keys among `names`, spelt as there."""
        keyed = [name for name in names if find_name(name, list(self._keys)) is not None]
        own = [column.name for column in self.data.columns()] if keyed else []
        return [name for name in keyed if find_name(name, own) is None]

    def columns(self) -> Sequence[Column]:
        visible = self._visible(list(self._keys))
        return [*self.data.columns(), *(key for key in self._key_columns if key.name in visible)]

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        names = self._visible(list(dict.fromkeys(wanted.name for wanted in inputs)))
        values = list(self._keys.values())
        series = [ConstantSeries(values[find_name(name, list(self._keys)) or 0]) for name in names]
        added = Frame(names, series.__getitem__, sys.maxsize)
        added.placed(NO_OPTIONS, f"the folder of {self.paths()[0]}")
        return WithExtraColumns(self.data, added, same_length=False).open(inputs)

    def shards(self, inputs: Sequence[Input]) -> Sequence[Shard] | None:
        return self._wrapped_shards(inputs, partial(_Partition, keys=self._keys, columns=()))

    def stored_type(self, name: str) -> Any:
        return None if self._visible([name]) else self.data.stored_type(name)
