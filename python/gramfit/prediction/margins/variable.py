"""What the variable of a marginal effect or mean is in a model, and the values to set it to."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import DataError, FormulaError
from ...formula.coefficient_names import CoefficientNames
from ...formula.constants import level_label
from ...formula.syntax import Node
from ...inference.evaluation import Fitted
from ...names import suggestion
from ...plan import Kind, Plan
from ...plan.labels import number_of, show_level
from ...plan.slots import slots_behind


@dataclass(frozen=True)
class Variable:
    """A column, or a factor that the formula computes. A number without `at` has no `labels`."""

    name: str
    kind: Kind
    slots: Sequence[int]
    labels: Sequence[str]

    def at(self, position: int) -> str:
        return f"{self.name}[{show_level(self.labels[position], self.kind)}]"


def find_variable(model: Fitted, rows: Plan, wanted: str, at: Any) -> Variable:
    """`rows` is the model's plan for new rows."""
    columns: dict[str, list[int]] = {}
    for slot in rows.native.inputs_used:
        if slot not in rows.group_slots or any(factor.slot == slot for factor in rows.factors):
            columns.setdefault(rows.inputs[slot].name, []).append(slot)
    factors = {
        factor.name: (factor, index)
        for index, factor in enumerate(rows.factors)
        if any(index in term.factors for term in rows.terms)
    }
    names = list(dict.fromkeys([*columns, *factors]))
    if (position := CoefficientNames(names).find(wanted)) is None:
        advice = suggestion(wanted, names, "variables")
        raise FormulaError(f"the model has no variable {wanted[:100]!r}. {advice}")
    name = names[position]
    if name in columns:
        slots, kind = columns[name], rows.inputs[columns[name][0]].kind
    else:
        factor = factors[name][0]
        column = rows.input_at(factor.slot)
        slots = columns[column.name] if column else [factor.slot]
        kind = factor.kind
    indices = [
        index for factor, index in factors.values() if factor.slot in slots or factor.name == name
    ]
    known = _labels_of(model, indices[0], kind) if indices else []
    is_level = any(map(rows.reads_levels, slots))
    is_set = is_level or bool(known) or at is not None or kind == "boolean"
    for each in rows.absorbed:
        if is_set and not slots_behind(rows, each.slots).isdisjoint(slots):
            raise DataError(
                f"{name!r} cannot be set, because the effects of {each.name!r} are absorbed. Put "
                "that before the | as a factor, or see fixed_effects."
            )
    if at is not None:
        return Variable(name, kind, slots, _given_labels(at, name, kind, known))
    if not known and kind == "boolean":
        known = ["0", "1"]
    if not known and is_level:
        raise DataError(f"the model does not list the levels of {name!r}, so give them as at=")
    return Variable(name, kind, slots, known)


def _labels_of(model: Fitted, factor: int, kind: Kind) -> list[str]:
    labels = {show_level(label, kind): label for label in model.sums.levels(factor)}
    return [labels[shown] for shown in model.coding.levels[factor]]


def _given_labels(at: Any, name: str, kind: Kind, known: Sequence[str]) -> list[str]:
    labels = []
    for given in [at] if np.ndim(at) == 0 else at:
        value = given.item() if isinstance(given, np.number | np.bool_) else given
        value = value if isinstance(value, int | float) else str(value)
        label = level_label(value, kind, Node("name", "", f"at={value}", 3, 3 + len(str(value))))
        if known and label not in known:
            advice = suggestion(str(value), [show_level(each, kind) for each in known], "levels")
            raise DataError(f"at: the fitted data had no level {value!r} of {name!r}. {advice}")
        number = number_of(label)
        if not known and kind != "text" and (number is None or not math.isfinite(number)):
            raise DataError(f"at: {name!r} takes finite numbers, not {value!r}")
        labels.append(label)
    if not labels:
        raise DataError("at= is empty")
    return labels
