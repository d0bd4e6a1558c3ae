"""A plan's steps added to another plan, perhaps on other inputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .plan import Plan, Step
from .slots import Slots, slots_behind


def used_steps(plan: Plan) -> list[tuple[Step, range]]:
    """Those that a pass over new rows runs."""
    levels = [x.slot for x in plan.factors] + [slot for x in plan.absorbed for slot in x.slots]
    roles = plan.offset, plan.weight, plan.where, plan.group
    used = slots_behind(plan, [*plan.columns, *levels, *roles])
    return [(step, filled) for step, filled in plan.numbered_steps() if not used.isdisjoint(filled)]


def replay(slots: Slots, plan: Plan, replaced: Mapping[int, int] | None = None) -> dict[int, int]:
    """Adds a plan's inputs and used steps to `slots`, and gives the new slot for each of theirs.

    `replaced` gives new slots to use for some of the plan's.
    """
    replaced = replaced or {}
    values = {slot: replaced.get(slot, slots.input(each)) for slot, each in enumerate(plan.inputs)}
    for step, filled in used_steps(plan):
        results = add_step(slots, step, [values[slot] for slot in step.arguments])
        values.update(zip(filled, map(replaced.get, filled, results), strict=True))
    return values


def add_step(slots: Slots, step: Step, arguments: Sequence[int]) -> range:
    """Adds another plan's step, on these arguments."""
    slots.text = step.text
    return slots.wide_step(
        step.operation, arguments, step.width, step.parameters, step.labels, step.function
    )
