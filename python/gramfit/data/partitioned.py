"""Dask arrays and frames. A partition is opened where it is, as the array or frame that it is."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import accumulate, pairwise
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np

from .. import _core
from ..errors import DataError
from ..plan import Input
from .arrays import Arrays, width_of
from .base import Shard
from .frames.frame import Frame
from .frames.libraries import as_series, as_table, is_instance, unequal_lengths
from .frames.series import SAMPLE_ROWS, Series
from .options import NO_OPTIONS, TextOptions
from .query import Query
from .shuffles import UNPAIRABLE, shuffles_of
from .wrappers import widened

_PARTITIONS_FETCHED_TOGETHER = 4


class Partitioned(Query):
    """`extra` are columns beside `main`, in Dask or in memory, whose rows pair by position."""

    is_lazy = True

    def __init__(
        self, main: Any, extra: Mapping[str, Any], options: TextOptions = NO_OPTIONS
    ) -> None:
        super().__init__(options, "")
        if not isinstance(main, da.Array):
            main = main.to_frame("x0") if main.ndim == 1 else main
        elif width_of(main) > 1 and main.numblocks[1] > 1:
            main = main.rechunk({1: -1})
        self._main = main
        self._extra = extra

    def with_columns(self, extra: Mapping[str, Any]) -> Partitioned:
        return Partitioned(self._main, {**self._extra, **extra}, self.options)

    @cached_property
    def schema(self) -> Frame:
        main, *extra = map(_without_rows, (self._main, *self._extra.values()))
        return _open(self.options, list(self._extra), main, None, *extra).placed(self.options)

    def _shards(self, positions: Sequence[int]) -> list[Shard]:
        names = {self.schema.names[position] for position in positions}
        main = self._main
        extra = {name: column for name, column in self._extra.items() if name in names}
        if not isinstance(main, da.Array):
            main = main[[x for x in main.columns if str(x) in names and str(x) not in extra]]
            joined = {name: extra.pop(name) for name in list(extra) if _is_kin(extra[name], main)}
            main = _join(main, joined) if joined else main
        partitions = _partitions(main)
        lengths = cache(partial(_lengths, main, partitions))
        columns = [_cut_alike(name, each, partitions, lengths) for name, each in extra.items()]
        open_shard = partial(_open, self.options, list(extra))
        collection = None if extra and not isinstance(main, da.Array) else main
        return [
            Shard(open_shard, (partition, number, *beside), collection)
            for number, (partition, *beside) in enumerate(zip(partitions, *columns, strict=True))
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
    if isinstance(collection, da.Array):
        return list(np.ravel(collection.to_delayed()))
    return list(collection.to_delayed())


def _lengths(collection: Any, partitions: Sequence[Any]) -> tuple[int, ...]:
    """The rows of each partition, which may take a computation to find."""
    if isinstance(collection, da.Array) and not np.isnan(collection.shape[0]):
        return tuple(collection.chunks[0])
    return tuple(dask.compute(*map(dask.delayed(len), partitions)))


def _is_kin(column: Any, frame: Any) -> bool:
    """Whether a column is a Dask series with the same sources and partitions as the frame."""

    def sources(collection: Any) -> set[str]:
        return {each._name for each in collection.expr.walk() if not each.dependencies()}

    return (
        is_instance(column, "dask.dataframe", "Series")
        and column.npartitions == frame.npartitions
        and sources(column) == sources(frame)
    )


def _join(frame: Any, columns: Mapping[str, Any]) -> Any:
    """One frame. Dask would plan each collection apart, with other partitions and row orders."""
    from dask.dataframe.utils import make_meta

    parts, assign = (frame, *columns.values()), partial(_assign, list(columns))
    meta = assign(*map(make_meta, parts))
    joined = frame.map_partitions(assign, *parts[1:], meta=meta, enforce_metadata=False)
    # A shuffle that they do not all share shows as one that some of them lack.
    count = len(shuffles_of(joined.optimize()))
    if count and any(len(shuffles_of(each.optimize())) < count for each in parts):
        raise DataError(UNPAIRABLE)
    return joined


def _assign(names: Sequence[str], frame: Any, *columns: Any) -> Any:
    for name, column in zip(names, columns, strict=True):
        if len(column) != len(frame):
            raise _unlike("a partition", unequal_lengths(name, len(column), len(frame)))
    return frame.assign(**{name: x.array for name, x in zip(names, columns, strict=True)})


def _cut_alike(
    name: str, column: Any, partitions: Sequence[Any], lengths: Callable[[], tuple[int, ...]]
) -> list[Any]:
    """A column in pieces that go with the partitions, whose `lengths` may be costly to find."""
    is_lazy = dask.is_dask_collection(column)
    pieces = _partitions(column) if is_lazy else [column]
    if shuffles_of(pieces[0]) != shuffles_of(partitions[0]):
        raise DataError(UNPAIRABLE)
    if is_lazy and (not isinstance(column, da.Array) or np.isnan(column.shape[0])):
        if len(pieces) == len(partitions):
            return pieces
        column = column if isinstance(column, da.Array) else column.to_dask_array()
        column = column.copy().compute_chunk_sizes()
    if len(column) != sum(lengths()):
        raise unequal_lengths(name, len(column), sum(lengths()))
    if is_lazy:
        return _partitions(column.rechunk({0: lengths()}))
    # Slices keep what an array would lose: a mask, the order of categories, a time zone.
    rows = getattr(column, "iloc", column)
    return [
        dask.delayed(rows[start:stop], name=f"column-{uuid4().hex}", traverse=False)
        for start, stop in pairwise(accumulate(lengths(), initial=0))
    ]


def _without_rows(collection: Any) -> Any:
    if isinstance(collection, da.Array):
        return np.empty((0, *collection.shape[1:]), collection.dtype)
    if not dask.is_dask_collection(collection):
        return getattr(collection, "iloc", collection)[:0]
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


def _open(
    options: TextOptions, names: Sequence[str], main: Any, number: int | None = None, *beside: Any
) -> Frame:
    place = "a partition" if number is None else f"partition {number}"
    table = as_table(main) or Arrays(main, {}).table
    try:
        return widened(table, dict(zip(names, beside, strict=True))).placed(options, place)
    except DataError as error:
        raise _unlike(place, error) from None


def _unlike(place: str, error: DataError) -> DataError:
    return DataError(f"In {place}: {error} Partition X, y and the weights alike.")


def _sample(open_shard: Any, name: str, *arguments: Any) -> Any:
    table = open_shard(*arguments)
    series = table.series(*table.positions([name]))
    return np.array(series.spell(0, min(series.rows, SAMPLE_ROWS)).labels, object)
