"""Chooses among a model's terms, for the commands that print a model."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from ..api.groups import Groups
from ..api.responses import Responses

_UNSUITED = ("by", "cluster", "alpha", "positive")
_FOLDS = 5


def selection_options(flags: Namespace) -> dict[str, Any]:
    """What selection needs of the fit. Raises ValueError for flags that do not suit it."""
    if not flags.select:
        if flags.criterion or flags.keep_term:
            raise ValueError("--criterion and --keep-term need --select")
        return {}
    if flags.cov not in (None, "classical") or any(vars(flags).get(name) for name in _UNSUITED):
        raise ValueError("--select is for one least-squares model with classical errors")
    return {"folds": _FOLDS} if flags.criterion == "cv" else {}


def selected(result: Any, flags: Namespace) -> Any:
    """The chosen model, or one for each response."""
    if not flags.select:
        return result
    if isinstance(result, dict):
        return Responses({name: selected(each, flags) for name, each in result.items()})
    if isinstance(result, Groups):
        raise ValueError("--select is for one model, not for one a group")
    return result.select(flags.select, flags.criterion or "aic", keep=flags.keep_term or ())
