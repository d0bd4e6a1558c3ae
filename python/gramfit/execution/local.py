"""Passes that run in this process."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol, TypeAlias, TypeVar

from .. import _core
from .._core.types import Levels, Output, ResidualUse, Scores, Unseen
from ..data.base import Data
from ..errors import DataError
from ..plan import Floats, Input, Plan
from .progress import progress_bar
from .run import Run

Sink: TypeAlias = Callable[[dict[str, Floats], list[Floats | Levels]], object]

_Result = TypeVar("_Result")
# A pass over fewer values in memory is over before a bar could be of use.
_FEW_VALUES = 1 << 22
_TOO_FEW_TO_SHARE = 1 << 12


class Solved(Protocol):
    """Holds a solution and, unlike one, can be pickled for another process."""

    @property
    def solution(self) -> _core.Solution: ...


def accumulate(
    plan: Plan,
    data: Data,
    run: Run,
    first_row: int = 0,
    qr: bool = False,
    solutions: Mapping[str, Solved] | None = None,
    residual_use: ResidualUse = "HC0",
) -> _core.Sums:
    solved = None if solutions is None else _native(solutions)
    inputs = plan.inputs_used
    return _read(_core.accumulate, plan, data, inputs, run, first_row, qr, solved, residual_use)


def cluster_scores(plan: Plan, data: Data, run: Run, solutions: Mapping[str, Solved]) -> Scores:
    return _read(_core.cluster_scores, plan, data, plan.inputs_used, run, _native(solutions))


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
    with unchanged(data), progress_bar(total, run.progress) as advance:
        return consumer(plan.native, data.open(inputs), run.thread_count, advance, *arguments)


@contextmanager
def unchanged(data: Data) -> Iterator[None]:
    """The files must be as they were when first seen. If not, that explains any other error."""
    data.check_unchanged()
    try:
        yield
    except (DataError, OSError):
        data.check_unchanged()
        raise
    data.check_unchanged()
