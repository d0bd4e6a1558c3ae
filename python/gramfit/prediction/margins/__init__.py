"""Marginal effects and means: averages over some rows of what the model predicts for them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import _core
from ..._core.types import Floats
from ...arguments.categories import name_categories
from ...data.base import Data
from ...errors import DataError
from ...estimators.estimate import Estimate
from ...execution import Part, Pass, execute
from ...formatting import some
from ...formula import PlanBuilder, PlanOptions
from ...inference import coefficients, distributions
from ...inference.evaluation import Fitted
from ...inference.statistics import t_ratio
from ...options import READING, Options, check_value, checked, run_of
from ...plan import Plan
from ...plan.labels import ordered_keys
from ...plan.slots import input_names
from ...table import Table
from ..opening import open_rows
from ..scoring import counting_weights
from .scenarios import Scenarios
from .variable import Variable, find_variable

_MOST_PAIRED_LEVELS = 500
_NONE = -1
_OPTIONS = READING | {"weights", "where", "by"}


@dataclass
class _TotalColumns(Pass["_core.inference.ColumnTotals"]):
    plan: Plan
    tables: Sequence[tuple[Sequence[int], Sequence[int]]]

    def run(self, part: Part) -> _core.inference.ColumnTotals:
        reading = self.plan.native, part.sources, part.threads, part.progress
        return _core.inference.total_columns(*reading, self.tables)

    def merge(
        self, earlier: _core.inference.ColumnTotals, later: _core.inference.ColumnTotals
    ) -> _core.inference.ColumnTotals:
        earlier.merge(later)
        return earlier


class Margins:
    """Collects the margins of one call, and estimates them all in one pass."""

    def __init__(
        self, model: Fitted, wanted: str | Sequence[str], data: Any, options: Options
    ) -> None:
        self._names: list[Any] = list(wanted) if isinstance(wanted, list | tuple) else [wanted]
        if not self._names or not all(isinstance(name, str) for name in self._names):
            raise TypeError("give a variable's name, or a list of names, and then the data")
        options = checked(options, _OPTIONS, "a marginal effect or mean")
        self._model, self._options = model, options
        self._plan, self._rows = open_rows(model, data, options, options.get("weights"))
        self._scenarios = Scenarios(self._plan)
        self._averages: list[tuple[int, str]] = []
        self._margins: list[tuple[int, int]] = []
        self._terms: list[str] = []
        self._families: list[slice] = []
        self._notes: list[str] = []
        self._absorbed_tables: list[int] = []

    def effects(self, at: Any, pairwise: bool, level: float) -> Table:
        for variable in self._variables(at):
            if variable.labels or pairwise:
                self._add_differences(variable, pairwise)
            else:
                self._add_slope(variable)
        return self._table(level)

    def means(self, at: Any, level: float) -> Table:
        observed = _NONE
        if self._plan.absorbed:
            scenario, self._absorbed_tables = self._scenarios.add_observed()
            observed = self._add_average(scenario)
            self._notes.append(_WITHOUT_ERRORS)
        for variable in self._variables(at):
            if not variable.labels:
                raise DataError(f"{variable.name!r} is a number, so give its values as at=")
            for position, average in enumerate(self._add_settings(variable, is_whole=True)):
                self._add(variable.at(position), average, observed)
        return self._table(level)

    def _variables(self, at: Any) -> list[Variable]:
        if at is not None and len(self._names) > 1:
            raise ValueError("at= gives the values of one variable, so name only one")
        return [find_variable(self._model, self._plan, name, at) for name in self._names]

    def _add_differences(self, variable: Variable, pairwise: bool) -> None:
        count = len(variable.labels)
        if count < 2:
            raise DataError(
                f"a difference needs two values of {variable.name!r}. Give them as at=."
            )
        if pairwise and count > _MOST_PAIRED_LEVELS:
            raise DataError(
                f"{variable.name!r} has {count:,} levels, and the limit for pairwise differences "
                f"is {_MOST_PAIRED_LEVELS}. Choose some with at=."
            )
        averages, first = self._add_settings(variable, is_whole=False), len(self._terms)
        pairs = itertools.combinations(range(count), 2)
        for low, high in itertools.islice(pairs, None if pairwise else count - 1):
            self._add(f"{variable.at(high)} - {variable.at(low)}", averages[high], averages[low])
        if pairwise:
            self._families.append(slice(first, len(self._terms)))

    def _add_slope(self, variable: Variable) -> None:
        scenario, jumps = self._scenarios.add_slope(variable.slots)
        if scenario is None:
            plan = self._plan
            factors = [x.name for x in plan.factors if variable.name in input_names(plan, x.slot)]
            instead = f", or ask for {factors[0]!r}" if factors else ""
            raise DataError(
                f"the prediction has no slope in {variable.name!r}, only jumps. "
                f"Give values to compare as at={instead}."
            )
        self._add(variable.name, self._add_average(scenario))
        if jumps:
            self._notes.append(
                f"The slope of {variable.name} leaves out the jumps of {some(jumps)}. "
                "Differences between values, with at=, include them."
            )

    def _add_settings(self, variable: Variable, is_whole: bool) -> list[int]:
        scenarios = self._scenarios.add_settings(variable.slots, variable.labels, is_whole)
        return list(map(self._add_average, scenarios, variable.labels))

    def _add_average(self, scenario: int, label: str = "") -> int:
        self._averages.append((scenario, label))
        return len(self._averages) - 1

    def _add(self, term: str, average: int, subtracted: int = _NONE) -> None:
        self._terms.append(term)
        self._margins.append((average, subtracted))

    def _table(self, level: float) -> Table:
        """Reads the rows."""
        check_value("level", level)
        model, run = self._model, run_of(self._options)
        selection = _selection(model, self._rows, self._options)
        plan = self._scenarios.plan(selection)
        totals = execute(_TotalColumns(plan, self._scenarios.tables), self._rows, run)
        groups, df, found = _core.inference.margins(
            totals,
            model.solutions,
            run.thread_count,
            self._scenarios.scenarios,
            self._averages,
            self._margins,
            [factor.name for factor in plan.factors],
            self._absorbed_tables,
        )
        if not groups:
            raise DataError("no rows are left to average: each lacks a value or is left out")
        labels: dict[str, Any] = {"term": self._terms * len(groups)}
        if plan.group is not None:
            keys, order = ordered_keys(groups, selection.group_kind or self._plan.group_kind)
            labels = {"group": np.repeat(keys[order], len(self._terms)), **labels}
            df, found = df[order], found[order]
        estimates, se, df = found[..., 0], found[..., 1], df[:, np.newaxis]
        notes = self._notes + [_UNDETERMINED] * bool(np.isnan(estimates).any())
        adjusted = self._adjusted(estimates, se, df, level) if self._families else {}
        if adjusted and model.estimator.has_errors:
            notes.append(_ADJUSTED)
        figures = estimates.ravel(), se.ravel(), np.repeat(df, len(self._terms))
        is_exact = isinstance(model, Estimate) and model.solution.sse == 0
        table = coefficients.table_of(
            labels, *figures, is_exact, level, adjusted, notes, "estimate"
        )
        has_errors = model.estimator.has_errors and not self._absorbed_tables
        return table if has_errors else table.without("se", "t", "p", "low", "high")

    def _adjusted(
        self, estimates: Floats, se: Floats, df: Floats, level: float
    ) -> dict[str, Floats]:
        """Each variable's differences within a group are one family."""
        p = distributions.t_two_sided(t_ratio(estimates, se), df)
        counts = np.ones_like(p)
        for family in self._families:
            counts[:, family] = np.isfinite(p[:, family]).sum(axis=1, keepdims=True).clip(1)
            p[:, family] = _holm(p[:, family], counts[:, family])
        margin = np.empty_like(p)
        for count in np.unique(counts):
            alike = counts == count
            figures = se[alike], np.broadcast_to(df, se.shape)[alike]
            margin[alike] = coefficients.margin(*figures, 1 - (1 - level) / count, False)
        return {
            "p": p.ravel(),
            "low": (estimates - margin).ravel(),
            "high": (estimates + margin).ravel(),
        }


_ADJUSTED = "To allow for all the pairs, p-values are Holm's and intervals are Bonferroni's."
_WITHOUT_ERRORS = (
    "Absorbed effects have no standard errors, so these means have none. Their differences do: "
    "see marginal_effects."
)
_UNDETERMINED = (
    "NaN marks what the fitted data cannot determine, because they lack a level or a combination "
    "of levels or values."
)


def _holm(p: Floats, counts: Floats) -> Floats:
    """Within each row, of which `counts` entries are not NaN."""
    order = np.argsort(p, axis=1)
    stepped = np.take_along_axis(p, order, 1) * (counts - np.arange(p.shape[1]))
    adjusted = np.empty_like(p)
    np.put_along_axis(adjusted, order, np.maximum.accumulate(stepped, axis=1).clip(max=1), 1)
    return adjusted


def _selection(model: Fitted, rows: Data, options: Options) -> Plan:
    """The plan that says how much each row counts, and for one model in which group."""
    weights = counting_weights(model, rows, options.get("weights"))
    by = name_categories(options, (), None)[0].get("by", ()) if isinstance(model, Estimate) else ()
    chosen = PlanOptions(
        weights=weights.name if weights else None,
        where=options.get("where"),
        by=by,
    )
    return PlanBuilder(rows.columns(), chosen).plan([], {}, intercept=True)
