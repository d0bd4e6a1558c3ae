"""The part of a formula that names absorbed effects, as in `y ~ x | firm + state^year`."""

from __future__ import annotations

from collections.abc import Sequence

from ..basis.base import NumericVariable
from ..basis.cut import Cut
from ..plan import AbsorbedFactor, Factor
from .builder import PlanBuilder
from .syntax import Node
from .variables import Expandable, compile_variable, variable_name


def compile_absorbed(
    effects: Sequence[Sequence[Node]], builder: PlanBuilder
) -> tuple[AbsorbedFactor, ...]:
    """A factor for each effect, which is the nodes that it crosses. Repeats count once."""
    factors: dict[frozenset[int], AbsorbedFactor] = {}
    for nodes in effects:
        parts = {part.slot: part for part in (_as_factor(node, builder) for node in nodes)}
        name = "^".join(part.name for part in parts.values())
        kinds = tuple(part.kind for part in parts.values())
        factors.setdefault(frozenset(parts), AbsorbedFactor(name, tuple(parts), kinds))
    return tuple(factors.values())


def _as_factor(node: Node, builder: PlanBuilder) -> Factor:
    name = variable_name(node, builder.scope.rename)
    if column := builder.expressions.column(node):
        column = builder.scope.declare_category(column)
        return Factor(name, builder.levels(column), column.kind or "text")
    variable = compile_variable(node, name, builder.expressions)
    if isinstance(variable, Expandable) and isinstance(cut := variable.basis, Cut):
        if cut.lacks():
            raise node.error(f"to absorb this, give it {cut.lacks()}")
        return Factor(name, cut.expand(builder.slots, variable.slots, None)[0], "text")
    if isinstance(variable, Factor):
        return variable
    if not isinstance(variable, NumericVariable) or len(variable.slots) > 1:
        raise node.error("this has no levels to absorb. Put it before |")
    return Factor(name, *builder.expressions.value(node))
