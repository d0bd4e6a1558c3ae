"""The one place where a fitted model is handed to the core, to be applied to rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..execution import Levels, Output, Part, Unseen
from ..plan import Floats, Plan
from .grouped import Grouped
from .statistics import Statistics

Fitted: TypeAlias = Estimate | Grouped
Sink: TypeAlias = Callable[[dict[str, Any], list[Any]], object]

_MODELS_HELD = 16_384


def evaluate(
    model: Fitted,
    plan: Plan,
    part: Part,
    outputs: Sequence[Output],
    sink: Sink | Floats,
    unseen: Unseen,
    errors: bool = False,
) -> None:
    """Gives `sink` a row of `outputs` for each row; see `_core.evaluate`.

    For groups, `plan.group` says whose model a row gets. With `errors`, "variance" is that of the
    fit under the model's covariance, and "mse" and "df" come too: one value, or one for each row.
    """
    if isinstance(model, Grouped):
        assert callable(sink)
        return _route(model, plan, part, outputs, sink, unseen, errors)
    meat = model.meat if errors else None
    if errors:
        assert callable(sink)
        model.require_least_squares("intervals")
        statistics, take = Statistics(model), sink

        def sink(values: dict[str, Any], kept: list[Any]) -> None:
            variance, mse = values["variance"], statistics.mse
            variance = variance * mse if meat is None else np.maximum(variance, 0)
            take({**values, "variance": variance, "mse": mse, "df": statistics.df_test}, kept)

    reading = plan.native, part.sources, part.threads, part.progress
    return _core.evaluate(*reading, outputs, sink, model.solution, meat, unseen)


def sum_squared_residuals(
    estimate: Estimate, plan: Plan, columns: Sequence[Floats | Levels], first_row: int
) -> _core.Sums:
    """The sums of some rows, unweighted, with w·e² in place of the response."""
    source = _core.array_source(columns, first_row=first_row)
    solutions = {"": estimate.solution}
    return _core.accumulate(plan.native, [source], 1, solutions=solutions, residual_use="response")


def _route(
    groups: Grouped,
    plan: Plan,
    part: Part,
    outputs: Sequence[Output],
    sink: Sink,
    unseen: Unseen,
    errors: bool,
) -> None:
    """Splits each batch by group. Rows that have no group come out as NaN."""
    alone = replace(plan, group=None)
    positions = {groups.labels[j]: j for j in groups.positions.values()}
    estimate_at = lru_cache(_MODELS_HELD)(groups.estimate)
    names = [*outputs, *(("mse", "df") if errors else ())]

    def split(_: object, columns: list[Any]) -> None:
        by_slot = dict(zip(plan.native.inputs_used, columns, strict=False))
        codes, labels = by_slot[plan.group or 0]
        results = {name: np.full(len(codes), np.nan) for name in names}
        order = np.argsort(codes, kind="stable")
        for chosen in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            if not len(chosen) or codes[chosen[0]] < 0:
                continue
            label, batches = labels[codes[chosen[0]]], list[dict[str, Any]]()
            picked = [
                (each[0][chosen], each[1]) if isinstance(each, tuple) else each[chosen]
                for each in map(by_slot.__getitem__, alone.native.inputs_used)
            ]
            source = _core.array_source(
                picked or [np.empty((len(chosen), 0))], (), "a group's batch"
            )

            def take(values: dict[str, Any], _: object, batches: Any = batches) -> None:
                batches.append(
                    dict(zip(values, np.broadcast_arrays(*values.values()), strict=True))
                )

            if label in positions:
                rows = Part(part.data, [source], 1)
                evaluate(estimate_at(positions[label]), alone, rows, outputs, take, unseen, errors)
                for name in names:
                    results[name][chosen] = np.concatenate([each[name] for each in batches])
            elif unseen == "raise":
                _core.evaluate(alone.native, [source], 1, None, ("weight",), take)
                if not all(np.isnan(each["weight"]).all() for each in batches):
                    raise DataError(
                        f"there is no model for the group {groups.key_of(label)!r}. "
                        "Pass unseen='nan' to get NaN for its rows."
                    )
        sink(results, columns[len(by_slot) :])

    _core.evaluate(Plan(()).native, part.sources, part.threads, part.progress, (), split)
