"""What formulas and arrays share: options that name columns, and terms laid out as a plan."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from .. import _core
from ..basis.base import NumericVariable
from ..data.base import Column, Data
from ..errors import DataError
from ..execution import Run
from ..options import DEFAULT_RUN
from ..plan import AbsorbedFactor, Factor, Plan, Term, WeightKind
from ..plan.slots import Slots
from .expressions import Expressions
from .parser import parse_expression
from .placement import Placement, check_width
from .scope import Scope
from .variables import WHOLE_TERMS, Variable


class PlanOptions(NamedTuple):
    """The options of a fit that shape its plan."""

    weights: str | None = None
    weight_kind: WeightKind = "precision"
    where: str | None = None
    by: tuple[str, ...] = ()
    cluster: tuple[str, ...] = ()
    time: str | None = None
    folds: int | str = 1
    seed: int = 0
    drop_missing: bool = True
    is_penalized: bool = False

    @property
    def most_columns(self) -> int:
        return _core.limits["stored_columns" if self.is_penalized else "dense_columns"]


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
        self.most_columns = options.most_columns
        self.slots = Slots()
        self.placement = Placement(self.slots, data, run, may_scan, options.weight_kind)
        self.expressions = Expressions(scope, self.slots, WHOLE_TERMS, self.placement.standardize)
        self.option_columns: set[str] = set()
        self.absorbed: tuple[AbsorbedFactor, ...] = ()
        self._options = options
        self._offset: int | None = None
        if options.weights is not None:
            self.placement.weight = self.number_column("weights", options.weights)
            self.option_columns.add(scope.rename(options.weights))
        self._labels: dict[str, int] = {}
        if options.by:
            self._labels["group"] = self._group(options.by)
        if isinstance(options.folds, str):
            self._labels["fold"] = self._category("folds", options.folds)
        self._clusters = tuple(self._category("cluster", name) for name in options.cluster)
        if len(set(self._clusters)) < len(self._clusters):
            raise DataError(f"cluster names a column twice: {list(options.cluster)}")
        if options.time is not None:
            self._clusters = (self._time(options.time),)
        self.placement.group = self._labels.get("group")
        if options.where is not None:
            condition = parse_expression(options.where, scope)
            self.slots.text = condition.spell(scope.rename)
            self.placement.where, kind = self.expressions.condition(condition)
            if kind != "boolean":
                raise condition.error("where needs a condition, such as 'train == 1'")

    def _category(self, option: str, name: str) -> int:
        return self.levels(self.scope.declare_category(self.scope.option(option, name)))

    def _group(self, names: Sequence[str]) -> int:
        slots = [self._category("by", name) for name in names]
        if len(set(slots)) < len(slots):
            raise DataError(f"by names a column twice: {list(names)}")
        self.slots.text = ", ".join(map(self.slots.describe, slots))
        return self.slots.step("join", *slots) if len(slots) > 1 else slots[0]

    def _time(self, name: str) -> int:
        column = self.scope.option("time", name)
        if column.kind == "text":
            raise DataError(
                f"time: column {column.name!r} holds text, which has no order in time. "
                "Convert it to dates or numbers, or for a text file give date_format."
            )
        return self.levels(column)

    def levels(self, column: Column) -> int:
        """The slot of a column whose levels are no term's."""
        self.option_columns.add(column.name)
        return self.expressions.read(column, "level")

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
        others = [*responses.values(), self._offset, *self._labels.values(), *self._clusters]
        others += [slot for factor in self.absorbed for slot in factor.slots]
        return self.placement.expand(variables, others)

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
                check_width(len(columns) + count + len(responses), name, self.most_columns)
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
        if self.absorbed and options.folds != 1:
            raise ValueError(
                "a model with absorbed effects has no folds, since it cannot predict a level that "
                "a fold holds out. Leave out folds= and alpha=."
            )
        return self.slots.plan(
            columns,
            list(factors),
            column_names=(*names, *responses),
            response_count=len(responses),
            terms=tuple(laid_out),
            intercept=intercept and not self.absorbed,
            absorbed=self.absorbed,
            formula=formula,
            offset=self._offset,
            weight=self.placement.weight,
            weight_kind=options.weight_kind,
            where=self.placement.where,
            folds=1 if isinstance(options.folds, str) else options.folds,
            seed=options.seed,
            drop_missing=options.drop_missing,
            clusters=self._clusters,
            **self._labels,
        )
