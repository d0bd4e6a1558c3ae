"""The forms that `by=` and `cluster=` take: one column or several, each a name or an array."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ..errors import DataError
from ..names import find_name
from ..options import Options
from ..plan import Plan
from .columns import ROLES

MOST_WAYS, MOST_GROUP_COLUMNS = 4, 16


def name_categories(
    options: Options, columns: Sequence[str], row_count: int | None
) -> tuple[Options, dict[str, Any]]:
    """The options with a tuple of names as `by` and `cluster`, and any arrays by those names."""
    arrays: dict[str, Any] = {}
    for role, most in (("by", MOST_GROUP_COLUMNS), ("cluster", MOST_WAYS)):
        if role not in options:
            continue
        ways = _ways(options[role], columns, row_count)
        if not 1 <= len(ways) <= most:
            raise ValueError(f"{role} takes from 1 to {most} columns, not {len(ways):,}")
        unnamed = (
            [ROLES[role]]
            if len(ways) == 1
            else [f"{ROLES[role][:-1]} {j + 1})" for j in range(len(ways))]
        )
        names, own = _named(ways, unnamed)
        options, arrays = {**options, role: tuple(names)}, arrays | own
    return options, arrays


def is_array_name(name: str, role: str) -> bool:
    return re.fullmatch(rf"\({ROLES[role][1:-1]}( \d+)?\)", name) is not None


def later_groups(plan: Plan, by: Any) -> tuple[list[str], dict[str, Any]]:
    """The names of new rows' group columns, and any arrays or single values by those names."""
    names = [plan.inputs[slot].name for slot in plan.group_slots]
    if by is None:
        return names, {}
    is_listed = isinstance(by, list | tuple)
    ways = [by] if len(names) == 1 else by if is_listed else _ways(by, names, None)
    if len(ways) != len(names):
        raise DataError(f"the groups are by {len(names)} columns, so by= needs a list of as many")
    return _named(ways, names)


def _named(ways: Sequence[Any], unnamed: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    pairs = list(zip(ways, unnamed, strict=True))
    arrays = {name: way for way, name in pairs if not isinstance(way, str)}
    return [way if isinstance(way, str) else name for way, name in pairs], arrays


def _ways(given: Any, columns: Sequence[str], row_count: int | None) -> Sequence[Any]:
    if isinstance(given, list | tuple):
        return given if _lists_columns(given, columns, row_count) else [given]
    if len(getattr(given, "shape", ())) != 2:
        return [given]
    if hasattr(given, "columns"):
        return [given[name] for name in getattr(given, "column_names", given.columns)]
    return [given[:, j] for j in range(given.shape[1])]


def _lists_columns(items: Sequence[Any], columns: Sequence[str], row_count: int | None) -> bool:
    """Otherwise the list holds each row's value."""
    if len(items) > max(MOST_WAYS, len(columns)):
        return False
    if not all(isinstance(item, str) for item in items):
        return all(hasattr(item, "__len__") for item in items)
    if len(items) <= MOST_WAYS and len(items) != row_count:
        return True
    return all(find_name(name, columns) is not None for name in items)
