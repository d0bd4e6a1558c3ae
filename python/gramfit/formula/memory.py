"""Remembers recent plans, since compiling one takes longer than a small fit."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

from ..data.base import Column
from ..plan import Plan
from .assembly import Assembly, PlanOptions, Rows
from .scope import Reliance, Scope


def compiled(
    make: Callable[..., Plan],
    arguments: tuple[Hashable, ...],
    columns: Sequence[Column],
    options: PlanOptions,
    rows: Rows,
) -> Plan:
    """`make(assembly, *arguments)`, or an earlier result if the columns it used are unchanged.

    Nothing remembered refers to the data, and no unused column is asked for its kind.
    """
    offered = tuple([(column.name, column.is_index) for column in columns])
    remembered = _shelf((make, arguments, options, offered))
    for plan, reliance in remembered:
        if reliance.renew(columns):
            return plan
    scope = Scope(columns)
    assembly = Assembly(scope, options, rows)
    plan = make(assembly, *arguments)
    if not assembly.has_read_rows:
        remembered[:] = [(plan, scope.reliance)]
    return plan


@lru_cache(maxsize=32)
def _shelf(key: Hashable) -> list[tuple[Plan, Reliance]]:
    return []
