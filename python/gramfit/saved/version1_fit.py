"""The part of the migration from format version 1 that says how the sums were solved."""

from __future__ import annotations

from typing import Any

_SAME = ("formula", "intercept", "terms", "response", "ridge", "alpha", "sandwiches")


def migrate_fit(old: dict[str, Any]) -> dict[str, Any]:
    """The JSON of a `FitRecord`, from that of a whole file of version 1."""
    return {name: old["fit"][name] for name in _SAME}
