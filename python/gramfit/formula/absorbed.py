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
        names = {_slot(x, builder): variable_name(x, builder.scope.rename) for x in nodes}
        factors.setdefault(frozenset(names), AbsorbedFactor("^".join(names.values()), (*names,)))
    return tuple(factors.values())


def _slot(node: Node, builder: PlanBuilder) -> int:
    if column := builder.expressions.column(node):
        return builder.levels(builder.scope.declare_category(column))
    name = variable_name(node, builder.scope.rename)
    variable = compile_variable(node, name, builder.expressions)
    if isinstance(variable, Expandable) and isinstance(cut := variable.basis, Cut):
        if cut.lacks():
            raise node.error(f"to absorb this, give it {cut.lacks()}")
        return cut.expand(builder.slots, variable.slots, None)[0]
    if isinstance(variable, Factor):
        return variable.slot
    if not isinstance(variable, NumericVariable) or len(variable.slots) > 1:
        raise node.error("this has no levels to absorb. Put it before |")
    return variable.slots[0]
