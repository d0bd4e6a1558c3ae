"""Hypotheses about coefficients, such as "a = b, 2*c - g[T.b] = 1" or "a / b = 1"."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..data.base import Column
from ..names import numbered
from ..plan import Floats, Plan
from ..plan.derivatives import FUNCTION_RULES, Derivatives
from ..plan.replay import replay
from ..plan.slots import Slots
from . import constants
from .builder import PlanBuilder, PlanOptions
from .coefficient_names import CoefficientNames, NameRecognizer
from .parser import parse_equations
from .syntax import Node, check_length

_SPARE_EQUATIONS = 100
_NOT_SMOOTH = (
    "a hypothesis must be smooth: it takes coefficients, numbers, + - * / ^ and functions such as "
    "log and exp"
)

_Equation: TypeAlias = Sequence[Node]
"""Two sides, or one that is compared with 0."""


@dataclass(frozen=True)
class LinearHypothesis:
    """Lβ = r, where β are the coefficients at `columns`. Each equation has a label."""

    labels: Sequence[str]
    columns: NDArray[np.intp]
    contrasts: Floats
    targets: Floats

    @staticmethod
    def over_all(labels: Sequence[str], contrasts: Floats, targets: Floats) -> LinearHypothesis:
        """From an L with a column for every coefficient."""
        columns = np.flatnonzero(contrasts.any(axis=0))
        return LinearHypothesis(labels, columns, contrasts[:, columns], targets)

    def linearized(self, coef: Floats) -> tuple[Floats, Floats]:
        """For a row of β for each of several models: their L, which may be one for all, and r."""
        return self.contrasts[np.newaxis], np.tile(self.targets, (len(coef), 1))


@dataclass(frozen=True)
class SmoothHypothesis:
    """g(β) = 0. `plan` computes g, and then its derivatives, equation by equation."""

    labels: Sequence[str]
    columns: NDArray[np.intp]
    plan: Plan

    def linearized(self, coef: Floats) -> tuple[Floats, Floats]:
        """The tangent at each row of β, which is the delta method. NaN where there is none."""
        count = len(self.labels)
        values = np.empty((len(coef), len(self.plan.columns)))
        _core.evaluate(self.plan.native, [_core.array_source([coef])], 1, None, ["dense"], values)
        gradients = values[:, count:].reshape(len(coef), count, -1)
        return gradients, np.einsum("gqk,gk->gq", gradients, coef) - values[:, :count]


Hypothesis: TypeAlias = LinearHypothesis | SmoothHypothesis


def parse_hypothesis(text: str, names: Sequence[str]) -> Hypothesis:
    check_length(text)
    composed = [normalize("NFC", name) for name in names]
    if len(set(composed)) == len(set(names)):  # An accent can be typed in two ways.
        text, names = normalize("NFC", text), composed
    known = CoefficientNames(names)
    equations: list[_Equation] = []
    for sides in parse_equations(text, set(names), NameRecognizer(text, known, FUNCTION_RULES)):
        sides = [part for side in sides for part in _split(side)]
        if len(equations) + len(sides) > len(names) + _SPARE_EQUATIONS:
            raise sides[-1].error(f"there are far more equations than coefficients ({len(names)})")
        equations += list(itertools.pairwise(sides)) or [sides]
    labels = list(map(_label, equations))
    with np.errstate(all="ignore"):
        rows = [_linear_row(equation, known) for equation in equations]
    matrix = np.array([row for row in rows if row is not None])
    if len(matrix) < len(rows):
        return _smooth(labels, equations, known)
    return LinearHypothesis.over_all(labels, matrix[:, :-1], 0.0 - matrix[:, -1])


def _split(side: Node) -> Sequence[Node]:
    return side.children if set(side.operators) == {"=="} else [side]


def _label(equation: _Equation) -> str:
    """The left side less the right."""
    left, *right = (side.source[side.start : side.end] for side in equation)
    if right in ([], ["0"]):
        return left
    is_sum = equation[1].kind == "unary" or not {"+", "-"}.isdisjoint(equation[1].operators)
    return f"{left} - ({right[0]})" if is_sum else f"{left} - {right[0]}"


def _index(node: Node, known: CoefficientNames) -> int:
    if (index := known.find(node.value)) is None:
        raise node.error(known.complaint(node.value))
    return index


def _linear_row(equation: _Equation, known: CoefficientNames) -> Floats | None:
    forms = [form for side in equation if (form := _linear_form(side, known)) is not None]
    if len(forms) < len(equation):
        return None
    row = forms[0] - forms[1] if len(forms) > 1 else forms[0]
    if not np.isfinite(row).all():
        raise equation[0].error("this arithmetic has no finite result")
    if not row[:-1].any():
        raise equation[0].error("this says nothing about any coefficient")
    return row


def _linear_form(node: Node, known: CoefficientNames) -> Floats | None:
    """The multiple of each coefficient, and then the constant. None if it is not linear."""
    node = node.bare
    form = np.zeros(len(known.names) + 1)
    if node.is_constant:
        form[-1] = constants.number(node)
        return form
    if node.kind == "name":
        form[_index(node, known)] = 1
        return form
    if node.kind == "unary" and node.value != "!":
        symbols: Sequence[str] = [node.value]
    elif node.operators and set(node.operators) <= set("+-*/"):
        symbols = ["+", *node.operators]
    else:
        return None
    for symbol, child in zip(symbols, node.children, strict=True):
        if (other := _linear_form(child, known)) is None:
            return None
        if symbol in "+-":
            form = form + other if symbol == "+" else form - other
        elif not other[:-1].any():
            form = form * other[-1] if symbol == "*" else form / other[-1]
        elif symbol == "*" and not form[:-1].any():
            form = other * form[-1]
        else:
            return None
    return form


def _smooth(
    labels: Sequence[str], equations: Sequence[_Equation], known: CoefficientNames
) -> SmoothHypothesis:
    inputs = numbered("b", len(known.names))

    def renamed(node: Node) -> Node:
        if node.is_constant:
            return node
        if node.kind == "name":
            return node._replace(value=inputs[_index(node, known)])
        if not (
            node.kind in ("group", "keyword")
            or node.function in FUNCTION_RULES
            or (node.kind == "unary" and node.value != "!")
            or (node.kind == "chain" and set(node.operators) <= set("+-*/^"))
        ):
            raise node.error(_NOT_SMOOTH)
        return node._replace(children=tuple(map(renamed, node.children)))

    builder = PlanBuilder([Column(name, "number") for name in inputs], PlanOptions())
    slots, expressions = builder.slots, builder.expressions
    differences = [
        slots.fold("subtract", [expressions.value(renamed(side)).slot for side in equation])
        for equation in equations
    ]
    if not builder.scope.taken.kinds:
        raise equations[0][0].error("this says nothing about any coefficient")
    columns = np.array([inputs.index(each.name) for each in slots.plan([]).inputs])
    return SmoothHypothesis(labels, columns, _with_gradients(slots.plan(differences)))


def _with_gradients(plan: Plan) -> Plan:
    slots = Slots()
    values, zero = replay(slots, plan), slots.constant(0)
    slopes = [Derivatives(slots, plan, values, [each]) for each in range(len(plan.inputs))]
    gradients = [by_one.of(slot) for slot in plan.columns for by_one in slopes]
    columns = [values[slot] for slot in plan.columns]
    columns += [zero if slot is None else slot for slot in gradients]
    # A row that `where` leaves out is NaN, where one with an infinity would be an error.
    faults = slots.step("is_missing", *{slots.step("multiply", slot, zero) for slot in columns})
    return slots.plan(columns, where=slots.step("not", faults))
