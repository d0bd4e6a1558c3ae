"""Collects a plan's inputs and steps, each once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.types import Floats
from ..errors import FormulaError
from .editing import renumbered
from .plan import BY_GROUP, Factor, Input, Plan, Step

MAX_VALUES = 40_000
MAX_CONSTANTS = 1_000_000
_LONGEST_STEP_TEXT = 100


class Slots:
    """Hands out provisional slots: inputs count down from -1, and steps' results up from 0.

    `plan` renumbers them once the count of inputs is known. New steps are labelled with `text`.
    """

    def __init__(self) -> None:
        self.text = ""
        self.group_number: int | None = None
        """The slot that picks a row's parameters where each group has its own."""
        self._inputs: dict[Input, int] = {}
        self._steps: list[Step] = []
        self._results: dict[tuple[object, ...], range] = {}
        self._count = self._constants = 0
        self._exact: set[int] = set()
        self._cancelling: set[int] = set()

    def copy(self) -> Slots:
        other = Slots()
        for name, value in vars(self).items():
            setattr(other, name, value.copy() if hasattr(value, "copy") else value)
        return other

    def input(self, wanted: Input) -> int:
        return self._inputs.setdefault(wanted, -1 - len(self._inputs))

    def as_number(self, slot: int) -> int:
        """The slot, or if it holds levels a number that is missing in the same rows."""
        holds_levels = (
            list(self._inputs)[-1 - slot].role == "level"
            if slot < 0
            else self._step_of(slot).operation == "join"
        )
        return self.is_level(slot, ()) if holds_levels else slot

    def describe(self, slot: int) -> str:
        """The column's name, or the text of the step that fills the slot."""
        if slot < 0:
            return list(self._inputs)[-1 - slot].name
        return self._step_of(slot).text

    def _step_of(self, slot: int) -> Step:
        steps = zip(self._steps, self._results.values(), strict=True)
        return next(step for step, results in steps if slot in results)

    def count_constants(self, count: int) -> None:
        """Bounds the lists that a short text can spell with ranges."""
        self._constants += count
        if self._constants > MAX_CONSTANTS:
            raise FormulaError(
                f"the model lists more than {MAX_CONSTANTS:,} constants, which is the limit"
            )

    def wide_step(
        self,
        operation: str,
        arguments: Sequence[int],
        width: int,
        parameters: Sequence[float] = (),
        labels: Sequence[str] = (),
        function: Callable[[Floats], Floats] | None = None,
    ) -> range:
        arguments, labels = tuple(arguments), tuple(labels)
        parameters = tuple(map(float, parameters))
        self.count_constants(len(parameters) + len(labels))
        key = (operation, arguments, width, parameters, labels, id(function))
        if key not in self._results:
            text = self.text
            if len(text) > _LONGEST_STEP_TEXT:
                text = text[:_LONGEST_STEP_TEXT] + "..."
            self._steps.append(
                Step(operation, arguments, text, width, parameters, labels, function)
            )
            self._results[key] = range(self._count, self._count + width)
            self._count += width
            if self._count > MAX_VALUES:
                raise FormulaError(
                    f"the model computes more than {MAX_VALUES:,} values for each row, "
                    "which is the limit"
                )
        return self._results[key]

    def step(self, operation: str, *arguments: int, parameters: Sequence[float] = ()) -> int:
        if operation in ("add", "multiply"):
            arguments = tuple(sorted(arguments))
        slot = self.wide_step(operation, arguments, 1, parameters)[0]
        if operation in ("add", "subtract", "multiply", "negate"):
            self._exact.add(slot)
            suspects = self._exact if operation in ("add", "subtract") else self._cancelling
            if not suspects.isdisjoint(arguments):
                self._cancelling.add(slot)
        return slot

    def constant(self, value: float) -> int:
        return self.step("constant", parameters=[value])

    def placed_step(
        self, operation: str, arguments: Sequence[int], width: int, parameters: Sequence[ArrayLike]
    ) -> range:
        """Each parameter is one number, or an array with one for each group."""
        table = np.empty((max(map(np.size, parameters)), len(parameters)))
        for column, values in zip(table.T, parameters, strict=True):
            column[:] = values
        if len(table) == 1 or self.group_number is None:
            return self.wide_step(operation, arguments, width, table[0].tolist())
        if table.size > MAX_CONSTANTS // 2:
            raise FormulaError(
                f"it takes {len(parameters)} numbers in each of {len(table):,} groups, and the "
                f"limit is {MAX_CONSTANTS // 2:,} in all. Give it bounds or knots for all groups."
            )
        arguments = (self.group_number, *arguments)
        return self.wide_step(BY_GROUP + operation, arguments, width, [len(table), *table.flat])

    def placed_constant(self, value: ArrayLike) -> int:
        return self.placed_step("constant", (), 1, [value])[0]

    def is_level(self, slot: int, labels: Sequence[str]) -> int:
        return self.wide_step("is_level", [slot], 1, labels=sorted(set(labels)))[0]

    def fold(self, operation: str, slots: Sequence[int]) -> int:
        """The slots joined from left to right by an operation of two arguments."""
        return reduce(partial(self.step, operation), slots)

    def power(self, slot: int, exponent: int) -> int:
        """A positive whole power, as products, which keep their rounding error."""
        if exponent == 1:
            return slot
        half = exponent // 2
        return self.step("multiply", self.power(slot, half), self.power(slot, exponent - half))

    def normalized(self, slot: int) -> int:
        """The slot, fit to be a dense column: a sum that cancels leaves too much in `low`."""
        return self.step("normalize", slot) if slot in self._cancelling else slot

    def plan(self, columns: Sequence[int], factors: Sequence[Factor] = (), **fields: Any) -> Plan:
        """The plan with these fields, whose slots are provisional."""
        inputs, steps = tuple(self._inputs), tuple(self._steps)
        factors = [
            replace(x, declared_levels=self._step_of(x.slot).labels)
            if x.slot >= 0 and x.kind == "text"
            else x
            for x in factors
        ]
        plan = Plan(inputs, tuple(columns), steps=steps, factors=tuple(factors), **fields)
        return renumbered(plan, lambda slot: -1 - slot if slot < 0 else len(inputs) + slot)


def slots_behind(plan: Plan, slots: Iterable[int | None]) -> set[int]:
    """These slots, and all that they are computed from."""
    needed = {slot for slot in slots if slot is not None}
    for step, filled in reversed(list(plan.numbered_steps())):
        if not needed.isdisjoint(filled):
            needed.update(step.arguments)
    return needed


def input_names(plan: Plan, slot: int | None) -> tuple[str, ...]:
    """The columns that a slot is computed from, in the plan's order."""
    needed = slots_behind(plan, [slot])
    names = (source.name for index, source in enumerate(plan.inputs) if index in needed)
    return tuple(dict.fromkeys(names))
