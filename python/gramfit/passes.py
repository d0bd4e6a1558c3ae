"""Every pass over the rows starts here."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from .plan import Floats, Input, Plan
from .sources.base import Data

Output: TypeAlias = Literal["fit", "variance", "response", "weight", "dense", "design"]
Levels: TypeAlias = tuple[NDArray[np.int32], list[str]]
Sink: TypeAlias = Callable[[dict[str, Floats], list[Floats | Levels]], object]
Unseen: TypeAlias = Literal["raise", "nan", "ignore"]
ResidualUse: TypeAlias = Literal["HC0", "HC2", "HC3", "response"]
Scores: TypeAlias = dict[str, tuple[list[str], Floats]]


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
    solutions: dict[str, _core.Solution] | None = None,
    residual_use: ResidualUse = "HC0",
) -> _core.State:
    """The sums of the rows; see `_core.accumulate`."""
    sources = data.open(plan.inputs_used)
    return _core.accumulate(
        plan.native, sources, run.thread_count, None, first_row, qr, solutions, residual_use
    )


def cluster_scores(
    plan: Plan, data: Data, run: Run, solutions: dict[str, _core.Solution]
) -> Scores:
    """Each cluster's sum of scores; see `_core.cluster_scores`."""
    sources = data.open(plan.inputs_used)
    return _core.cluster_scores(plan.native, sources, run.thread_count, None, solutions)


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
    sources = data.open((*plan.inputs_used, *keep))
    _core.evaluate(
        plan.native, sources, run.thread_count, None, outputs, sink, solution, meat, unseen
    )
