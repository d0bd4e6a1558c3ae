"""Recent specifications, kept because compiling one takes longer than a small fit.

Nothing here refers to the data, and no unused column is asked for its kind.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ..data.base import Column
from ..formula.scope import Scope, Taken
from ..formula.specification import Specification
from ..options import SOLVING, SUMMING, Options, text_of

_CAPACITY = 100
_PENALTY = SOLVING - SUMMING
_NOT_IN_A_SPECIFICATION = _PENALTY | {"threads", "progress", "client", "sheet", "storage_options"}
_recent: dict[Hashable, tuple[Specification, Taken]] = {}


def options_key(options: Options) -> Hashable:
    """For options that give their columns by name. `na_values` may be a list, which has no hash."""
    return tuple(
        [
            (name, text_of(options).lasting if name == "na_values" else value)
            for name, value in options.items()
            if name not in _NOT_IN_A_SPECIFICATION
        ]
    )


def find(key: Hashable, columns: Sequence[Column] = ()) -> Specification | None:
    """The specification kept under `key`, unless a column that it uses has another kind now."""
    if (entry := _recent.get(key)) is None:
        return None
    spec, taken = entry
    return spec if not columns or taken.holds_for(columns) else None


def keep(key: Hashable, spec: Specification, scope: Scope) -> Specification:
    if len(_recent) >= _CAPACITY:
        _recent.clear()
    _recent[key] = spec, scope.taken
    return spec
