"""What formulas and arrays share: options that name columns, and terms laid out as a plan."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from .. import _core
from ..basis.base import NumericVariable
from ..basis.first_pass import InputStatistics
from ..data.base import Column, Data
from ..errors import DataError, FormulaError
from ..execution import Run
from ..options import DEFAULT_RUN
from ..plan import Factor, Plan, Term, WeightKind
from ..plan.slots import Slots
from .expressions import Expressions
from .parser import parse_expression
from .scope import Scope
from .variables import WHOLE_TERMS, Expandable, Variable


class PlanOptions(NamedTuple):
    """The options of a fit that shape its plan."""

    weights: str | None = None
    weight_kind: WeightKind = "precision"
    where: str | None = None
    by: str | None = None
    cluster: str | None = None
    folds: int | str = 1
    seed: int = 0
    drop_missing: bool = True
    is_penalized: bool = False


class PlanBuilder:
    """One plan in the making. `option_columns` are those that weights, groups and folds take.

    With `may_scan`, bases may read `data` to place themselves.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        options: PlanOptions,
        data: Data | None = None,
        run: Run = DEFAULT_RUN,
        may_scan: bool = False,
    ) -> None:
        self.scope = scope = Scope(columns)
        self.most_columns = _core.limits[
            "stored_columns" if options.is_penalized else "dense_columns"
        ]
        self.slots = Slots()
        self.expressions = Expressions(scope, self.slots, WHOLE_TERMS)
        self.option_columns: set[str] = set()
        self._options, self._data, self._run, self._may_scan = options, data, run, may_scan
        self.has_read_rows = False
        self._offset: int | None = None
        self._weight = self._where = None
        if options.weights is not None:
            self._weight = self.number_column("weights", options.weights)
            self.option_columns.add(scope.rename(options.weights))
        self._labels: dict[str, int] = {}
        for field, option in (("group", "by"), ("cluster", "cluster"), ("fold", "folds")):
            if isinstance(name := getattr(options, option), str):
                column = scope.declare_category(scope.option(option, name))
                self._labels[field] = self.expressions.read(column, "level")
                self.option_columns.add(column.name)
        if options.where is not None:
            condition = parse_expression(options.where, scope)
            self.slots.text = condition.spell(scope.rename)
            self._where, kind = self.expressions.value(condition)
            if kind != "boolean":
                raise condition.error("where needs a condition, such as 'train == 1'")

    def number_column(self, option: str, name: str) -> int:
        column = self.scope.option(option, name)
        if column.kind == "text":
            raise DataError(f"{option}: column {column.name!r} holds text, not numbers")
        return self.expressions.read(column, "number")

    def add_offset(self, slot: int) -> None:
        self._offset = slot if self._offset is None else self.slots.step("add", self._offset, slot)

    def expand_bases(
        self, variables: Collection[Variable], responses: Mapping[str, int]
    ) -> dict[str, Sequence[int]]:
        """The columns of each basis among the variables, by its name."""
        bases = [variable for variable in variables if isinstance(variable, Expandable)]
        width = 0
        for name, basis, arguments in bases:
            width += basis.column_count(len(arguments))
            _check_width(width, name)
        unplaced = [variable for variable in bases if variable.basis.lacks()]
        found = self._first_pass(unplaced, variables, responses) if unplaced else {}
        columns = {}
        for name, basis, arguments in bases:
            self.slots.text = name
            statistics = found.get(basis.counts_dropped_rows)
            try:
                columns[name] = basis.expand(self.slots, arguments, statistics)
            except (DataError, FormulaError) as error:
                raise type(error)(f"{name[:100]}: {error}") from None
        return columns

    def _first_pass(
        self, bases: list[Expandable], variables: Collection[Variable], responses: Mapping[str, int]
    ) -> dict[bool, InputStatistics]:
        """What the rows say of the bases' inputs, with and without the rows that a fit drops."""
        data = self._data_for_first_pass(bases[0])
        self.has_read_rows = True
        needed = [*responses.values(), self._offset, self._weight, *self._labels.values()]
        for variable in variables:
            needed += [variable.slot] if isinstance(variable, Factor) else variable.slots
        slots = self.slots.copy()
        is_missing = slots.step(
            "is_missing", *(slots.as_number(x) for x in needed if x is not None)
        )
        chosen = slots.constant(1) if self._where is None else self._where
        complete = slots.step("and", chosen, slots.step("not", is_missing))
        weighting = self._weight, self._options.weight_kind
        found = {}
        for counts_dropped, kept in ((True, chosen), (False, complete)):
            alike = [x for x in bases if x.basis.counts_dropped_rows == counts_dropped]
            if requests := [(slot, x.basis.quantiles()) for x in alike for slot in x.slots]:
                found[counts_dropped] = InputStatistics(
                    slots, kept, *weighting, requests, data, self._run
                )
        return found

    def _data_for_first_pass(self, variable: Expandable) -> Data:
        need = "needs a first pass over all the rows, but"
        if self._data is not None and not self._data.rereadable:
            fault = f"{need} this stream can be read only once"
        elif self._data is None or not self._may_scan:
            fault = f"{need} an accumulator sees them a piece at a time"
        elif "group" in self._labels:
            fault = (
                "is placed by the rows, so with by= each group's model "
                "would depend on the other groups"
            )
        else:
            return self._data
        raise FormulaError(f"{variable.name[:100]} {fault}. Give it {variable.basis.lacks()}.")

    def plan(
        self,
        terms: Sequence[Sequence[NumericVariable | Factor]],
        responses: Mapping[str, int],
        intercept: bool,
        formula: str | None = None,
    ) -> Plan:
        columns: list[int] = []
        names: list[str] = []
        products: dict[tuple[str, ...], tuple[int, ...]] = {(): (0,)}
        factors: dict[Factor, int] = {}
        laid_out = []
        for term in terms:
            name = ":".join(variable.name for variable in term)
            numeric = [variable for variable in term if isinstance(variable, NumericVariable)]
            key = tuple(each.name for each in numeric)
            if key not in products:
                count = math.prod(len(each.slots) for each in numeric)
                _check_width(len(columns) + count + len(responses), name, self.most_columns)
                products[key] = tuple(range(len(columns) + 1, len(columns) + count + 1))
                self.slots.text = ":".join(key)
                # As in R, the first variable varies fastest.
                choices = [zip(x.slots, x.names, strict=True) for x in reversed(numeric)]
                for parts in itertools.product(*choices):
                    slots, labels = zip(*reversed(parts), strict=True)
                    columns.append(self.slots.normalized(self.slots.fold("multiply", slots)))
                    names.append(":".join(labels))
            indices = [factors.setdefault(x, len(factors)) for x in term if isinstance(x, Factor)]
            counts = [(x.name, len(x.slots) if isinstance(x, NumericVariable) else 0) for x in term]
            laid_out.append(Term(name, products[key], tuple(indices), tuple(counts)))
        for name, slot in responses.items():
            self.slots.text = name
            if self._offset is not None:
                slot = self.slots.step("subtract", slot, self._offset)
            columns.append(self.slots.normalized(slot))
        options = self._options
        return self.slots.plan(
            columns,
            list(factors),
            column_names=(*names, *responses),
            response_count=len(responses),
            terms=tuple(laid_out),
            intercept=intercept,
            formula=formula,
            offset=self._offset,
            weight=self._weight,
            weight_kind=options.weight_kind,
            where=self._where,
            folds=1 if isinstance(options.folds, str) else options.folds,
            seed=options.seed,
            drop_missing=options.drop_missing,
            **self._labels,
        )


def _check_width(count: int, name: str, limit: int = _core.limits["dense_columns"]) -> None:
    if count > limit:
        raise FormulaError(
            f"with {name[:100]!r} the model has more than {limit:,} columns of numbers, "
            "which is the limit"
        )
