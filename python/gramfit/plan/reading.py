"""The plan of a pass over new rows, which reads only what a model needs."""

from __future__ import annotations

from dataclasses import replace

from .plan import Plan, Step


def for_new_rows(plan: Plan, response: int | None = None) -> Plan:
    """Reads the terms' inputs, and perhaps one response, from every row."""
    count = plan.first_response
    responses = () if response is None else (plan.columns[count + response],) * plan.response_count
    # A refit's solution still numbers the columns and factors that it left out.
    unread = plan.slot_count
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
