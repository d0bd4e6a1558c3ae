"""A `where` of its own for a pass over new rows."""

from __future__ import annotations

from ..data.base import Data
from ..formula import PlanBuilder, PlanOptions
from ..options import check_value
from ..plan import Plan
from ..plan.editing import with_condition


def only_where(plan: Plan, where: str | None, rows: Data) -> Plan:
    """A plan from `for_new_rows` that leaves out the rows in which `where` does not hold."""
    if where is None:
        return plan
    check_value("where", where)
    builder = PlanBuilder(rows.columns(), PlanOptions(where=where))
    return with_condition(plan, builder.plan([], {}, intercept=True))
