"""Dask arrays and frames. A partition is opened where it is, as the array or frame that it is."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import dask
import dask.array as da
import numpy as np

from .. import _core
from ..errors import DataError
from ..plan import Input
from .arrays import Arrays, width_of
from .base import NO_OPTIONS, Shard, TextOptions
from .beside import widened
from .frame import Frame
from .in_memory import as_array, as_series, as_table, unequal_lengths
from .query import Query
from .series import SAMPLE_ROWS, Series

_PARTITIONS_FETCHED_TOGETHER = 4


class Partitioned(Query):
    """`extra` are columns beside `main`, in Dask or in memory, which are cut where it is cut."""

    is_lazy = True

    def __init__(
        self, main: Any, extra: Mapping[str, Any], options: TextOptions = NO_OPTIONS
    ) -> None:
        super().__init__(options, "")
        if isinstance(main, da.Array) or main.ndim == 1:
            main = main if isinstance(main, da.Array) else main.to_dask_array()
            if width_of(main) > 1 and main.numblocks[1] > 1:
                main = main.rechunk({1: -1})
        self._main = main
        self._extra = extra

    def with_columns(self, extra: Mapping[str, Any]) -> Partitioned:
        return Partitioned(self._main, {**self._extra, **extra}, self.options)

    @cached_property
    def _lengths(self) -> tuple[int, ...]:
        """The rows of each partition, which may take a computation to find."""
        if isinstance(self._main, da.Array) and not np.isnan(self._main.shape[0]):
            return tuple(self._main.chunks[0])
        return tuple(dask.compute(*map(dask.delayed(len), _partitions(self._main))))

    def _cut_alike(self, name: str) -> list[Any]:
        column = self._extra[name]
        if not dask.is_dask_collection(column):
            column = da.from_array(as_array(column), chunks=-1, name=False)
        elif not isinstance(column, da.Array) or np.isnan(column.shape[0]):
            if column.npartitions == self._main.npartitions:
                return _partitions(column)
            column = column if isinstance(column, da.Array) else column.to_dask_array()
            column = column.copy().compute_chunk_sizes()
        if len(column) != sum(self._lengths):
            raise unequal_lengths(name, len(column), sum(self._lengths))
        return _partitions(column.rechunk({0: self._lengths}))

    @cached_property
    def schema(self) -> Frame:
        extra = {name: _without_rows(column) for name, column in self._extra.items()}
        return _open(self.options, "", list(extra), _without_rows(self._main), *extra.values())

    def _shards(self, positions: Sequence[int]) -> list[Shard]:
        names = {self.schema.names[position] for position in positions}
        main, beside = self._main, [name for name in self._extra if name in names]
        if not isinstance(main, da.Array):
            main = main[[label for label in main.columns if str(label) in names]]
        pieces = zip(_partitions(main), *map(self._cut_alike, beside), strict=True)
        return [
            Shard(partial(_open, self.options, f"partition {number}", beside), arguments)
            for number, arguments in enumerate(pieces)
        ]

    def shards(self, inputs: Sequence[Input]) -> Sequence[Shard]:
        return self._shards(self.needed(inputs))

    def scan(self, positions: Sequence[int]) -> Iterator[Frame]:
        shards = self._shards(positions)
        for start in range(0, len(shards), _PARTITIONS_FETCHED_TOGETHER):
            some = shards[start : start + _PARTITIONS_FETCHED_TOGETHER]
            fetched = dask.compute(*(shard.arguments for shard in some))
            for shard, arguments in zip(some, fetched, strict=True):
                table = shard.open(*arguments)
                assert isinstance(table, Frame)
                yield table

    def _blocks(self, position: int) -> Iterator[Series]:
        """Only some distinct values of each partition come here to show what a column holds."""
        yield self.schema.series(position)
        name = self.schema.names[position]
        for shard in self._shards([position]):
            yield as_series(dask.delayed(_sample)(shard.open, name, *shard.arguments).compute())

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        for table in self.scan(self.needed(inputs)):
            yield from table.open(inputs)


def _partitions(collection: Any) -> list[Any]:
    return list(
        np.ravel(collection.to_delayed())
        if isinstance(collection, da.Array)
        else collection.to_delayed()
    )


def _without_rows(collection: Any) -> Any:
    if isinstance(collection, da.Array):
        return np.empty((0, *collection.shape[1:]), collection.dtype)
    if not dask.is_dask_collection(collection):
        return collection[:0]
    from dask.dataframe.utils import UNKNOWN_CATEGORIES, make_meta

    def without_placeholder(column: Any) -> Any:
        is_unknown = column.dtype == "category" and UNKNOWN_CATEGORIES in column.cat.categories
        return column.cat.remove_categories(UNKNOWN_CATEGORIES) if is_unknown else column

    meta = make_meta(collection).copy()
    if meta.ndim == 1:
        return without_placeholder(meta)
    for label in meta.select_dtypes("category"):
        meta[label] = without_placeholder(meta[label])
    return meta


def _open(options: TextOptions, name: str, names: Sequence[str], main: Any, *beside: Any) -> Frame:
    table = as_table(main) or Arrays(main, {}).table
    try:
        joined = widened(table, dict(zip(names, beside, strict=True)))
    except DataError as error:
        raise DataError(f"In {name}: {error} Partition X, y and the weights alike.") from None
    return joined.placed(options, name)


def _sample(open_shard: Any, name: str, *arguments: Any) -> Any:
    table = open_shard(*arguments)
    series = table.series(*table.positions([name]))
    return np.array(series.spell(0, min(series.rows, SAMPLE_ROWS)).labels, object)
