"""The plans of passes over new rows, which read only what a model needs."""

from __future__ import annotations

from dataclasses import replace

from ..formula import compile_arrays
from ..options import check_value
from ..passes import Run
from ..sources.base import Data
from .plan import Plan, Step


def for_new_rows(plan: Plan, response: int | None = None) -> Plan:
    """Reads the terms' inputs, and perhaps one response, from every row."""
    count = len(plan.columns) - plan.response_count
    responses = () if response is None else (plan.columns[count + response],) * plan.response_count
    # A refit's solution still numbers the columns and factors that it left out.
    unread = len(plan.inputs) + sum(step.width for step in plan.steps)
    columns_used = {column - 1 for term in plan.terms for column in term.columns}
    factors_used = {factor for term in plan.terms for factor in term.factors}
    columns = [slot if j in columns_used else unread for j, slot in enumerate(plan.columns[:count])]
    return replace(
        plan,
        steps=(*plan.steps, Step("constant", (), "1", parameters=(1.0,))),
        columns=(*columns, *responses),
        column_names=plan.column_names[: count + len(responses)],
        response_count=len(responses),
        factors=tuple(
            factor if j in factors_used else replace(factor, slot=unread, kind="number")
            for j, factor in enumerate(plan.factors)
        ),
        weight=None,
        where=None,
        group=None,
        cluster=None,
        fold=None,
        folds=1,
        drop_missing=True,
    )


def only_where(plan: Plan, where: str | None, rows: Data) -> Plan:
    """A plan from `for_new_rows` that leaves out the rows in which `where` does not hold."""
    if where is None:
        return plan
    check_value("where", where)
    condition = compile_arrays((), (), rows, Run(), where=where)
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
