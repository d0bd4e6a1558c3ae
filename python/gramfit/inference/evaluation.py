"""The one place where a fitted model is handed to the core, to be applied to rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from .. import _core
from ..estimators.estimate import Estimate
from ..estimators.groups import GroupEstimates
from ..execution import Levels, Output, Part, Unseen
from ..plan import Floats, Plan

Fitted: TypeAlias = Estimate | GroupEstimates
Sink: TypeAlias = Callable[[dict[str, Any], list[Any]], object]


def evaluate(
    model: Fitted,
    plan: Plan,
    part: Part,
    outputs: Sequence[Output],
    sink: Sink | Floats,
    unseen: Unseen,
) -> None:
    """See `_core.evaluate`. For groups, `plan.group` says whose model a row gets."""
    reading = plan.native, part.sources, part.threads, part.progress
    _core.evaluate(*reading, outputs, sink, model.solutions, unseen)


def sum_squared_residuals(
    estimate: Estimate, plan: Plan, columns: Sequence[Floats | Levels], first_row: int
) -> _core.Sums:
    """The sums of some rows, unweighted, with w·e² in place of the response."""
    source = _core.array_source(columns, first_row=first_row)
    return _core.sum_squared_residuals(plan.native, [source], 1, None, estimate.solutions)
