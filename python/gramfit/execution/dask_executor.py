"""Passes that Dask runs: a task reads each shard where it lies, and the results merge as a tree.

Dask can repeat the tasks of a worker that dies. The tree is fixed, so neither that nor the count
of workers changes a bit of the result.
"""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate
from typing import Any
from uuid import uuid4

from .._core.types import Floats
from ..data.base import Data, Shard
from ..extras import require
from ..plan import Plan
from . import local
from .passes import Batch, Pass, Result, RowPass, SumRows
from .run import Run

dask = require("dask", "Running with client= or lazy=True")

_BRANCHES = 8
_LEAST_TASKS_AT_ONCE = 4


def execute(work: Pass[Result], shards: Sequence[Shard], run: Run) -> Result:
    worker = _Worker(work, run, len(shards))
    tasks = _tasks(_Worker.packed_result, worker, shards, run)
    while len(tasks) > 1 and not isinstance(work, RowPass):
        tasks = [
            dask.delayed(_Worker.merge)(_shared(worker), *tasks[start : start + _BRANCHES])
            for start in range(0, len(tasks), _BRANCHES)
        ]
    result: Result = reduce(work.merge, map(worker.unpack, _compute(tasks, run)))
    return result


def stream(
    work: RowPass, shards: Sequence[Shard], run: Run, emit: Callable[[Batch], object]
) -> None:
    tasks = _tasks(_Worker.result, _Worker(work, run, len(shards)), shards, run)
    at_once = max(_LEAST_TASKS_AT_ONCE, sum(_threads_of_workers(run)))
    for start in range(0, len(tasks), at_once):
        for batches in _compute(tasks[start : start + at_once], run):
            for batch in batches:
                emit(batch)


def defer(work: RowPass, shards: Sequence[Shard], run: Run) -> Any:
    import dask.array as da

    worker, collection = _Worker(work, run, len(shards)), shards[0].collection
    if any(each.collection is not collection for each in shards):
        collection = None
    if collection is not None and not isinstance(collection, da.Array):
        # Only a function of the frame itself is sure to meet its rows in the same order later.
        label = _Labeller(worker, shards[0].open)
        return collection.map_partitions(label, meta=label.empty_result(collection))
    lengths = [math.nan] * len(shards) if collection is None else collection.chunks[0]
    blocks = [
        da.from_delayed(task, (length, *work.shape), float)
        for task, length in zip(_tasks(_Worker.array, worker, shards, run), lengths, strict=True)
    ]
    return da.concatenate(blocks)


class _Worker:
    """What the tasks of a pass share. A task has one thread, unless that leaves workers idle."""

    def __init__(self, work: Pass[Any], run: Run, tasks: int) -> None:
        slots = _threads_of_workers(run)
        threads = run.threads or max(1, min(min(slots, default=1), sum(slots) // tasks))
        self.work, self.run = work, replace(run, threads=threads, progress=False, client=None)
        self.name = f"gramfit-pass-{uuid4().hex}"

    def count_rows(self, data: Data, *_: int) -> int:
        if data.rows is not None:
            return data.rows
        return local.read(SumRows(Plan(())).run, (), data, self.run).rows_read

    def result(self, data: Data, *place: int) -> Any:
        return local.read(self.work.run, self.work.inputs, data, self.run, *place)

    def array(self, data: Data, *place: int) -> Floats:
        assert isinstance(self.work, RowPass)
        return self.work.as_array(self.result(data, *place))

    def packed_result(self, data: Data, *place: int) -> bytes:
        """Pickled, so that a merge changes only its own copy and can be repeated."""
        return pickle.dumps(self.work.pack(self.result(data, *place)))

    def unpack(self, packed: bytes) -> Any:
        return self.work.unpack(pickle.loads(packed))

    def merge(self, *packed: bytes) -> bytes:
        return pickle.dumps(self.work.pack(reduce(self.work.merge, map(self.unpack, packed))))


class _Labeller:
    """Turns a partition into its results, as a pandas series or frame with the same index."""

    def __init__(self, worker: _Worker, open_shard: Callable[..., Data]) -> None:
        assert isinstance(worker.work, RowPass)
        self._worker, self._work, self._open = worker, worker.work, open_shard

    def __call__(self, partition: Any) -> Any:
        return self._labelled(self._worker.array(self._open(partition)), partition.index)

    def __dask_tokenize__(self) -> str:
        return self._worker.name

    def empty_result(self, frame: Any) -> Any:
        from dask.dataframe.utils import make_meta

        return self._labelled(self._work.as_array([]), make_meta(frame).index)

    def _labelled(self, values: Floats, index: Any) -> Any:
        import pandas as pd

        if self._work.shape:
            return pd.DataFrame(values, index, list(self._work.names))
        return pd.Series(values, index, name=self._work.names[0])


def _threads_of_workers(run: Run) -> list[int]:
    if run.client is None:
        return [run.thread_count]
    if not hasattr(run.client, "nthreads"):
        raise TypeError(f"client must be a distributed.Client, not {run.client!r:.80}")
    return list(run.client.nthreads().values())


def _shared(worker: _Worker) -> Any:
    """The pass, which may hold a model, is sent once."""
    return dask.delayed(worker, name=worker.name, traverse=False)


def _tasks(
    method: Callable[..., Any], worker: _Worker, shards: Sequence[Shard], run: Run
) -> list[Any]:
    """For each shard, a call of `method(worker, data, number, first_row)`."""
    shared, read = _shared(worker), dask.delayed(_read_shard)

    def calls(function: Callable[..., Any], counts: Sequence[int]) -> list[Any]:
        places = enumerate(accumulate(counts, initial=0))
        return [
            read(function, shared, place, shard.open, *shard.arguments)
            for shard, place in zip(shards, places, strict=False)
        ]

    counts = [0] * len(shards)
    if worker.work.needs_row_numbers:
        counts = _compute(calls(_Worker.count_rows, counts), run)
    return calls(method, counts)


def _read_shard(
    method: Callable[..., Any],
    worker: _Worker,
    place: tuple[int, int],
    open_shard: Callable[..., Data],
    *arguments: Any,
) -> Any:
    return method(worker, open_shard(*arguments), *place)


def _compute(tasks: list[Any], run: Run) -> list[Any]:
    return list(dask.compute(*tasks, scheduler=run.client))
