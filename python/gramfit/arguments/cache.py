"""Recent specifications, kept because compiling one takes longer than a small fit.

Nothing here refers to the data, and no unused column is asked for its kind.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ..data.base import Column
from ..formula.scope import Scope
from ..formula.specification import Specification
from ..options import Options, text_of
from ..plan import Kind

_CAPACITY = 100
_NOT_IN_A_SPECIFICATION = frozenset(
    ("threads", "progress", "client", "alpha", "alphas", "penalize_intercept", "standardize")
)
_recent: dict[Hashable, tuple[Specification, dict[int, Column], dict[int, Kind | None]]] = {}


def options_key(options: Options) -> Hashable:
    """For options that give their columns by name. `na_values` may be a list, which has no hash."""
    return tuple(
        [
            (name, text_of(options) if name == "na_values" else value)
            for name, value in options.items()
            if name not in _NOT_IN_A_SPECIFICATION
        ]
    )


def find(key: Hashable, columns: Sequence[Column] = ()) -> Specification | None:
    """The specification kept under `key`, unless a column that it uses has another kind now."""
    if (entry := _recent.get(key)) is None:
        return None
    spec, used, categories = entry
    if columns:
        for position, earlier in used.items():
            if _as_compiled(columns[position]) != _as_compiled(earlier):
                return None
        for position, kind in categories.items():
            if columns[position].declare_category() != kind:
                return None
    return spec


def _as_compiled(column: Column) -> Hashable:
    found = column.finding
    return found.kind, found.declared_levels, found.has_zone


def keep(key: Hashable, spec: Specification, scope: Scope) -> Specification:
    if len(_recent) >= _CAPACITY:
        _recent.clear()
    _recent[key] = spec, scope.used, scope.categories
    return spec
