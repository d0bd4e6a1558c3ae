"""A plan's slots as SQL over a table that has its input columns."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence

from ...errors import DataError
from ...plan import Input, Plan, Step
from ...plan.labels import number_of
from . import operations
from .bases import BASES
from .dialects import Dialect, quoted
from .expression import Operand, Sql, case, sql, truth


class SqlSlots:
    def __init__(self, plan: Plan, dialect: Dialect) -> None:
        self.plan, self._dialect = plan, dialect
        self._values = list(map(self._number, plan.inputs))
        for step in plan.steps:
            self._values += self._results(step)

    def __getitem__(self, slot: int) -> Sql:
        return self._values[slot]

    def look_up(self, slot: int, labels: Sequence[str], results: Sequence[Operand]) -> Sql:
        """The result for the slot's level, and NULL for any other."""
        key, literals = self._key(slot, labels)
        pairs = zip(literals, results, strict=True)
        return case(((each, result) for own, result in pairs for each in own), of=key.text)

    def look_up_crossed(
        self, slots: Sequence[int], keys: Iterable[Sequence[str]], values: Iterable[Operand]
    ) -> Sql:
        """The same for keys with a label for each of several slots, one within another."""
        results = dict(zip(map(tuple, keys), values, strict=True))
        for slot in reversed(slots):
            within: dict[tuple[str, ...], dict[str, Operand]] = {}
            for key, result in results.items():
                within.setdefault(key[:-1], {})[key[-1]] = result
            results = {key: self.look_up(slot, [*x], [*x.values()]) for key, x in within.items()}
        return sql(results[()])

    def _name(self, column: Input) -> str:
        return quoted(column.name, self._dialect.name_mark)

    def _number(self, column: Input) -> Sql:
        if column.kind == "boolean":
            return truth(self._name(column))
        if column.kind == "date":
            return operations.days_of(self._name(column), self._dialect)
        return Sql(f"CAST({self._name(column)} AS DOUBLE PRECISION)")

    def _key(self, slot: int, labels: Sequence[str]) -> tuple[Sql, list[list[str]]]:
        """What to compare with the labels, and each label's spellings."""
        column, step = self.plan.input_at(slot), self.plan.step_at(slot)
        if step and step.operation == "cut":
            return self[slot], [[str(step.labels.index(label))] for label in labels]
        numbers = [number for label in labels if (number := number_of(label)) is not None]
        if column and (column.kind == "text" or len(numbers) < len(labels)):
            return Sql(f"CAST({self._name(column)} AS VARCHAR)"), list(map(_spellings, labels))
        if column and column.kind == "number" and all(isinstance(x, int) for x in numbers):
            # A double would not tell long identifiers apart.
            return Sql(self._name(column)), [[str(x)] for x in numbers]
        return self[slot], [[operations.number(x, self._dialect).text] for x in numbers]

    def _results(self, step: Step) -> list[Sql]:
        if step.operation == "join":
            return [Sql("NULL")]  # Groups are looked up a column at a time.
        if step.operation == "is_level":
            key, literals = self._key(step.arguments[0], step.labels)
            return [operations.is_among(key, [each for own in literals for each in own])]
        arguments = [self[slot] for slot in step.arguments]
        if step.operation in BASES:
            return list(BASES[step.operation](step, *arguments))
        if (result := operations.apply(step, arguments, self._dialect)) is None:
            raise DataError(f"{step.text!r} is a function of your own, which SQL cannot call")
        return [result]


def _spellings(label: str) -> list[str]:
    """Unicode can write an accent in two ways, which are one level to the model."""
    forms = (label, unicodedata.normalize("NFC", label), unicodedata.normalize("NFD", label))
    return [quoted(form, "'") for form in dict.fromkeys(forms)]
