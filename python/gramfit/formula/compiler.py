"""Compiles a formula, or the columns of arrays, to a plan."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .. import _core
from ..basis import Custom
from ..basis.base import Basis, Block
from ..data.base import Column, Data
from ..errors import DataError, FormulaError
from ..execution import Run
from ..plan import Factor, Floats, Plan
from .algebra import Expansion
from .assembly import Assembly, PlanOptions, Rows
from .constants import NAMED
from .memory import compiled
from .parser import parse_formula
from .scope import Scope
from .syntax import Node
from .tokens import check_length
from .variables import (
    Expandable,
    Variable,
    compile_variable,
    is_categorical,
    plain_name,
    response_nodes,
    variable_name,
)


def compile_formula(
    formula: str,
    data: Data,
    run: Run,
    options: PlanOptions,
    *,
    may_scan: bool = True,
) -> Plan:
    """The plan of a formula. With `may_scan`, bases may read `data` to place themselves."""
    check_length(formula)
    return compiled(_formula_plan, (formula,), data.columns(), options, Rows(data, run, may_scan))


def compile_arrays(
    predictors: Sequence[str],
    responses: Sequence[str],
    data: Data | None,
    run: Run,
    options: PlanOptions,
    *,
    intercept: bool = True,
    basis: Basis | Callable[[Floats], Floats] | None = None,
    may_scan: bool = True,
) -> Plan:
    """The plan with a term for each predictor. Without `data`, every column holds numbers."""
    if len(predictors) > (limit := _core.limits["dense_columns"]) and basis is None:
        raise DataError(
            f"X has {len(predictors):,} columns, and the limit is {limit:,}. If its rows are the "
            "predictors, transpose it."
        )
    if data is None:
        roles = (options.weights, options.by, options.cluster, options.folds)
        extras = [name for name in roles if isinstance(name, str)]
        names = dict.fromkeys([*predictors, *responses, *extras])
        columns = tuple(Column(name, "number") for name in names)
    else:
        columns = tuple(data.columns())
    if basis is not None and not isinstance(basis, Basis):
        basis = Custom(basis)
    rows = Rows(data, run, may_scan)
    arguments = (tuple(predictors), tuple(responses), intercept, basis)
    if isinstance(basis, Custom):  # its function may change between fits, so it is not remembered
        return _array_plan(Assembly(Scope(columns), options, rows), *arguments)
    return compiled(_array_plan, arguments, columns, options, rows)


def _formula_plan(assembly: Assembly, formula: str) -> Plan:
    left, right = parse_formula(formula)
    if left is None:
        raise right.error("a formula needs a response, then ~, then terms, as in 'y ~ x'")
    expressions, scope = assembly.expressions, assembly.expressions.scope

    responses = {}
    for name, node in response_nodes(left, scope.rename):
        if name in responses:
            raise node.error("this response is given twice")
        assembly.slots.text = name
        responses[name] = expressions.value(node).slot

    expansion = _expand(left, right, assembly)
    variables: dict[str, Variable] = {}
    for key in dict.fromkeys(key for term in expansion.terms for key in term):
        node = expansion.variables[key]
        name = variable_name(node, scope.rename)
        # A column named log(x) keeps its back-quotes beside the term log(x).
        is_ambiguous = name != key and name in expansion.variables
        variables[key] = compile_variable(node, key if is_ambiguous else name, expressions)
    for text, node in expansion.offsets.items():
        assembly.slots.text = text
        assembly.add_offset(expressions.value(node).slot)

    assembly.survey(list(variables.values()), responses)
    ready = {
        key: variable.basis.block(variable.name, assembly.expand(variable), len(variable.arguments))
        if isinstance(variable, Expandable)
        else variable
        for key, variable in variables.items()
    }
    return assembly.plan(
        [[ready[key] for key in term] for term in expansion.terms],
        responses,
        expansion.intercept,
        f"{left.spell(scope.rename)} ~ {right.spell(scope.rename)}",
    )


def _expand(left: Node, right: Node, assembly: Assembly) -> Expansion:
    scope = assembly.expressions.scope

    def identify(node: Node) -> str:
        names = (part.value for part in node.walk() if part.kind == "name")
        if not all(scope.has(name) or name in NAMED for name in names):
            # Raises, also for a term that is only taken away, where a slip would go unnoticed.
            compile_variable(node, "", assembly.expressions)
        return node.spell(scope.rename)

    def dot(node: Node) -> list[list[Node]]:
        taken = {scope.rename(part.value) for part in left.walk() if part.kind == "name"}
        taken |= assembly.option_columns
        names = [c.name for c in scope.columns if not c.is_index and c.name not in taken]
        return [[node._replace(kind="name", value=name)] for name in names]

    expansion = Expansion(right, identify, dot)
    terms = set(expansion.terms)
    for _, node in response_nodes(left, scope.rename):
        if (key := identify(node),) in terms:
            raise expansion.variables[key].error("the response cannot also be a predictor")
    return expansion


def _array_plan(
    assembly: Assembly,
    predictors: Sequence[str],
    responses: Sequence[str],
    intercept: bool,
    basis: Basis | None,
) -> Plan:
    read, scope = assembly.expressions.read, assembly.expressions.scope

    inputs: dict[str, int] = {}
    variables: list[Block | Factor] = []
    for predictor in predictors:
        column = scope.option("X", predictor)
        name = plain_name(column.name)
        if is_categorical(column):
            slot, kind = read(column, "level"), column.kind or "text"
            variables.append(Factor(name, slot, kind, None, column.declared_levels))
        elif basis is None:
            variables.append(Block(name, [read(column, "number")], [name]))
        else:
            inputs[name] = read(column, "number")
    response_slots = {name: assembly.number_column("y", name) for name in responses}

    if basis is not None:
        if not inputs:
            raise DataError("a basis needs at least one column of numbers in X")
        groups = [list(inputs)] if basis.joins_inputs else [[name] for name in inputs]
        pending = [
            Expandable(
                f"{basis.function_name}({', '.join(names)})",
                basis,
                tuple(inputs[name] for name in names),
            )
            for names in groups
        ]
        assembly.survey([*pending, *variables], response_slots)
        variables[:0] = [
            term
            for variable, names in zip(pending, groups, strict=True)
            for term in basis.terms(variable.name, assembly.expand(variable), names)
        ]
    if not variables and not intercept:
        raise FormulaError("the model has no predictors and no intercept")
    return assembly.plan([[variable] for variable in variables], response_slots, intercept)
