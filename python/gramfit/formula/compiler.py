"""Compiles a formula, or the columns of arrays, to a plan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..basis.base import Basis, NumericVariable
from ..errors import DataError, FormulaError
from ..plan import Factor, Plan
from .absorbed import compile_absorbed
from .algebra import Expansion
from .builder import PlanBuilder
from .by_level import compile_by_level
from .constants import NAMED
from .instruments import expand_instrumented, with_instruments
from .parser import Formula, parse_formula
from .syntax import Node
from .terms import compile_terms
from .variables import (
    Expandable,
    column_variable,
    compile_variable,
    indicator_columns,
    plain_name,
    response_nodes,
)


def formula_plan(builder: PlanBuilder, formula: str) -> Plan:
    parts = parse_formula(formula, builder.scope)
    left, right = parts.left, parts.right
    if left is None:
        raise right.error("a formula needs a response, then ~, then terms, as in 'y ~ x'")
    builder.absorbed = compile_absorbed(parts.absorbed, builder)
    expressions, scope = builder.expressions, builder.scope

    responses = {}
    for name, node in response_nodes(left, scope.rename):
        if name in responses:
            raise node.error("this response is given twice")
        builder.slots.text = name
        responses[name] = expressions.value(node).slot

    main = _expand(parts, right, builder)
    sides = [main, *expand_instrumented(parts, lambda side: _expand(parts, side, builder))]
    if not main.terms and not main.intercept and not parts.instruments:
        raise right.error("the model has no terms and no intercept")
    for text, node in main.offsets.items():
        builder.slots.text = text
        builder.add_offset(expressions.value(node).slot)
    terms = compile_terms(sides, builder, responses)
    plan = builder.plan(
        [term.variables for term in terms], responses, main.intercept, parts.spell(scope.rename)
    )
    laid_out = [
        replace(term, name=given.call, omits_reference=given.omits_reference)
        if given.call
        else term
        for term, given in zip(plan.terms, terms, strict=True)
    ]
    exogenous = len(main.terms)
    plan = replace(plan, terms=tuple(laid_out[:exogenous]))
    if parts.instruments is None:
        return plan
    end = exogenous + len(sides[1].terms)
    return with_instruments(plan, laid_out[exogenous:end], laid_out[end:], parts.instruments)


def _expand(parts: Formula, side: Node, builder: PlanBuilder) -> Expansion:
    scope = builder.scope
    assert parts.left is not None

    def identify(node: Node) -> str:
        names = (part.value for part in node.walk() if part.kind == "name")
        if not all(name in scope or name in NAMED for name in names):
            # Raises, also for a term that is only taken away, where a slip would go unnoticed.
            if node.function == "i":
                compile_by_level(node, builder.expressions)
            else:
                compile_variable(node, "", builder.expressions)
        return node.spell(scope.rename)

    def dot(node: Node) -> list[list[Node]]:
        others = filter(None, (parts.left, parts.endogenous, parts.instruments))
        taken = {
            scope.rename(x.value) for other in others for x in other.walk() if x.kind == "name"
        }
        taken |= builder.option_columns
        names = [c.name for c in scope.columns if not c.is_index and c.name not in taken]
        return [[node._replace(kind="name", value=name)] for name in names]

    expansion = Expansion(side, identify, dot)
    terms = set(expansion.terms)
    for _, node in response_nodes(parts.left, scope.rename):
        if (key := identify(node),) in terms:
            raise expansion.variables[key].error("the response cannot also be a predictor")
    return expansion


def array_plan(
    builder: PlanBuilder,
    predictors: Sequence[str],
    responses: Sequence[str],
    intercept: bool,
    basis: Basis | None,
) -> Plan:
    """The plan with a term for each predictor, or for each of the basis's variables."""
    if len(predictors) > (limit := builder.most_columns) and basis is None:
        raise DataError(
            f"X has {len(predictors):,} columns, and the limit is {limit:,}. If its rows are the "
            "predictors, transpose it."
        )
    columns = [builder.scope.option("X", predictor) for predictor in predictors]
    indicators = indicator_columns(columns, intercept)
    inputs: dict[str, int] = {}
    variables: list[NumericVariable | Factor] = []
    for column in columns:
        name = plain_name(column.name)
        variable = column_variable(column, name, builder.expressions, indicators)
        if basis is None or isinstance(variable, Factor) or column.name in indicators:
            variables.append(variable)
        else:
            inputs[name] = variable.slots[0]
    response_slots = {name: builder.number_column("y", name) for name in responses}

    if basis is not None:
        if not inputs:
            raise DataError("a basis needs at least one column of numbers in X")
        groups = [list(inputs)] if basis.joins_inputs else [[name] for name in inputs]
        calls = {f"{basis.function_name}({', '.join(names)})": names for names in groups}
        bases = [Expandable(call, basis, tuple(inputs[x] for x in calls[call])) for call in calls]
        expanded = builder.expand_bases([*bases, *variables], response_slots)
        variables[:0] = [
            x for call in calls for x in basis.terms(call, expanded[call], calls[call])
        ]
    if not variables and not intercept:
        raise FormulaError("the model has no predictors and no intercept")
    return builder.plan([[variable] for variable in variables], response_slots, intercept)
