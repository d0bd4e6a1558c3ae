"""Expands a plan's bases, after a first pass over the rows for those that the rows place."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from .. import _core
from ..basis.first_pass import Grouping, InputStatistics, find_groups
from ..data.base import Data
from ..errors import DataError, FormulaError
from ..execution import Run
from ..plan import Factor, WeightKind
from ..plan.slots import Slots
from .expressions import Expressions
from .syntax import Node
from .variables import Expandable, Variable, compile_basis


@dataclass
class Placement:
    """Only with `may_scan` is `data` read. The builder sets the slots as it comes to them."""

    slots: Slots
    data: Data | None
    run: Run
    may_scan: bool
    weight_kind: WeightKind
    weight: int | None = None
    where: int | None = None
    group: int | None = None
    has_read_rows: bool = False
    _grouping: Grouping | None = None
    _columns: dict[tuple[str, tuple[int, ...]], Sequence[int]] = field(default_factory=dict)

    def expand(
        self, variables: Collection[Variable], others: Iterable[int | None]
    ) -> dict[str, Sequence[int]]:
        """The columns of each basis among the variables, by its name.

        A fit drops the rows that lack one of the variables or of the `others`.
        """
        bases = [variable for variable in variables if isinstance(variable, Expandable)]
        width = 0
        for name, basis, arguments in bases:
            width += basis.column_count(len(arguments))
            check_width(width, name)
        new = [variable for variable in bases if variable.key not in self._columns]
        unplaced = [variable for variable in new if variable.basis.lacks()]
        found = self._first_pass(unplaced, variables, others) if unplaced else {}
        for variable in new:
            name, basis, arguments = variable
            self.slots.text = name
            statistics = found.get(basis.counts_dropped_rows)
            try:
                self._columns[variable.key] = basis.expand(self.slots, arguments, statistics)
            except (DataError, FormulaError) as error:
                raise type(error)(f"{name[:100]}: {error}") from None
        return {variable.name: self._columns[variable.key] for variable in bases}

    def standardize(self, node: Node, expressions: Expressions) -> int:
        """Inside an expression, which needs the result at once, it has a pass of its own."""
        outer = self.slots.text
        variable = compile_basis(node, node.spell(expressions.scope.rename), expressions)
        (slot,) = self.expand([variable], ())[variable.name]
        self.slots.text = outer
        return slot

    def _first_pass(
        self, bases: list[Expandable], variables: Collection[Variable], others: Iterable[int | None]
    ) -> dict[bool, InputStatistics]:
        """What the rows say of the bases' inputs, with and without the rows that a fit drops."""
        data = self._data_for_first_pass(bases[0])
        self.has_read_rows = True
        if self.group is not None and self._grouping is None:
            self._grouping = find_groups(self.slots, self.group, self.where, data, self.run)
            self.slots.text = bases[0].name
            labels = self._grouping.labels
            (self.slots.group_number,) = self.slots.wide_step(
                "level_number", [self.group], 1, (), labels
            )
        needed = [*others, self.weight]
        for variable in variables:
            needed += [variable.slot] if isinstance(variable, Factor) else variable.slots
        slots = self.slots.copy()
        is_missing = slots.step(
            "is_missing", *(slots.as_number(x) for x in needed if x is not None)
        )
        chosen = slots.constant(1) if self.where is None else self.where
        complete = slots.step("and", chosen, slots.step("not", is_missing))
        found = {}
        for counts_dropped, kept in ((True, chosen), (False, complete)):
            alike = [x for x in bases if x.basis.counts_dropped_rows == counts_dropped]
            if requests := [(slot, x.basis.quantiles()) for x in alike for slot in x.slots]:
                found[counts_dropped] = InputStatistics(
                    slots,
                    kept,
                    self.weight,
                    self.weight_kind,
                    requests,
                    data,
                    self.run,
                    self._grouping,
                )
        return found

    def _data_for_first_pass(self, variable: Expandable) -> Data:
        need = "needs a first pass over all the rows, but"
        if self.data is not None and not self.data.rereadable:
            fault = f"{need} this stream can be read only once"
        elif self.data is None or not self.may_scan:
            fault = f"{need} an accumulator or a rolling fit sees them a piece at a time"
        else:
            return self.data
        raise FormulaError(f"{variable.name[:100]} {fault}. Give it {variable.basis.lacks()}.")


def check_width(count: int, name: str, limit: int = _core.limits["dense_columns"]) -> None:
    if count > limit:
        raise FormulaError(
            f"with {name[:100]!r} the model has more than {limit:,} columns of numbers, "
            "which is the limit"
        )
