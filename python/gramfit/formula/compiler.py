"""Compiles a formula, or the columns of arrays, to a plan."""

from __future__ import annotations

from collections.abc import Sequence

from ..basis.base import Basis, NumericVariable
from ..errors import DataError, FormulaError
from ..plan import Factor, Plan
from .algebra import Expansion
from .builder import PlanBuilder
from .constants import NAMED
from .parser import parse_formula
from .syntax import Node
from .variables import (
    Expandable,
    column_variable,
    compile_variable,
    indicator_columns,
    plain_name,
    response_nodes,
    variable_name,
)


def formula_plan(builder: PlanBuilder, formula: str) -> Plan:
    parts = parse_formula(formula, builder.scope)
    left, right = parts.left, parts.right
    if left is None:
        raise right.error("a formula needs a response, then ~, then terms, as in 'y ~ x'")
    if parts.absorbed:
        raise parts.absorbed[0][0].error("absorbed effects are not supported")
    expressions, scope = builder.expressions, builder.scope
    if parts.instruments:
        raise parts.instruments.error("instruments are not supported")

    responses = {}
    for name, node in response_nodes(left, scope.rename):
        if name in responses:
            raise node.error("this response is given twice")
        builder.slots.text = name
        responses[name] = expressions.value(node).slot

    expansion = _expand(left, right, builder)
    nodes = {key: expansion.variables[key] for term in expansion.terms for key in term}
    crossed = {key for term in expansion.terms if len(term) > 1 for key in term}
    alone = [expressions.column(node) for key, node in nodes.items() if key not in crossed]
    indicators = indicator_columns(list(filter(None, alone)), expansion.intercept)
    variables = {}
    for key, node in nodes.items():
        name = variable_name(node, scope.rename)
        # A column named log(x) keeps its back-quotes beside the term log(x).
        if name in expansion.variables:
            name = key
        variables[key] = compile_variable(node, name, expressions, indicators)
    for text, node in expansion.offsets.items():
        builder.slots.text = text
        builder.add_offset(expressions.value(node).slot)

    expanded = builder.expand_bases(variables.values(), responses)
    ready = {
        key: each.basis.variable(each.name, expanded[each.name], len(each.slots))
        if isinstance(each, Expandable)
        else each
        for key, each in variables.items()
    }
    return builder.plan(
        [[ready[key] for key in term] for term in expansion.terms],
        responses,
        expansion.intercept,
        parts.spell(scope.rename),
    )


def _expand(left: Node, right: Node, builder: PlanBuilder) -> Expansion:
    scope = builder.scope

    def identify(node: Node) -> str:
        names = (part.value for part in node.walk() if part.kind == "name")
        if not all(name in scope or name in NAMED for name in names):
            # Raises, also for a term that is only taken away, where a slip would go unnoticed.
            compile_variable(node, "", builder.expressions)
        return node.spell(scope.rename)

    def dot(node: Node) -> list[list[Node]]:
        taken = {scope.rename(part.value) for part in left.walk() if part.kind == "name"}
        taken |= builder.option_columns
        names = [c.name for c in scope.columns if not c.is_index and c.name not in taken]
        return [[node._replace(kind="name", value=name)] for name in names]

    expansion = Expansion(right, identify, dot)
    terms = set(expansion.terms)
    for _, node in response_nodes(left, scope.rename):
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
