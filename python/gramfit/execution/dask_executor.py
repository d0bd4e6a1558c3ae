"""Passes that Dask runs: a task reads each shard where it lies, and the results merge as a tree.

Dask can repeat the tasks of a worker that dies. The tree is fixed, so neither that nor the count
of workers changes a bit of the result.
"""

from __future__ import annotations

import pickle
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate
from typing import Any
from uuid import uuid4

from ..data.base import Data, Shard
from ..extras import require
from ..plan import Plan
from . import local
from .base import Pass, Result
from .passes import SumRows
from .run import Run

dask = require("dask", "Running with client=")

_BRANCHES = 8


def execute(work: Pass[Result], shards: Sequence[Shard], run: Run) -> Result:
    task_run = _run_of_a_task(run, len(shards))
    counts = [0] * len(shards)
    if work.needs_row_numbers:
        count = dask.delayed(_count_rows)
        counts = _compute([count(task_run, each.open, *each.arguments) for each in shards], run)
    starts = accumulate(counts, initial=0)
    # The pass, which may hold a model, is sent once.
    shared = dask.delayed(partial(_same, work), name=f"gramfit-pass-{uuid4().hex}", traverse=False)
    tasks = [
        dask.delayed(_run_shard)(shared, task_run, number, start, shard.open, *shard.arguments)
        for number, (shard, start) in enumerate(zip(shards, starts, strict=False))
    ]
    while len(tasks) > 1:
        tasks = [
            dask.delayed(_merge)(shared, *tasks[start : start + _BRANCHES])
            for start in range(0, len(tasks), _BRANCHES)
        ]
    return work.unpack(pickle.loads(_compute(tasks[0], run)))


def _run_of_a_task(run: Run, tasks: int) -> Run:
    """A task has one thread, as Dask expects, unless the tasks are too few for the workers."""
    if run.client is not None and not hasattr(run.client, "nthreads"):
        raise TypeError(f"client must be a distributed.Client, not {run.client!r:.80}")
    threads = run.threads
    if threads is None:
        slots = [run.thread_count] if run.client is None else [*run.client.nthreads().values()]
        threads = max(1, min(min(slots, default=1), sum(slots) // tasks))
    return replace(run, threads=threads, progress=False, client=None)


def _compute(tasks: Any, run: Run) -> Any:
    return dask.compute(tasks, scheduler=run.client)[0]


def _same(work: Pass[Result]) -> Pass[Result]:
    """Dask looks inside a dataclass for tasks, but not inside a function."""
    return work


def _count_rows(run: Run, open_shard: Callable[..., Data], *arguments: Any) -> int:
    data = open_shard(*arguments)
    if data.rows is not None:
        return data.rows
    return local.execute(SumRows(Plan(())), data, run).rows_read


def _run_shard(
    shared: Callable[[], Pass[Any]],
    run: Run,
    number: int,
    first_row: int,
    open_shard: Callable[..., Data],
    *arguments: Any,
) -> bytes:
    """The result is pickled, so that a merge changes only its own copy and can be repeated."""
    work = shared()
    result = local.execute(work, open_shard(*arguments), run, number, first_row)
    return pickle.dumps(work.pack(result))


def _merge(shared: Callable[[], Pass[Any]], *packed: bytes) -> bytes:
    work = shared()
    results = (work.unpack(pickle.loads(each)) for each in packed)
    return pickle.dumps(work.pack(reduce(work.merge, results)))
