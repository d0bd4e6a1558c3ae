"""The values that each option can take."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from .. import _core

_Rule: TypeAlias = tuple[Callable[[Any], bool], str]


def _one_of(*choices: str) -> _Rule:
    wanted = f"{', '.join(map(repr, choices[:-1]))} or {choices[-1]!r}"
    return lambda value: isinstance(value, str) and value in choices, wanted


def _is_whole(value: Any, least: int, most: int) -> bool:
    return (
        isinstance(value, int | Integral)
        and not isinstance(value, bool)
        and least <= int(value) <= most
    )


def _is_non_negative(value: Any) -> bool:
    return isinstance(value, float | Real) and 0 <= float(value) < math.inf


def _is_column(value: Any) -> bool:
    return hasattr(value, "__len__")


_FLAG: _Rule = (lambda value: isinstance(value, bool | np.bool_), "True or False")
_TEXT: _Rule = (lambda value: isinstance(value, str), "a string")
_COLUMN: _Rule = (_is_column, "a column name or an array with a value for each row")
_RULES: dict[str, _Rule] = {
    **dict.fromkeys(("intercept", "penalize_intercept", "standardize", "positive"), _FLAG),
    **dict.fromkeys(("progress", "header"), _FLAG),
    **dict.fromkeys(("where", "sep", "decimal", "thousands", "date_format", "encoding"), _TEXT),
    **dict.fromkeys(("weights", "by", "cluster", "time"), _COLUMN),
    "weight_kind": _one_of("precision", "frequency"),
    "missing": _one_of("raise", "drop"),
    "solver": _one_of("cholesky", "qr"),
    "cov": _TEXT,
    "interval": _one_of("confidence", "prediction"),
    "unseen": _one_of("raise", "nan"),
    "alternative": _one_of("two-sided", "less", "greater"),
    "level": (
        lambda value: _is_non_negative(value) and 0 < value < 1,
        "between 0 and 1, such as 0.95",
    ),
    "threads": (lambda value: _is_whole(value, 1, 4096), "a whole number from 1 to 4096"),
    "sheet": (
        lambda value: isinstance(value, str) or _is_whole(value, 0, 2**31),
        "a name, or a number from 0",
    ),
    **dict.fromkeys(
        ("skip_rows", "skip_footer"),
        (lambda value: _is_whole(value, 0, 2**62), "a whole number, 0 or more"),
    ),
    "n_rows": (lambda value: _is_whole(value, 1, 2**62), "a whole number, 1 or more"),
    "lags": (lambda value: _is_whole(value, 0, 10**6), "a whole number from 0 to 1,000,000"),
    "seed": (lambda value: _is_whole(value, 0, 2**63 - 1), "a whole number from 0 to 2**63 - 1"),
    **dict.fromkeys(
        ("window", "min_rows"),
        (lambda value: _is_whole(value, 1, 2**62), "a count of rows, 1 or more"),
    ),
    "half_life": (lambda value: _is_non_negative(value) and value > 0, "a positive count of rows"),
    "decay": (lambda value: _is_non_negative(value) and 0 < value <= 1, "above 0 and at most 1"),
    "method": _one_of("forward", "backward", "both", "best"),
    "criterion": _one_of("aic", "bic", "cv"),
    "folds": (
        lambda value: _is_whole(value, 2, _core.limits["folds"]) or _is_column(value),
        f"a whole number from 2 to {_core.limits['folds']}, or a column name",
    ),
    "alpha": (
        lambda value: value in ("gcv", "cv") if isinstance(value, str) else _is_non_negative(value),
        "a finite number that is 0 or more, 'gcv' or 'cv'",
    ),
    "penalty": _one_of("ridge", "lasso", "elasticnet"),
    "l1_ratio": (lambda value: _is_non_negative(value) and value <= 1, "a number from 0 to 1"),
    "alphas": (
        lambda value: np.ndim(value) == 1 and len(value) > 0 and all(map(_is_non_negative, value)),
        "a list of finite numbers that are 0 or more",
    ),
}


def check_value(name: str, value: Any) -> None:
    """Raises ValueError unless the option `name` can take `value`."""
    if name == "storage_options" and not isinstance(value, Mapping):
        raise ValueError("storage_options must be a dict")  # The value may hold keys.
    if name in _RULES and not _RULES[name][0](value):
        raise ValueError(f"{name} must be {_RULES[name][1]}, not {value!r:.80}")
