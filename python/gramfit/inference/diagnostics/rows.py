"""The pass over the rows that a fit kept, on which the checks and the plots build."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._core import RunningStatistics
from ...arguments.columns import ROLES
from ...data import Renamed
from ...data.base import Data
from ...errors import DataError
from ...estimators.estimate import Estimate
from ...execution import Levels, Output, Part, Pass, Run, execute
from ...plan import Floats, Input, Plan
from ...plan.editing import for_fitted_rows
from ...quantiles import one_pass_histogram
from ..evaluation import evaluate

Columns: TypeAlias = dict[Any, NDArray[Any]]


class TopRows:
    """`columns` hold `size` rows, highest first. Of ties the earlier wins. NaN never does."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._scores: Floats = np.empty(0)
        self.columns: Columns = {}

    def add(self, scores: Floats, describe: Callable[[NDArray[np.intp]], Columns]) -> None:
        """`describe` gives the columns to keep, at the few positions that may matter."""
        least = self._scores[-1] if len(self._scores) == self._size else -math.inf
        found = np.flatnonzero(scores > least)
        if len(found) > self._size:
            found = found[scores[found] >= np.partition(scores[found], -self._size)[-self._size]]
        if len(found) or not self.columns:
            scores = np.concatenate([self._scores, scores[found]])
            order = np.argsort(-scores, kind="stable")[: self._size]
            self._scores = scores[order]
            self.columns = {
                name: np.concatenate([self.columns.get(name, new[:0]), new])[order]
                for name, new in describe(found).items()
            }

    def merge(self, later: TopRows) -> None:
        self.add(later._scores, lambda at: {name: x[at] for name, x in later.columns.items()})


class Residuals(NamedTuple):
    """Consecutive kept rows. A frequency weight is `repeats`, and the other kind `precision`.

    `scaled` is the residual times √precision. `positions` are the rows' places in `columns`, which
    also hold the rows that were not kept. Those have `length` rows, from number `first_row` on.
    """

    first_row: int
    length: int
    positions: NDArray[np.intp]
    fit: Floats
    residual: Floats
    scaled: Floats
    repeats: Floats | None
    precision: Floats | None
    leverage: Floats | None
    columns: list[Floats | Levels]


class ResidualSummary:
    """`histogram` is of the scaled residuals, and `moments` are of those over the pass's `unit`.

    A pass adds `top` rows, the statistics of `inputs` and `sums` as it needs them.
    """

    def __init__(self, top: dict[str, TopRows]) -> None:
        self.rows_read = 0
        self.histogram, self.moments = one_pass_histogram(), RunningStatistics()
        self.top = top
        self.inputs: dict[Input, RunningStatistics] = defaultdict(RunningStatistics)
        self.sums: list[Any] = []


class ResidualPass(Pass[ResidualSummary]):
    """Reads rows as the fit read them: with its weights, its condition and its group."""

    needs_leverage = False

    def __init__(self, estimate: Estimate, rows: Data) -> None:
        self.estimate = estimate
        self.plan = fitted_plan(estimate, rows)
        self.unit = math.sqrt(estimate.solution.sse / estimate.n) or 1.0
        """A residual's usual size. In such units their powers stay in range."""

    @abstractmethod
    def start(self) -> ResidualSummary:
        """The summary of no rows."""

    @abstractmethod
    def add(self, summary: ResidualSummary, rows: Residuals) -> None:
        """Adds what is the pass's own."""

    def summarise(self, rows: Data, run: Run) -> ResidualSummary:
        summary = execute(self, with_weights(self.estimate, rows), run)
        if not summary.moments.rows:
            read = summary.rows_read
            raise DataError(f"none of the {read:,} rows read is one that the fit would keep")
        return summary

    def run(self, part: Part) -> ResidualSummary:
        summary, plan = self.start(), self.plan

        def sink(values: dict[str, Floats], columns: list[Any]) -> None:
            first_row, size = part.first_row + summary.rows_read, len(values["fit"])
            summary.rows_read += size
            kept = np.flatnonzero(~np.isnan(values["fit"]))
            if len(kept) < size:
                values = {name: each[kept] for name, each in values.items()}
            fit, residual, weight = values["fit"], values["residual"], values.get("weight")
            scaled, hat = scaled_outputs(plan, values)
            count, precision = (weight, None) if plan.weight_kind == "frequency" else (None, weight)
            summary.histogram.add(scaled, count)
            summary.moments.add(scaled / self.unit, count)
            if len(kept):
                rows = first_row, size, kept, fit, residual, scaled, count, precision, hat, columns
                self.add(summary, Residuals(*rows))

        evaluate(
            self.estimate, plan, part, wanted_outputs(plan, self.needs_leverage), sink, "require"
        )
        return summary

    def merge(self, earlier: ResidualSummary, later: ResidualSummary) -> ResidualSummary:
        earlier.histogram.merge(later.histogram)
        earlier.moments.merge(later.moments)
        for name, rows in later.top.items():
            if rows.columns and not self.needs_row_numbers:
                rows.columns["row"] += earlier.rows_read
            earlier.top[name].merge(rows)
        for each, statistics in later.inputs.items():
            earlier.inputs[each].merge(statistics)
        earlier.rows_read += later.rows_read
        return earlier


def fitted_plan(estimate: Estimate, rows: Data) -> Plan:
    names = [column.name for column in with_weights(estimate, rows).columns()]
    return for_fitted_rows(estimate.plan, estimate.response, estimate.sums.groups, names)


def wanted_outputs(plan: Plan, has_leverage: bool) -> list[Output]:
    outputs: list[Output] = ["fit", "residual"]
    outputs += ["weight"] if plan.weight is not None else []
    return [*outputs, "variance"] if has_leverage else outputs


def scaled_outputs(plan: Plan, values: dict[str, Floats]) -> tuple[Floats, Floats | None]:
    """The residuals times √precision, and the leverages if they were asked for."""
    residual, variance = values["residual"], values.get("variance")
    if plan.weight is None or plan.weight_kind == "frequency":
        return residual, variance
    weight = values["weight"]
    return residual * np.sqrt(weight), None if variance is None else variance * weight


def with_weights(estimate: Estimate, rows: Data) -> Data:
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
