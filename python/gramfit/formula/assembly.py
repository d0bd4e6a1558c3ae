"""What formulas and arrays share: options that name columns, and terms laid out as a plan."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from .. import _core
from ..basis.base import Block
from ..basis.survey import Survey
from ..errors import DataError, FormulaError
from ..passes import Run
from ..plan import Factor, Plan, Term, WeightKind
from ..slots import Slots
from ..sources.base import Data
from .expressions import Expressions
from .parser import parse_expression
from .scope import Scope
from .variables import WHOLE_TERMS, Expandable, Variable


class Assembly:
    """One plan in the making. `option_columns` are those that weights, groups and folds take."""

    def __init__(
        self,
        scope: Scope,
        weights: str | None,
        weight_kind: WeightKind,
        where: str | None,
        by: str | None,
        cluster: str | None,
        folds: int | str,
    ) -> None:
        self.slots = Slots()
        self.expressions = Expressions(scope, self.slots, WHOLE_TERMS)
        self.option_columns: set[str] = set()
        self._scope = scope
        self._weight_kind = weight_kind
        self._folds = 1 if isinstance(folds, str) else folds
        self._offset: int | None = None
        self._weight = self._where = None
        self._expanded = 0
        if weights is not None:
            self._weight = self.number_column("weights", weights)
            self.option_columns.add(scope.rename(weights))
        self._labels: dict[str, int] = {}
        options = (("group", "by", by), ("cluster", "cluster", cluster), ("fold", "folds", folds))
        for field, option, name in options:
            if isinstance(name, str):
                column = scope.option(option, name)
                self._labels[field] = self.expressions.read(column, "level")
                self.option_columns.add(column.name)
        if where is not None:
            condition = parse_expression(where)
            self.slots.text = condition.spell(scope.rename)
            self._where, kind = self.expressions.value(condition)
            if kind != "boolean":
                raise condition.error("where needs a condition, such as 'train == 1'")

    def number_column(self, option: str, name: str) -> int:
        column = self._scope.option(option, name)
        if column.kind == "text":
            raise DataError(f"{option}: column {column.name!r} holds text, not numbers")
        return self.expressions.read(column, "number")

    def add_offset(self, slot: int) -> None:
        self._offset = slot if self._offset is None else self.slots.step("add", self._offset, slot)

    def survey(
        self,
        variables: Sequence[Variable],
        responses: Mapping[str, int],
        data: Data | None,
        run: Run,
        may_scan: bool,
    ) -> Survey | None:
        """A view of the rows that the fit will keep, if some basis needs one."""
        bases = [variable for variable in variables if isinstance(variable, Expandable)]
        for variable in bases:
            self._expanded += variable.basis.column_count(len(variable.arguments))
            _check_width(self._expanded, variable.name)
        bases = [variable for variable in bases if variable.basis.lacks()]
        if not bases:
            return None
        if data is None or not may_scan or not data.rereadable:
            reason = "this stream can be read only once"
            if data is None or not may_scan:
                reason = "an accumulator sees the rows a piece at a time"
            raise FormulaError(
                f"{bases[0].name} needs a first pass over all the rows, but {reason}. "
                f"Give it {bases[0].basis.lacks()}."
            )
        slots = self.slots.copy()
        needed = [*responses.values(), *(() if self._offset is None else [self._offset])]
        needed += [slots.is_level(slot, ()) for slot in self._labels.values()]
        for variable in variables:
            if isinstance(variable, Factor):
                is_input = slots.holds_levels(variable.slot)
                needed.append(slots.is_level(variable.slot, ()) if is_input else variable.slot)
            else:
                needed += variable.slots if isinstance(variable, Block) else variable.arguments
        kept = slots.step("not", slots.step("is_missing", *needed))
        if self._where is not None:
            kept = slots.step("and", self._where, kept)
        wishes = [(slot, x.basis.quantiles()) for x in bases for slot in x.arguments]
        return Survey(slots, kept, self._weight, self._weight_kind, wishes, data, run)

    def expand(self, variable: Expandable, survey: Survey | None) -> Block:
        self.slots.text = name = variable.name
        try:
            slots = variable.basis.expand(self.slots, variable.arguments, survey)
        except (DataError, FormulaError) as error:
            raise type(error)(f"{name}: {error}") from None
        if len(slots) == 1:
            return Block(name, slots, [name])
        labels = variable.basis.labels(len(variable.arguments))
        return Block(name, slots, [f"{name}[{label}]" for label in labels])

    def plan(
        self, terms: Sequence[Sequence[Block | Factor]], responses: Mapping[str, int], **fields: Any
    ) -> Plan:
        columns: list[int] = []
        names: list[str] = []
        products: dict[tuple[str, ...], tuple[int, ...]] = {(): (0,)}
        factors: dict[Factor, int] = {}
        laid_out = []
        for term in terms:
            name = ":".join(variable.name for variable in term)
            blocks = [variable for variable in term if isinstance(variable, Block)]
            key = tuple(block.name for block in blocks)
            if key not in products:
                count = math.prod(len(block.slots) for block in blocks)
                _check_width(len(columns) + count + len(responses), name)
                products[key] = tuple(range(len(columns) + 1, len(columns) + count + 1))
                self.slots.text = ":".join(key)
                # As in R, the first variable varies fastest.
                choices = [zip(x.slots, x.names, strict=True) for x in reversed(blocks)]
                for parts in itertools.product(*choices):
                    slots, labels = zip(*reversed(parts), strict=True)
                    columns.append(self.slots.normalized(self.slots.product(slots)))
                    names.append(":".join(labels))
            indices = [factors.setdefault(x, len(factors)) for x in term if isinstance(x, Factor)]
            counts = [(x.name, len(x.slots) if isinstance(x, Block) else 0) for x in term]
            laid_out.append(Term(name, products[key], tuple(indices), tuple(counts)))
        for name, slot in responses.items():
            self.slots.text = name
            if self._offset is not None:
                slot = self.slots.step("subtract", slot, self._offset)
            columns.append(self.slots.normalized(slot))
        return self.slots.plan(
            columns,
            list(factors),
            column_names=(*names, *responses),
            response_count=len(responses),
            terms=tuple(laid_out),
            offset=self._offset,
            weight=self._weight,
            weight_kind=self._weight_kind,
            where=self._where,
            folds=self._folds,
            **self._labels,
            **fields,
        )


def _check_width(count: int, name: str) -> None:
    if count > (limit := _core.limits["dense_columns"]):
        raise FormulaError(
            f"with {name[:100]!r} the model has more than {limit:,} columns of numbers, "
            "which is the limit"
        )
