"""The rows with a variable set or differentiated, as totals that one pass can give."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from ...plan import Factor, Plan
from ...plan.derivatives import Derivatives
from ...plan.replay import replay
from ...plan.slots import Slots

_OFFSET = -1

Scenario: TypeAlias = tuple[bool, list[tuple[int, int, list[int], list[bool]]]]
"""As in cpp/inference/margins.hpp."""


class Scenarios:
    """Builds the plan of the pass. `rows` is the model's plan for new rows.

    The pass computes the model's own columns too, so it drops and refuses what `predict` does.
    """

    def __init__(self, rows: Plan) -> None:
        self._rows = rows
        self._slots = Slots()
        self._values = replay(self._slots, rows)
        self._columns: dict[int, int] = {}
        self._factors: dict[int, str] = {}
        self._tables: dict[tuple[int, ...], tuple[int, dict[int, int]]] = {}
        self._table(())
        self.scenarios: list[Scenario] = []
        self._number_slots = [*rows.columns, *([] if rows.offset is None else [rows.offset])]
        for slot in self._number_slots:
            self._column(self._values[slot])
        self._level_slots = [(factor.slot, factor.name) for factor in rows.factors]
        self._level_slots += [(slot, each.name) for each in rows.absorbed for slot in each.slots]
        for slot, name in self._level_slots:
            self._factor(self._values[slot], name)

    def add_slope(self, inputs: Sequence[int]) -> tuple[int | None, list[str]]:
        """The scenario of the derivative by these inputs, unless that is 0, and where it jumps."""
        slopes = Derivatives(self._slots, self._rows, self._values, inputs)
        moved = {slot for slot in self._number_slots if slopes.of(slot) is not None}
        scenario = self._terms(slopes.of, self._values, (), moved)
        jumps = slopes.jumps + [
            name for slot, name in self._level_slots if slopes.of(slot) is not None
        ]
        if not scenario:
            return None, jumps
        self.scenarios.append((False, scenario))
        return len(self.scenarios) - 1, list(dict.fromkeys(jumps))

    def add_settings(
        self, slots: Sequence[int], labels: Sequence[str], is_whole: bool
    ) -> list[int]:
        """A scenario for each label, with these slots set to it.

        Unless it `is_whole`, a scenario has only the terms that this changes.
        """
        rows, scenarios = self._rows, []
        used = [x.slot for x in rows.factors if x.slot not in slots] + self._number_slots
        for label in labels:
            values = replay(self._slots, rows, self._constants(slots, label))
            changed = {slot for slot in used if values[slot] != self._values[slot]}
            counted = {*used, *slots} if is_whole else {*changed, *slots}
            terms = self._terms(values.__getitem__, values, slots, counted)
            scenarios.append(len(self.scenarios))
            self.scenarios.append((is_whole and rows.intercept, terms))
            if not changed:  # Only factors are set, so the same totals serve every level.
                return scenarios * len(labels)
        return scenarios

    def add_observed(self) -> tuple[int, list[int]]:
        """The scenario of the rows as they are, and the table of each absorbed factor's weights."""
        tables = []
        for each in self._rows.absorbed:
            key = tuple(self._factor(self._values[slot], each.name) for slot in each.slots)
            tables.append(self._table(key)[0])
        return self.add_settings((), [""], is_whole=True)[0], tables

    def _constants(self, slots: Sequence[int], label: str) -> dict[int, int]:
        """What stands in for the numbers among `slots`, and for tests of the levels among them."""
        numbers = {slot: label for slot in slots if not self._rows.reads_levels(slot)}
        for step, filled in self._rows.numbered_steps():
            if step.operation == "is_level" and step.arguments[0] in slots:
                numbers[filled[0]] = str(int(label in step.labels))
            elif step.operation == "cut" and filled[0] in slots:
                numbers[filled[0]] = str(step.labels.index(label))
        return {slot: self._slots.constant(float(value)) for slot, value in numbers.items()}

    def _terms(
        self,
        column_of: Callable[[int], int | None],
        values: Mapping[int, int],
        set_slots: Sequence[int],
        counted: set[int],
    ) -> list[tuple[int, int, list[int], list[bool]]]:
        """The totals of each term that has one of the `counted` slots."""
        rows, found = self._rows, []
        parts = [
            (number, [rows.columns[j - 1] for j in term.columns if j], term.factors)
            for number, term in enumerate(rows.terms)
        ]
        parts += [] if rows.offset is None else [(_OFFSET, [rows.offset], ())]
        for number, slots, indices in parts:
            factors = [rows.factors[index] for index in indices]
            is_set = [factor.slot in set_slots for factor in factors]
            if counted.isdisjoint([*slots, *(factor.slot for factor in factors)]):
                continue
            free = [factor for factor in factors if factor.slot not in set_slots]
            key = tuple(self._factor(values[factor.slot], factor.name) for factor in free)
            position, table = self._table(key)
            columns = [self._column(column_of(slot)) for slot in slots] or [0]
            places = [table.setdefault(column, len(table)) for column in columns]
            found.append((number, position, places, is_set))
        return found

    def _table(self, factors: tuple[int, ...]) -> tuple[int, dict[int, int]]:
        """Its number, and the place in it of each dense column. The weights come first."""
        return self._tables.setdefault(factors, (len(self._tables), {0: 0}))

    def _column(self, slot: int | None) -> int:
        slot = self._slots.constant(0) if slot is None else slot
        return self._columns.setdefault(slot, len(self._columns) + 1)

    def _factor(self, slot: int, name: str) -> int:
        self._factors.setdefault(slot, name)
        return list(self._factors).index(slot)

    @property
    def tables(self) -> list[tuple[Sequence[int], Sequence[int]]]:
        return [(factors, list(columns)) for factors, (_, columns) in self._tables.items()]

    def plan(self, selection: Plan) -> Plan:
        """With the weights, condition and groups of `selection`, or else the model's groups."""
        chosen = replay(self._slots, selection)
        slots = {name: getattr(selection, name) for name in ("weight", "where", "group")}
        fields = {name: chosen[slot] for name, slot in slots.items() if slot is not None}
        if self._rows.group is not None:
            fields["group"] = self._values[self._rows.group]
        factors = [Factor(name, slot, "text") for slot, name in self._factors.items()]
        return self._slots.plan(list(self._columns), factors, **fields)
