"""A plan with fewer terms, which the same sums can fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..data.base import Column
from ..errors import FormulaError
from ..names import suggestion
from ..plan import Plan, Term
from ..plan.editing import with_term_for_each_predictor
from .algebra import Expansion
from .instruments import expand_instrumented, with_instruments
from .parser import parse_formula
from .scope import Scope
from .syntax import Node, spell_name
from .variables import response_nodes, variable_name


def restrict(plan: Plan, formula: str) -> Plan:
    """The plan with the terms of `formula`, in which "." stands for what the plan has.

    Slots, dense columns, responses and offset stay as they are. Any term may take any role. If the
    formula names no instruments, terms that "." brings in stay endogenous.
    """
    plan, parts = with_term_for_each_predictor(plan), parse_formula(formula)
    left, right = parts.left, parts.right
    columns = dict.fromkeys(source.name for source in plan.inputs)
    rename = Scope([Column(name, "number") for name in columns]).rename
    responses = [plan.column_names[column - 1] for column in plan.response_columns]
    terms = {
        frozenset(term.written): replace(term, is_endogenous=False)
        for term in plan.terms + plan.instruments
    }
    known = dict.fromkeys(name for term in terms.values() for name in term.written)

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
            [node._replace(kind="name", value=name) for name in term.written]
            for term in plan.terms
            if not (term.is_endogenous and parts.instruments)
        ]

    def find(expansion: Expansion) -> list[Term]:
        for names in expansion.terms:
            if frozenset(names) not in terms:
                raise right.error(
                    f"the model has no term {':'.join(names)!r}, and a refit can only leave "
                    "terms out"
                )
        return [terms[frozenset(names)] for names in expansion.terms]

    if left is not None and left.kind != "dot":
        for name, node in response_nodes(left, rename):
            if name not in responses:
                raise node.error(f"a refit keeps the response, {', '.join(map(repr, responses))}")

    effects = [factor.name for factor in plan.absorbed]
    named = {"^".join(variable_name(node, rename) for node in nodes) for nodes in parts.absorbed}
    if named and named != set(effects):
        raise parts.absorbed[0][0].error(
            f"a refit keeps the absorbed effects, which are {' + '.join(effects) or 'none'}"
        )

    has_dot = any(node.kind == "dot" for node in right.walk())
    expansion = Expansion(right, identify, dot, plan.has_constant or not has_dot)
    _, offsets = _fixed_parts(plan)
    if set(expansion.offsets) != set(offsets) and (expansion.offsets or not has_dot):
        raise right.error(f"a refit keeps the offset, which is {' + '.join(offsets) or 'none'}")
    kept = find(expansion)
    if not kept and not expansion.intercept and not parts.instruments:
        raise right.error("the model has no terms and no intercept")
    sides = list(map(find, expand_instrumented(parts, lambda x: Expansion(x, identify, dot))))
    if has_dot and not sides:
        marked = {frozenset(term.written) for term in plan.terms if term.is_endogenous}
        if endogenous := [term for term in kept if frozenset(term.written) in marked]:
            kept = [term for term in kept if term not in endogenous]
            sides = [endogenous, list(plan.instruments)]
    plan = replace(plan, terms=tuple(kept), instruments=())
    if sides:
        plan = with_instruments(plan, sides[0], sides[1], parts.instruments or right)
    try:
        return with_terms(plan, plan.terms, expansion.intercept)
    except FormulaError as error:
        raise right.error(str(error)) from None


def with_terms(plan: Plan, terms: Sequence[Term], intercept: bool) -> Plan:
    """The plan with some of its own terms, and a formula to match."""
    exogenous = [term for term in terms if not term.is_endogenous]
    first = next((term for term in exogenous if term.factors or plan.is_indicator(term)), None)
    if not (intercept or plan.absorbed) and first and plan.is_indicator(first):
        raise FormulaError(
            f"without an intercept {first.name} needs a column for False, which this model did "
            "not sum. Fit the new formula to the rows."
        )
    return _with_formula(plan, terms, intercept)


def first_stage_plans(plan: Plan) -> dict[str, Plan]:
    """The regression of each endogenous column of numbers on all the instruments.

    A term of one column gives it its name.
    """
    terms = (*(term for term in plan.terms if not term.is_endogenous), *plan.instruments)
    effects = parse_formula(plan.formula or "").spell_absorbed() or "0"
    stages = {}
    for term in (term for term in plan.terms if term.is_endogenous and not term.factors):
        for column in term.columns:
            name = term.name if len(term.columns) == 1 else plan.column_names[column - 1]
            (left,) = _spelt(plan, [term]) if name == term.name else [spell_name(name)]
            stage = replace(
                plan,
                formula=f"{left} ~ 1 | {effects}",
                offset=None,
                instruments=(),
                stage_response=column,
            )
            stages[name] = _with_formula(stage, terms, plan.intercept)
    return stages


def _with_formula(plan: Plan, terms: Sequence[Term], intercept: bool) -> Plan:
    exogenous = [term for term in terms if not term.is_endogenous]
    left, offsets = _fixed_parts(plan)
    text = f"{left} ~ {' + '.join([*_spelt(plan, exogenous), *offsets]) or '1'}"
    if plan.absorbed:
        intercept = False
        text += f" | {parse_formula(plan.formula or '').spell_absorbed()}"
    elif not intercept:
        text += " - 1"
    if plan.instruments:
        sides = terms[len(exogenous) :], plan.instruments
        text += " | " + " ~ ".join(" + ".join(_spelt(plan, side)) for side in sides)
    return replace(plan, terms=tuple(terms), intercept=intercept, formula=plan.formula and text)


def _spelt(plan: Plan, terms: Sequence[Term]) -> list[str]:
    columns = {source.name for source in plan.inputs}
    return [
        ":".join(spell_name(name) if name in columns else name for name in term.written)
        for term in terms
    ]


def _fixed_parts(plan: Plan) -> tuple[str, list[str]]:
    """The left side and the offsets, as the plan's formula spells them."""
    if plan.formula is None:
        return "", []
    left, right, *_ = parse_formula(plan.formula)
    offsets = dict.fromkeys(node.spell() for node in right.walk() if node.function == "offset")
    return left.spell() if left else "", list(offsets)
