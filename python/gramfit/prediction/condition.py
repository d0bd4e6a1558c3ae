"""A `where` of its own for a pass over new rows."""

from __future__ import annotations

from dataclasses import replace

from ..data.base import Data
from ..execution import Run
from ..formula import PlanOptions, compile_arrays
from ..options import check_value
from ..plan import Plan


def only_where(plan: Plan, where: str | None, rows: Data) -> Plan:
    """A plan from `for_new_rows` that leaves out the rows in which `where` does not hold."""
    if where is None:
        return plan
    check_value("where", where)
    condition = compile_arrays((), (), rows, Run(), PlanOptions(where=where))
    assert condition.where is not None
    inputs, added = len(plan.inputs), len(condition.inputs)
    results = sum(step.width for step in plan.steps)

    def own(slot: int) -> int:
        return slot if slot < inputs else slot + added

    def its(slot: int) -> int:
        return inputs + slot if slot < added else inputs + results + slot

    return replace(
        plan,
        inputs=plan.inputs + condition.inputs,
        steps=tuple(
            replace(step, arguments=tuple(map(move, step.arguments)))
            for move, steps in ((own, plan.steps), (its, condition.steps))
            for step in steps
        ),
        columns=tuple(map(own, plan.columns)),
        factors=tuple(replace(factor, slot=own(factor.slot)) for factor in plan.factors),
        offset=None if plan.offset is None else own(plan.offset),
        where=its(condition.where),
    )
