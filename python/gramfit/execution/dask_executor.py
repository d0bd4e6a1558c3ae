"""Passes that Dask runs: a task sums each shard where it lies, and the sums merge as a tree.

Tasks have no side effects, so Dask can repeat those of a worker that dies. The tree is fixed, so
neither that nor the count of workers changes a bit of the result.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate as running_totals
from typing import Any
from uuid import uuid4

import numpy as np

from .. import _core
from .._core.types import ResidualUse, Scores, SumsArrays
from ..data.base import Data, Shard
from ..extras import require
from ..plan import Plan
from . import local
from .local import Solved
from .run import Run

dask = require("dask", "Fitting with client=")

_BRANCHES = 8


def accumulate(
    plan: Plan,
    shards: Sequence[Shard],
    run: Run,
    first_row: int,
    qr: bool,
    solutions: Mapping[str, Solved] | None,
    residual_use: ResidualUse,
) -> _core.Sums:
    task_run = _run_of_a_task(run, len(shards))
    counts = [0] * len(shards)
    if plan.folds > 1 and plan.fold is None:
        # A row's fold comes from its number among all the rows.
        counts = _compute(_tasks(partial(_count_rows, task_run), shards), run)
    starts = list(running_totals(counts, initial=first_row))[:-1]
    work = partial(_sum, plan, task_run, qr, solutions, residual_use)
    sums = _merged(_tasks(work, shards, starts), partial(_merge_sums, plan))
    return _core.Sums.from_arrays(plan.native, _compute(sums, run))


def cluster_scores(
    plan: Plan, shards: Sequence[Shard], run: Run, solutions: Mapping[str, Solved]
) -> Scores:
    task_run = _run_of_a_task(run, len(shards))
    work = partial(local.cluster_scores, plan, run=task_run, solutions=solutions)
    scores: Scores = _compute(_merged(_tasks(work, shards), _merge_scores), run)
    return scores


def _run_of_a_task(run: Run, tasks: int) -> Run:
    """A task has one thread, as Dask expects, unless the tasks are too few for the workers."""
    if run.client is not None and not hasattr(run.client, "nthreads"):
        raise TypeError(f"client must be a distributed.Client, not {run.client!r:.80}")
    threads = run.threads
    if threads is None:
        slots = [run.thread_count] if run.client is None else [*run.client.nthreads().values()]
        threads = max(1, min(min(slots, default=1), sum(slots) // tasks))
    return replace(run, threads=threads, progress=False, client=None)


def _tasks(work: Callable[..., Any], shards: Sequence[Shard], *each: Sequence[Any]) -> list[Any]:
    """Calls of `work(data, *each)`. The work, which holds the plan, is sent once."""
    shared = dask.delayed(work, name=f"gramfit-plan-{uuid4().hex}", traverse=False)
    return [
        dask.delayed(_read_shard)(shared, tuple(more), shard.open, *shard.arguments)
        for shard, *more in zip(shards, *each, strict=True)
    ]


def _merged(tasks: list[Any], merge: Callable[..., Any]) -> Any:
    while len(tasks) > 1:
        tasks = [
            dask.delayed(merge)(*tasks[start : start + _BRANCHES])
            for start in range(0, len(tasks), _BRANCHES)
        ]
    return tasks[0]


def _compute(tasks: Any, run: Run) -> Any:
    return dask.compute(tasks, scheduler=run.client)[0]


def _read_shard(
    work: Callable[..., Any], more: tuple[Any, ...], open_shard: Callable[..., Data], *values: Any
) -> Any:
    return work(open_shard(*values), *more)


def _count_rows(run: Run, data: Data) -> int:
    return data.rows if data.rows is not None else local.accumulate(Plan(()), data, run).rows_read


def _sum(
    plan: Plan,
    run: Run,
    qr: bool,
    solutions: Mapping[str, Solved] | None,
    residual_use: ResidualUse,
    data: Data,
    first_row: int,
) -> SumsArrays:
    return local.accumulate(plan, data, run, first_row, qr, solutions, residual_use).to_arrays()


def _merge_sums(plan: Plan, *parts: SumsArrays) -> SumsArrays:
    total = _core.Sums.from_arrays(plan.native, parts[0])
    for part in parts[1:]:
        total.merge(_core.Sums.from_arrays(plan.native, part))
    return total.to_arrays()


def _merge_scores(*parts: Scores) -> Scores:
    merged = {}
    for group in dict.fromkeys(group for part in parts for group in part):
        pieces = [part[group] for part in parts if group in part]
        row_of: dict[str, int] = {}
        rows = [[row_of.setdefault(label, len(row_of)) for label in each] for each, _ in pieces]
        total = np.zeros((len(row_of), pieces[0][1].shape[1]))
        for positions, (_, scores) in zip(rows, pieces, strict=True):
            total[positions] += scores
        merged[group] = (list(row_of), total)
    return merged
