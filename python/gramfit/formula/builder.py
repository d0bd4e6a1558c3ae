"""What formulas and arrays share: options that name columns, and terms laid out as a plan."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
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
        self.slots = Slots()
        self.expressions = Expressions(scope, self.slots, WHOLE_TERMS)
        self.option_columns: set[str] = set()
        self._options, self._data, self._run, self._may_scan = options, data, run, may_scan
        self._statistics: dict[bool, InputStatistics] = {}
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

    @property
    def has_read_rows(self) -> bool:
        return bool(self._statistics)

    def number_column(self, option: str, name: str) -> int:
        column = self.scope.option(option, name)
        if column.kind == "text":
            raise DataError(f"{option}: column {column.name!r} holds text, not numbers")
        return self.expressions.read(column, "number")

    def add_offset(self, slot: int) -> None:
        self._offset = slot if self._offset is None else self.slots.step("add", self._offset, slot)

    def first_pass(self, variables: Sequence[Variable], responses: Mapping[str, int]) -> None:
        """Looks at the rows, if some basis needs that."""
        bases = [variable for variable in variables if isinstance(variable, Expandable)]
        width = 0
        for name, basis, arguments in bases:
            width += basis.column_count(len(arguments))
            _check_width(width, name)
        bases = [variable for variable in bases if variable.basis.lacks()]
        if not bases:
            return
        data, run = self._data_for_first_pass(bases[0]), self._run
        if "group" in self._labels:
            raise FormulaError(
                f"{bases[0].name[:100]} is placed by the rows, so with by= each group's model "
                f"would depend on the other groups. Give it {bases[0].basis.lacks()}."
            )
        slots = self.slots.copy()
        needed = [*responses.values(), *(() if self._offset is None else [self._offset])]
        needed += [] if self._weight is None else [self._weight]
        needed += [slots.is_level(slot, ()) for slot in self._labels.values()]
        for variable in variables:
            if isinstance(variable, Factor):
                is_input = slots.holds_levels(variable.slot)
                needed.append(slots.is_level(variable.slot, ()) if is_input else variable.slot)
            else:
                needed += (
                    variable.slots if isinstance(variable, NumericVariable) else variable.arguments
                )
        chosen = slots.constant(1) if self._where is None else self._where
        complete = slots.step("and", chosen, slots.step("not", slots.step("is_missing", *needed)))
        weighting = self._weight, self._options.weight_kind
        for counts_dropped, kept in ((True, chosen), (False, complete)):
            alike = [x for x in bases if x.basis.counts_dropped_rows == counts_dropped]
            if requests := [(slot, x.basis.quantiles()) for x in alike for slot in x.arguments]:
                self._statistics[counts_dropped] = InputStatistics(
                    slots, kept, *weighting, requests, data, run
                )

    def _data_for_first_pass(self, variable: Expandable) -> Data:
        if self._data is not None and not self._data.rereadable:
            reason = "this stream can be read only once"
        elif self._data is None or not self._may_scan:
            reason = "an accumulator sees them a piece at a time"
        else:
            return self._data
        raise FormulaError(
            f"{variable.name[:100]} needs a first pass over all the rows, but {reason}. "
            f"Give it {variable.basis.lacks()}."
        )

    def expand(self, variable: Expandable) -> Sequence[int]:
        self.slots.text = variable.name
        statistics = self._statistics.get(variable.basis.counts_dropped_rows)
        try:
            return variable.basis.expand(self.slots, variable.arguments, statistics)
        except (DataError, FormulaError) as error:
            raise type(error)(f"{variable.name[:100]}: {error}") from None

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
                _check_width(len(columns) + count + len(responses), name)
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


def _check_width(count: int, name: str) -> None:
    if count > (limit := _core.limits["dense_columns"]):
        raise FormulaError(
            f"with {name[:100]!r} the model has more than {limit:,} columns of numbers, "
            "which is the limit"
        )
