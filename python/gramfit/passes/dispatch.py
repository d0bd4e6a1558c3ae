"""Every pass over the rows starts here."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..errors import DataError
from ..plan import Floats, Input, Plan
from ..sources.base import Data
from .progress import progress_bar

Output: TypeAlias = Literal["fit", "variance", "response", "weight", "dense", "design", "residual"]
Levels: TypeAlias = tuple[NDArray[np.int32], list[str]]
Sink: TypeAlias = Callable[[dict[str, Floats], list[Floats | Levels]], object]
Unseen: TypeAlias = Literal["raise", "nan", "ignore"]
ResidualUse: TypeAlias = Literal["HC0", "HC2", "HC3", "response"]
Scores: TypeAlias = dict[str, tuple[list[str], Floats]]

_Result = TypeVar("_Result")
# A pass over fewer values in memory is over before a bar could be of use.
_FEW_VALUES = 1 << 22
_TOO_FEW_TO_SHARE = 1 << 12


class Solved(Protocol):
    """Holds a solution and, unlike one, can be pickled for another process."""

    @property
    def solution(self) -> _core.Solution: ...


@dataclass(frozen=True)
class Run:
    """How a pass runs. None of it changes the result."""

    threads: int | None = None
    progress: bool | None = None
    client: Any = None

    @property
    def thread_count(self) -> int:
        if self.threads is not None:
            return self.threads
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1


def accumulate(
    plan: Plan,
    data: Data,
    run: Run,
    *,
    first_row: int = 0,
    qr: bool = False,
    solutions: Mapping[str, Solved] | None = None,
    residual_use: ResidualUse = "HC0",
) -> _core.State:
    """The sums of the rows; see `_core.accumulate`."""
    inputs = plan.inputs_used
    if (run.client is not None or data.is_lazy) and (shards := data.shards(inputs)):
        from . import cluster

        with _unchanged(data):
            return cluster.accumulate(plan, shards, run, first_row, qr, solutions, residual_use)
    solved = None if solutions is None else _native(solutions)
    return _read(_core.accumulate, plan, data, inputs, run, first_row, qr, solved, residual_use)


def cluster_scores(plan: Plan, data: Data, run: Run, solutions: Mapping[str, Solved]) -> Scores:
    """Each cluster's sum of scores; see `_core.cluster_scores`."""
    inputs = plan.inputs_used
    if (run.client is not None or data.is_lazy) and (shards := data.shards(inputs)):
        from . import cluster

        with _unchanged(data):
            return cluster.cluster_scores(plan, shards, run, solutions)
    return _read(_core.cluster_scores, plan, data, inputs, run, _native(solutions))


def evaluate(
    plan: Plan,
    data: Data,
    run: Run,
    outputs: Sequence[Output],
    sink: Sink | Floats,
    *,
    solution: _core.Solution | None = None,
    meat: Floats | None = None,
    unseen: Unseen = "raise",
    keep: Sequence[Input] = (),
) -> None:
    """Streams a row of `outputs` and of `keep` for each row in; see `_core.evaluate`."""
    inputs = (*plan.inputs_used, *keep)
    _read(_core.evaluate, plan, data, inputs, run, outputs, sink, solution, meat, unseen)


def _native(solutions: Mapping[str, Solved]) -> dict[str, _core.Solution]:
    return {label: each.solution for label, each in solutions.items()}


def _read(
    consumer: Callable[..., _Result],
    plan: Plan,
    data: Data,
    inputs: Sequence[Input],
    run: Run,
    *arguments: object,
) -> _Result:
    """Runs one of the core's passes in this process."""
    values = None if data.rows is None else data.rows * len(inputs)
    if values is not None and values < _FEW_VALUES and data.size is None and not run.progress:
        threads = 1 if values < _TOO_FEW_TO_SHARE else run.thread_count
        return consumer(plan.native, data.open(inputs), threads, None, *arguments)
    total = data.size if data.size is not None or values is None else 8 * values
    with _unchanged(data), progress_bar(total, run.progress) as advance:
        return consumer(plan.native, data.open(inputs), run.thread_count, advance, *arguments)


@contextmanager
def _unchanged(data: Data) -> Iterator[None]:
    """The files must be as they were when first seen. If not, that explains any other error."""
    data.check_unchanged()
    try:
        yield
    except (DataError, OSError):
        data.check_unchanged()
        raise
    data.check_unchanged()
