"""The variables of each term that a formula expands to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..basis.base import NumericVariable
from ..plan import Factor
from ..plan.plan import TRUE_SUFFIX
from .algebra import Expansion
from .builder import PlanBuilder
from .by_level import ByLevel, as_zero_or_one, compile_by_level
from .variables import Expandable, Variable, compile_variable, indicator_columns, variable_name


class CompiledTerm(NamedTuple):
    """`call` is the text of a call of i(), if the term is one."""

    variables: list[NumericVariable | Factor]
    call: str = ""
    omits_reference: bool = False


def compile_terms(
    sides: Sequence[Expansion], builder: PlanBuilder, responses: Mapping[str, int]
) -> list[CompiledTerm]:
    """The terms of the exogenous side, and then of any endogenous side and its instruments."""
    expressions, rename = builder.expressions, builder.scope.rename
    terms = [term for side in sides for term in side.terms]
    mentioned = {key: node for side in sides for key, node in side.variables.items()}
    nodes = {key: mentioned[key] for term in terms for key in term}
    crossed = {key for term in terms if len(term) > 1 for key in term}
    alone = [expressions.column(node) for key, node in nodes.items() if key not in crossed]
    indicators = indicator_columns(list(filter(None, alone)), sides[0].intercept)
    calls: dict[str, ByLevel] = {}
    variables: dict[str, tuple[Variable, ...]] = {}
    for key, node in nodes.items():
        if node.function != "i":
            name = variable_name(node, rename)
            # A column named log(x) keeps its back-quotes beside the term log(x).
            name = key if name in mentioned else name
            variables[key] = (compile_variable(node, name, expressions, indicators),)
        elif key in crossed:
            raise node.error("i() is a term by itself. Give it a product, as in i(year, a * b).")
        else:
            calls[key] = compile_by_level(node, expressions)
            variables[key] = calls[key].variables
    expanded = builder.expand_bases([x for each in variables.values() for x in each], responses)

    def ready(each: Variable) -> NumericVariable | Factor:
        if isinstance(each, Expandable):
            return each.basis.variable(each.name, expanded[each.name], len(each.slots))
        return each

    compiled = []
    for index, term in enumerate(terms):
        parts = [ready(each) for key in term for each in variables[key]]
        if term[0] in calls:
            compiled.append(CompiledTerm(parts, term[0], calls[term[0]].omits_reference))
            continue
        if sides[1:] and 0 <= index - len(sides[0].terms) < len(sides[1].terms):
            numbers = [
                as_zero_or_one(part, nodes[key], expressions, TRUE_SUFFIX) or part
                if _has_margin(term, key, terms[:index])
                else part
                for key, part in zip(term, parts, strict=True)
            ]
            # Only a column of numbers can be the response of a first stage.
            parts = parts if any(isinstance(each, Factor) for each in numbers) else numbers
        compiled.append(CompiledTerm(parts))
    return compiled


def _has_margin(term: Sequence[str], key: str, earlier: Sequence[Sequence[str]]) -> bool:
    """R's rule for leaving out a factor's baseline, which makes a boolean one column of 0 and 1."""
    rest = set(term) - {key}
    return not rest or any(rest <= set(other) for other in earlier)
