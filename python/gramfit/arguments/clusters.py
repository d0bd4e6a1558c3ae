"""The forms that `cluster=` takes: one column or several, each a name or an array."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..names import find_name
from ..options import Options
from .columns import ROLES

MOST_WAYS = 4


def name_clusters(
    options: Options, columns: Sequence[str], row_count: int | None
) -> tuple[Options, dict[str, Any]]:
    """The options with a tuple of names as `cluster`, and any arrays by their names there."""
    if "cluster" not in options:
        return options, {}
    ways = _ways(options["cluster"], columns, row_count)
    if not 1 <= len(ways) <= MOST_WAYS:
        raise ValueError(f"cluster takes from 1 to {MOST_WAYS} columns, not {len(ways):,}")
    names, arrays = [], {}
    for number, way in enumerate(ways, 1):
        if isinstance(way, str):
            names.append(way)
        else:
            names.append(ROLES["cluster"] if len(ways) == 1 else f"(cluster {number})")
            arrays[names[-1]] = way
    return {**options, "cluster": tuple(names)}, arrays


def _ways(given: Any, columns: Sequence[str], row_count: int | None) -> Sequence[Any]:
    if isinstance(given, list | tuple):
        return given if _lists_columns(given, columns, row_count) else [given]
    if len(getattr(given, "shape", ())) != 2:
        return [given]
    if hasattr(given, "columns"):
        return [given[name] for name in getattr(given, "column_names", given.columns)]
    return [given[:, j] for j in range(given.shape[1])]


def _lists_columns(items: Sequence[Any], columns: Sequence[str], row_count: int | None) -> bool:
    """Otherwise the list holds each row's cluster."""
    if len(items) > max(MOST_WAYS, len(columns)):
        return False
    if not all(isinstance(item, str) for item in items):
        return all(hasattr(item, "__len__") for item in items)
    if len(items) <= MOST_WAYS and len(items) != row_count:
        return True
    return all(find_name(name, columns) is not None for name in items)
