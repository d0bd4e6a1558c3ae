"""fixest's `i(year, treated, ref=2019)`: a column for each level of a factor but the reference."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ..basis.base import NumericVariable
from ..plan import Factor
from ..plan.labels import number_of
from . import constants
from .expressions import Expressions
from .syntax import Node
from .variables import Variable, call_options, compile_variable, variable_name


class ByLevel(NamedTuple):
    """The factor and what multiplies it, if anything. Its reference is the factor's baseline."""

    variables: tuple[Variable, ...]
    omits_reference: bool


def compile_by_level(node: Node, expressions: Expressions) -> ByLevel:
    if not node.children or node.children[0].kind == "keyword":
        raise node.error("i() needs a column, as in i(year, treated, ref=2019)")
    column, *rest = node.children
    options = call_options(node, rest, ["var", "ref"], [])
    rename = expressions.scope.rename
    reference = options.get("ref")
    variables: list[Variable] = [_factor(node, column.bare, reference, expressions)]
    if (times := options.get("var")) is not None:
        times = times.bare
        if times.is_constant:
            raise times.error("name the reference, as in i(year, ref=2019)")
        variable = compile_variable(times, variable_name(times, rename), expressions)
        if variable.name == variables[0].name:
            raise times.error("i() multiplies its factor by another column")
        variables.append(as_zero_or_one(variable, times, expressions, "") or variable)
    return ByLevel(tuple(variables), reference is not None)


def as_zero_or_one(
    variable: Variable, node: Node, expressions: Expressions, suffix: str
) -> NumericVariable | None:
    """A boolean as a number, unless C() has asked for its levels."""
    if not isinstance(variable, Factor) or variable.kind != "boolean":
        return None
    if variable.declared_levels or node.function in ("C", "relevel", "factor", "as.factor"):
        return None
    return NumericVariable(variable.name, [expressions.value(node).slot], [variable.name + suffix])


def _factor(call: Node, column: Node, reference: Node | None, expressions: Expressions) -> Factor:
    name = variable_name(column, expressions.scope.rename)
    factor = compile_variable(call._replace(value="C", children=(column,)), name, expressions)
    assert isinstance(factor, Factor)
    if reference is None:
        return factor
    values = constants.scalars(reference)
    labels = [constants.level_label(value, factor.kind, reference) for value in values]
    if not labels:
        raise reference.error("ref needs a level")
    if len(set(labels)) == 1:
        return replace(factor, baseline=labels[0])
    numbers = [float(x) for x in map(number_of, labels) if x is not None]
    if factor.kind not in ("number", "date") or len(numbers) < len(labels):
        raise reference.error("only a column of numbers or dates can have several references")
    # All the references become the first.
    slots, slot = expressions.slots, expressions.value(column).slot
    is_reference = slots.step("is_among", slot, parameters=sorted(set(numbers)))
    merged = slots.step("ifelse", is_reference, slots.constant(numbers[0]), slot)
    return replace(factor, slot=merged, baseline=labels[0])
