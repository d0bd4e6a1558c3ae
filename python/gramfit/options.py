"""The keyword options of the public calls: their types, and the check of their values."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

import numpy as np

from . import _core
from .data.options import NO_OPTIONS, TextOptions
from .execution import Run
from .plan import WeightKind

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Options: TypeAlias = Mapping[str, Any]
Alpha: TypeAlias = float | Literal["gcv", "cv"]
CovarianceName: TypeAlias = Literal["classical", "HC0", "HC1", "HC2", "HC3", "CR1", "HAC"]


PlotKind: TypeAlias = Literal[
    "fit", "residuals", "qq", "coefficients", "leverage", "scale", "ridge", "lasso"
]


class ReadOptions(TypedDict, total=False):
    """For every call that reads rows."""

    threads: int | None
    progress: bool | None
    client: Any
    sep: str | None
    decimal: str | None
    thousands: str | None
    header: bool | None
    skip_rows: int | None
    na_values: str | float | Sequence[str | float] | None
    date_format: str | None
    encoding: str | None
    skip_footer: int | None
    n_rows: int | None
    sheet: str | int | None
    storage_options: Mapping[str, Any] | None


class GroupOptions(ReadOptions, total=False):
    """For calls whose rows may fall into groups."""

    by: str | ArrayLike | None


class NewRowOptions(GroupOptions, total=False):
    unseen: Literal["raise", "nan"]


class PredictOptions(NewRowOptions, total=False):
    weights: str | ArrayLike | None


class SolveOptions(TypedDict, total=False):
    """For a fit from stored sums, besides `alpha`."""

    penalty: Literal["ridge", "lasso", "elasticnet"] | None
    l1_ratio: float | None
    positive: bool
    alphas: ArrayLike | None
    penalize_intercept: bool
    standardize: bool
    cov: CovarianceName | None
    cluster: str | ArrayLike | Sequence[str | ArrayLike] | None
    time: str | ArrayLike | None
    lags: int | None


class DesignOptions(ReadOptions, total=False):
    """For calls that make a design of the rows."""

    intercept: bool
    basis: Any
    weights: str | ArrayLike | None
    weight_kind: WeightKind
    missing: Literal["raise", "drop"] | None
    where: str | None


class FitOptions(DesignOptions, SolveOptions, total=False):
    """For a fit from rows, besides `by`, which decides the type of the result."""

    alpha: Alpha | None
    solver: Literal["cholesky", "qr"]
    folds: int | str | ArrayLike | None
    seed: int


class AccumulatorOptions(FitOptions, GroupOptions, total=False):
    """For an accumulator, which has one type whether or not it has groups."""


class RollingOptions(DesignOptions, GroupOptions, total=False):
    """For `rolling`, besides `window`."""

    half_life: float | None
    min_rows: int | None


# The names that each kind of call accepts.
READING = frozenset(ReadOptions.__annotations__)
UPDATING = READING | {"weights", "folds", "by"}
SOLVING = frozenset(SolveOptions.__annotations__) | {"alpha"}
ARRAYS_ONLY = frozenset({"intercept", "basis"})
FITTING = frozenset(AccumulatorOptions.__annotations__) - ARRAYS_ONLY
COVARIANCE = frozenset({"cov", "cluster", "time", "lags"})
SUMMING = FITTING - SOLVING | COVARIANCE
ROLLING = frozenset(RollingOptions.__annotations__) - ARRAYS_ONLY - {"client"} | {"window"}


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
_HINTS = {
    "intercept": "a formula leaves out the intercept with '- 1'",
    "basis": "a formula names its own basis, as in 'y ~ poly(x, 3)'",
    "alpha": "the penalty is given to fit, lm, Accumulator.fit or Model.refit",
    **dict.fromkeys(("folds", "seed"), "rows fall into folds as they are first summed"),
    **dict.fromkeys(("min_periods", "min_nobs"), "did you mean 'min_rows'?"),
    "sample_weight": "did you mean 'weights'?",
    "fit_intercept": "did you mean 'intercept'?",
    **dict.fromkeys(("cov_type", "vcov"), "did you mean 'cov'? Write cov='HC3', or cluster='firm'"),
    "cov_kwds": "write cluster='firm', or cov='HAC' with lags=5",
    "subset": "did you mean 'where'? It takes a condition, as in where='year >= 2020'",
    "family": "gramfit fits linear models only. For others, use statsmodels' glm",
}
DEFAULT_RUN = Run()
_RUN_OPTIONS = frozenset(Run.__dataclass_fields__)
_TEXT_OPTIONS = frozenset(TextOptions.__dataclass_fields__)


def check_value(name: str, value: Any) -> None:
    """Raises ValueError unless the option `name` can take `value`."""
    if name == "storage_options" and not isinstance(value, Mapping):
        raise ValueError("storage_options must be a dict")  # The value may hold keys.
    if name in _RULES and not _RULES[name][0](value):
        raise ValueError(f"{name} must be {_RULES[name][1]}, not {value!r:.80}")


def checked(options: Options, allowed: frozenset[str], caller: str) -> Options:
    """The options, all among `allowed`. None stands for the default."""
    given = {}
    for name, value in options.items():
        if name not in allowed:
            from difflib import get_close_matches

            near = get_close_matches(name, sorted(allowed), 1)
            hint = _HINTS.get(name, f"did you mean {near[0]!r}?" if near else "")
            raise TypeError(f"{caller} has no option {name!r}{': ' if hint else ''}{hint}")
        if value is not None:
            check_value(name, value)
            given[name] = value
    return given


def run_of(options: Options, default: Run = DEFAULT_RUN) -> Run:
    if not options or _RUN_OPTIONS.isdisjoint(options):
        return default
    return replace(default, **{name: options[name] for name in _RUN_OPTIONS.intersection(options)})


def text_of(options: Options, default: TextOptions = NO_OPTIONS) -> TextOptions:
    if not options or _TEXT_OPTIONS.isdisjoint(options):
        return default
    return replace(default, **{name: options[name] for name in _TEXT_OPTIONS.intersection(options)})


def covariance_of(options: Options) -> str:
    cov: str = options.get("cov", "classical")
    if cov != "HAC":
        for name in sorted({"lags", "time"}.intersection(options)):
            raise ValueError(f"{name}= applies only to cov='HAC'")
    elif options.get("weight_kind") == "frequency" and "time" not in options:
        raise ValueError("repeated rows have no order, so with frequency weights HAC needs time=")
    if "cluster" not in options:
        if cov == "CR1":
            raise ValueError("cov='CR1' needs cluster=, a column name or an array")
        return cov
    if options.get("cov", "CR1") not in ("CR1", "HC1"):  # CR1 is HC1 with clusters for rows.
        raise ValueError(f"clustered errors are CR1, not {cov}: leave out cov= or cluster=")
    return "CR1"
