"""Passes that run in this process."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

from .. import _core
from .._core.types import Levels, Output, Unseen
from ..data.base import Data
from ..errors import DataError
from ..plan import Floats, Input, Plan
from .base import Part, Pass, Result
from .progress import progress_bar
from .run import Run

Sink: TypeAlias = Callable[[dict[str, Floats], list[Floats | Levels]], object]

# A pass over fewer values in memory is over before a bar could be of use.
_FEW_VALUES = 1 << 22
_TOO_FEW_TO_SHARE = 1 << 12


def execute(
    work: Pass[Result], data: Data, run: Run, number: int = 0, first_row: int = 0
) -> Result:
    """Runs a pass on all the rows of `data`, as one part."""
    inputs = work.inputs
    values = None if data.rows is None else data.rows * len(inputs)
    if values is not None and values < _FEW_VALUES and data.size is None and not run.progress:
        threads = 1 if values < _TOO_FEW_TO_SHARE else run.thread_count
        return work.run(Part(data, data.open(inputs), threads, None, number, first_row))
    total = data.size if data.size is not None or values is None else 8 * values
    with unchanged(data), progress_bar(total, run.progress) as advance:
        return work.run(Part(data, data.open(inputs), run.thread_count, advance, number, first_row))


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
    execute(_Evaluate(plan, keep, (outputs, sink, solution, meat, unseen)), data, run)


@dataclass
class _Evaluate(Pass[None]):
    plan: Plan
    keep: Sequence[Input]
    arguments: tuple[Any, ...]

    @property
    def inputs(self) -> Sequence[Input]:
        return (*self.plan.inputs_used, *self.keep)

    def run(self, part: Part) -> None:
        _core.evaluate(self.plan.native, part.sources, part.threads, part.progress, *self.arguments)

    def merge(self, earlier: None, later: None) -> None:
        return None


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
