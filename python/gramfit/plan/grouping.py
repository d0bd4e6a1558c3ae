"""Plans for one group among many, and for new rows whose groups are in other columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .editing import with_inputs
from .plan import BY_GROUP, Plan, Step


def for_one_group(plan: Plan, label: str) -> Plan:
    """With that group's placement of the bases, for any row."""
    if (number := plan.group_numbers.get(label)) is None:
        return plan

    def own(step: Step) -> Step:
        if step.operation == "level_number":
            return Step("constant", (), step.text, parameters=(number,))
        if not step.operation.startswith(BY_GROUP):
            return step
        size = (len(step.parameters) - 1) // int(step.parameters[0])
        return replace(
            step,
            operation=step.operation.removeprefix(BY_GROUP),
            arguments=step.arguments[1:],
            parameters=step.parameters[1 + number * size : 1 + (number + 1) * size],
        )

    return replace(plan, steps=tuple(map(own, plan.steps)))


def for_routing(plan: Plan, names: Sequence[str]) -> Plan:
    """Reads the groups from the columns `names`. A factor keeps its own column.

    A group without a model may have any placement, since its rows get no prediction.
    """
    old = plan.group_slots
    if names != [plan.inputs[slot].name for slot in old]:
        added = [replace(plan.inputs[x], name=name) for x, name in zip(old, names, strict=True)]
        new = range(len(plan.inputs), len(plan.inputs) + len(added))
        plan, moved = with_inputs(plan, added), dict(zip(old, new, strict=True))
    else:
        moved = {}

    def routed(step: Step) -> Step:
        if step.operation not in ("join", "level_number"):
            return step
        arguments = tuple(moved.get(slot, slot) for slot in step.arguments)
        return replace(step, arguments=arguments, parameters=(0.0,))

    assert plan.group is not None
    return replace(
        plan, steps=tuple(map(routed, plan.steps)), group=moved.get(plan.group, plan.group)
    )
