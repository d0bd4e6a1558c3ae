"""A plan with fewer terms, which the same sums can fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..data.base import Column
from ..errors import FormulaError
from ..names import suggestion
from ..plan import Plan, Term
from .algebra import Expansion
from .parser import parse_formula
from .scope import Scope
from .syntax import Node, spell_name
from .variables import response_nodes, variable_name


def restrict(plan: Plan, formula: str) -> Plan:
    """The plan with the terms of `formula`, in which "." stands for what the plan has.

    Slots, dense columns, responses and offset stay as they are.
    """
    left, right, *_ = parse_formula(formula)
    columns = dict.fromkeys(source.name for source in plan.inputs)
    rename = Scope([Column(name, "number") for name in columns]).rename
    responses = plan.column_names[plan.first_response :]
    terms = {frozenset(name for name, _ in term.variables): term for term in plan.terms}
    known = dict.fromkeys(name for term in plan.terms for name, _ in term.variables)

    def identify(node: Node) -> str:
        name = variable_name(node, rename)
        if name not in known and node.function != "offset":
            raise node.error(
                f"the model has no variable {name!r}, and a refit can only leave terms out. "
                + suggestion(name, list(known), "variables")
            )
        return name

    def dot(node: Node) -> list[list[Node]]:
        return [
            [node._replace(kind="name", value=name) for name, _ in term.variables]
            for term in plan.terms
        ]

    if left is not None and left.kind != "dot":
        for name, node in response_nodes(left, rename):
            if name not in responses:
                raise node.error(f"a refit keeps the response, {', '.join(map(repr, responses))}")

    has_dot = any(node.kind == "dot" for node in right.walk())
    expansion = Expansion(right, identify, dot, plan.intercept or not has_dot)
    _, offsets = _fixed_parts(plan)
    if set(expansion.offsets) != set(offsets) and (expansion.offsets or not has_dot):
        raise right.error(f"a refit keeps the offset, which is {' + '.join(offsets) or 'none'}")
    kept = []
    for names in expansion.terms:
        if frozenset(names) not in terms:
            raise right.error(
                f"the model has no term {':'.join(names)!r}, and a refit can only leave terms out"
            )
        kept.append(terms[frozenset(names)])
    try:
        return with_terms(plan, kept, expansion.intercept)
    except FormulaError as error:
        raise right.error(str(error)) from None


def with_terms(plan: Plan, terms: Sequence[Term], intercept: bool) -> Plan:
    """The plan with some of its own terms, and a formula to match."""
    first = next((term for term in terms if term.factors or plan.is_indicator(term)), None)
    if not intercept and first and plan.is_indicator(first):
        raise FormulaError(
            f"without an intercept {first.name} needs a column for False, which this model did "
            "not sum. Fit the new formula to the rows."
        )
    columns = {source.name for source in plan.inputs}
    written = [
        ":".join(spell_name(name) if name in columns else name for name, _ in term.variables)
        for term in terms
    ]
    left, offsets = _fixed_parts(plan)
    text = f"{left} ~ {' + '.join([*written, *offsets]) or '1'}"
    return replace(
        plan,
        terms=tuple(terms),
        intercept=intercept,
        formula=plan.formula and (text if intercept else f"{text} - 1"),
    )


def _fixed_parts(plan: Plan) -> tuple[str, list[str]]:
    """The left side and the offsets, as the plan's formula spells them."""
    if plan.formula is None:
        return "", []
    left, right, *_ = parse_formula(plan.formula)
    offsets = dict.fromkeys(node.spell() for node in right.walk() if node.function == "offset")
    return left.spell() if left else "", list(offsets)
