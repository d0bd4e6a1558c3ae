"""Streams the rows that a fit kept, with their residuals."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import execution
from ...arguments.columns import ROLES
from ...data import Renamed
from ...data.base import Data
from ...errors import DataError
from ...estimators.estimate import Estimate
from ...execution import Levels, Output, Run
from ...names import find_name
from ...plan import Floats, Input, Plan, Step


class Part(NamedTuple):
    """Consecutive kept rows. A frequency weight is `repeats`, and the other kind `precision`.

    `scaled` is the residual times √precision. `positions` are the rows' places in `columns`, which
    also hold the rows that were not kept, and `first_row` is the number of the first of those.
    """

    first_row: int
    positions: NDArray[np.intp]
    fit: Floats
    residual: Floats
    scaled: Floats
    repeats: Floats | None
    precision: Floats | None
    leverage: Floats | None
    columns: list[Floats | Levels]


class FittedRows:
    """Rows read as the fit read them: with its weights, its condition and its group."""

    def __init__(self, estimate: Estimate, rows: Data) -> None:
        self.estimate = estimate
        self._rows = _with_weights(estimate, rows)
        self.plan = _plan_for(estimate, [column.name for column in self._rows.columns()])
        self.unit = math.sqrt(estimate.solution.sse / estimate.n) or 1.0
        """A residual's usual size. In such units their powers stay in range."""

    def stream(
        self, run: Run, take: Callable[[Part], object], keep: Sequence[Input], *, leverage: bool
    ) -> None:
        plan, solution = self.plan, self.estimate.solution
        outputs: list[Output] = ["fit", "residual"]
        outputs += ["weight"] if plan.weight is not None else []
        outputs += ["variance"] if leverage else []
        rows_read = rows_kept = 0

        def sink(values: dict[str, Floats], columns: list[Any]) -> None:
            nonlocal rows_read, rows_kept
            first_row, size = rows_read, len(values["fit"])
            positions = np.flatnonzero(~np.isnan(values["fit"]))
            rows_read += size
            rows_kept += len(positions)
            if len(positions) < size:
                values = {name: each[positions] for name, each in values.items()}
            scaled = residual = values["residual"]
            weight, hat = values.get("weight"), values.get("variance")
            count, precision = (weight, None) if plan.weight_kind == "frequency" else (None, weight)
            if precision is not None:
                scaled = residual * np.sqrt(precision)
                hat = None if hat is None else hat * precision
            if len(positions):
                fit = values["fit"]
                take(
                    Part(
                        first_row, positions, fit, residual, scaled, count, precision, hat, columns
                    )
                )

        try:
            execution.evaluate(plan, self._rows, run, outputs, sink, solution=solution, keep=keep)
        except DataError as error:
            cause, advice, _ = str(error).partition(" Pass unseen=")
            if advice:
                raise DataError(f"{cause} Give the rows that the model was fitted to.") from None
            raise
        if not rows_kept:
            raise DataError(f"none of the {rows_read:,} rows read is one that the fit would keep")


def _with_weights(estimate: Estimate, rows: Data) -> Data:
    """The rows, with weights that came as an array under the name that the plan knows."""
    wanted, given = estimate.sample.spec.name_of(estimate.plan.weight), ROLES["weights"]
    is_given = any(column.name == given for column in rows.columns())
    if wanted == given and not is_given:
        raise DataError("the fit had an array of weights, so give it here too, as weights=")
    if is_given and wanted is None:
        raise DataError("the fit had no weights, so its residuals have none: leave out weights=")
    if not is_given or wanted is None or wanted == given:
        return rows
    return Renamed(rows, (given, wanted), (wanted, given))


def _plan_for(estimate: Estimate, names: Sequence[str]) -> Plan:
    fitted = estimate.plan

    def has_columns(plan: Plan) -> bool:
        return all(find_name(each.name, names) is not None for each in plan.inputs_used)

    # A column that the terms do not need still decides, by its gaps, which rows were dropped.
    plan = replace(fitted, group=None, folds=1, drop_missing=True)
    if not has_columns(plan):
        plan = replace(estimate.scoring_plan, weight=fitted.weight, where=fitted.where)
    if fitted.group is None:
        return plan
    slot = plan.slot_count
    steps = [Step("is_level", (fitted.group,), "by", labels=tuple(estimate.sums.groups))]
    if plan.where is not None:
        steps.append(Step("and", (slot, plan.where), "by"))
    of_group = replace(plan, steps=(*plan.steps, *steps), where=slot + len(steps) - 1)
    return of_group if has_columns(of_group) else plan
