"""Compiles a formula, or the columns of arrays, to a plan."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..basis import Custom
from ..basis.base import Basis, Block
from ..errors import DataError, FormulaError
from ..passes import Run
from ..plan import Factor, Floats, Plan, WeightKind
from ..sources.base import Column, Data
from .algebra import Expansion
from .assembly import Assembly
from .parser import parse_formula
from .scope import Scope
from .syntax import Node
from .variables import Expandable, Variable, compile_variable


def compile_formula(
    formula: str,
    data: Data,
    run: Run,
    *,
    weights: str | None = None,
    weight_kind: WeightKind = "precision",
    where: str | None = None,
    by: str | None = None,
    cluster: str | None = None,
    folds: int | str = 1,
    seed: int = 0,
    drop_missing: bool = True,
    may_scan: bool = True,
) -> Plan:
    """The plan of a formula. With `may_scan`, bases may read `data` to place themselves."""
    left, right = parse_formula(formula)
    if left is None:
        raise right.error("a formula needs a response, then ~, then terms, as in 'y ~ x'")
    scope = Scope(data.columns())
    assembly = Assembly(scope, weights, weight_kind, where, by, cluster, folds)
    expressions = assembly.expressions

    def identify(node: Node) -> str:
        for part in node.walk():
            if part.kind == "name" and not scope.has(part.value):
                # Also for a term that is only taken away, where a slip would go unnoticed.
                compile_variable(node, "", expressions)
                break
        return node.spell(scope.rename)

    def dot(node: Node) -> list[list[Node]]:
        taken = {scope.rename(part.value) for part in left.walk() if part.kind == "name"}
        taken |= assembly.option_columns
        names = [c.name for c in scope.columns if not c.is_index and c.name not in taken]
        return [[node._replace(kind="name", value=name)] for name in names]

    responses = {}
    for name, node in response_nodes(left):
        assembly.slots.text = name = name or variable_name(node, scope.rename)
        if name in responses:
            raise node.error("this response is given twice")
        responses[name] = expressions.value(node).slot

    expansion = Expansion(right, identify, dot)
    for _, node in response_nodes(left):
        if (key := identify(node),) in expansion.terms:
            raise expansion.variables[key].error("the response cannot also be a predictor")
    if not expansion.terms and not expansion.intercept:
        raise right.error("the model has no terms and no intercept")
    variables: dict[str, Variable] = {}
    for key in dict.fromkeys(key for term in expansion.terms for key in term):
        node = expansion.variables[key]
        name = variable_name(node, scope.rename)
        if name != key and name in expansion.variables:
            name = key
        variables[key] = compile_variable(node, name, expressions)
    for text, node in expansion.offsets.items():
        assembly.slots.text = text
        assembly.add_offset(expressions.value(node).slot)

    survey = assembly.survey(list(variables.values()), responses, data, run, may_scan)
    ready = {
        key: assembly.expand(variable, survey) if isinstance(variable, Expandable) else variable
        for key, variable in variables.items()
    }
    return assembly.plan(
        [[ready[key] for key in term] for term in expansion.terms],
        responses,
        intercept=expansion.intercept,
        formula=f"{left.spell(scope.rename)} ~ {right.spell(scope.rename)}",
        seed=seed,
        drop_missing=drop_missing,
    )


def compile_arrays(
    predictors: Sequence[str],
    responses: Sequence[str],
    data: Data | None,
    run: Run,
    *,
    intercept: bool = True,
    basis: Basis | Callable[[Floats], Floats] | None = None,
    weights: str | None = None,
    weight_kind: WeightKind = "precision",
    where: str | None = None,
    by: str | None = None,
    cluster: str | None = None,
    folds: int | str = 1,
    seed: int = 0,
    drop_missing: bool = False,
    may_scan: bool = True,
) -> Plan:
    """The plan with a term for each predictor. Without `data`, every column holds numbers."""
    if data is None:
        extras = [name for name in (weights, by, cluster, folds) if isinstance(name, str)]
        names = dict.fromkeys([*predictors, *responses, *extras])
        scope = Scope([Column(name, "number") for name in names])
    else:
        scope = Scope(data.columns())
    assembly = Assembly(scope, weights, weight_kind, where, by, cluster, folds)
    read = assembly.expressions.read

    numbers: list[Block] = []
    variables: list[Block | Factor] = []
    for predictor in predictors:
        column = scope.option("X", predictor)
        name = _plain_name(column.name)
        if column.kind in ("text", "boolean") or column.declared_levels:
            slot, kind = read(column, "level"), column.kind or "text"
            variables.append(Factor(name, slot, kind, None, column.declared_levels))
        else:
            block = Block(name, [read(column, "number")], [name])
            (variables if basis is None else numbers).append(block)
    response_slots = {name: assembly.number_column("y", name) for name in responses}

    if basis is not None:
        if not isinstance(basis, Basis):
            basis = Custom(basis)
        if not numbers:
            raise DataError("a basis needs at least one column of numbers in X")
        pending = [
            Expandable(
                f"{basis.function_name}({', '.join(block.name for block in inputs)})",
                basis,
                tuple(block.slots[0] for block in inputs),
            )
            for inputs in ([numbers] if basis.joins_inputs else [[block] for block in numbers])
        ]
        survey = assembly.survey([*pending, *variables], response_slots, data, run, may_scan)
        input_names = [block.name for block in numbers]
        blocks = [assembly.expand(variable, survey) for variable in pending]
        variables[:0] = [term for block in blocks for term in basis.terms(block, input_names)]
    if not variables and not intercept:
        raise FormulaError("the model has no predictors and no intercept")
    return assembly.plan(
        [[variable] for variable in variables],
        response_slots,
        intercept=intercept,
        seed=seed,
        drop_missing=drop_missing,
    )


def response_nodes(left: Node) -> list[tuple[str, Node]]:
    """Each response, with the name that `cbind(name=...)` gives it, or ""."""
    nodes = left.children if left.function == "cbind" and left.children else (left,)
    return [(x.value, x.children[0]) if x.kind == "keyword" else ("", x.bare) for x in nodes]


def variable_name(node: Node, rename: Callable[[str], str]) -> str:
    """A column alone goes by its own name, without back-quotes."""
    return _plain_name(rename(node.value)) if node.kind == "name" else node.spell(rename)


def _plain_name(name: str) -> str:
    return "`Intercept`" if name == "Intercept" else name
