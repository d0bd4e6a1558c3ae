"""Every pass over the rows starts here, and runs in this process or on Dask."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from .._core.types import Levels, Output, Unseen
from ..data.base import Data, Shard
from . import local
from .passes import Batch, Part, Pass, Result, RowPass, SumRows, WithNotes
from .run import Run

__all__ = [
    "Batch",
    "Levels",
    "Output",
    "Part",
    "Pass",
    "RowPass",
    "Run",
    "SumRows",
    "Unseen",
    "defer",
    "execute",
    "execute_with_notes",
    "stream",
]


def _shards_for_dask(work: Pass[Any], data: Data, run: Run) -> Sequence[Shard] | None:
    """A pass goes to Dask if its rows are there, or can be read there and a client is given."""
    is_for_dask = (run.client is not None or data.is_lazy) and not work.is_sequential
    return data.shards(work.inputs) if is_for_dask else None


def execute(work: Pass[Result], data: Data, run: Run) -> Result:
    """The result of a pass over all the rows."""
    if not (shards := _shards_for_dask(work, data, run)):
        return local.read(work.run, work.inputs, data, run)
    from . import dask_executor

    with local.unchanged(data):
        return dask_executor.execute(work, shards, run)


def execute_with_notes(work: Pass[Result], data: Data, run: Run) -> tuple[Result, Sequence[str]]:
    """The same, with what was passed over in reading the rows."""
    if run.client is None and not data.is_lazy:
        return local.read(work.run, work.inputs, data, run), data.notes()
    return execute(WithNotes(work), data, run)


def stream(work: RowPass, data: Data, run: Run, emit: Callable[[Batch], object]) -> None:
    """Gives `emit` the results in order, in this process, and holds only a few at a time."""
    if not (shards := _shards_for_dask(work, data, run)):
        return local.read(partial(work.stream, emit=emit), work.inputs, data, run)
    from . import dask_executor

    with local.unchanged(data):
        return dask_executor.stream(work, shards, run, emit)


def defer(work: RowPass, data: Data, run: Run) -> Any:
    """The results as a Dask collection, which runs the pass when it is computed."""
    if not (shards := data.shards(work.inputs)):
        raise ValueError(
            "lazy=True needs rows that Dask's workers can read: a Dask array or frame, or files "
            "with no array beside them"
        )
    from . import dask_executor

    return dask_executor.defer(work, shards, run)
