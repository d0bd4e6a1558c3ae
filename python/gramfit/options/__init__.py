"""The keyword options of the public calls: checking them, and the parts that each layer takes."""

from __future__ import annotations

from dataclasses import replace

from ..data.options import NO_OPTIONS, TextOptions
from ..execution import Run
from .keywords import (
    ARRAYS_ONLY,
    COVARIANCE,
    FITTING,
    READING,
    ROLLING,
    SOLVING,
    SUMMING,
    UPDATING,
    AccumulatorOptions,
    Alpha,
    CovarianceName,
    DesignOptions,
    FitOptions,
    GroupOptions,
    NewRowOptions,
    Options,
    PlotKind,
    PredictOptions,
    ReadOptions,
    RollingOptions,
    SolveOptions,
)
from .values import check_value

__all__ = [
    "ARRAYS_ONLY",
    "COVARIANCE",
    "DEFAULT_RUN",
    "FITTING",
    "READING",
    "ROLLING",
    "SOLVING",
    "SUMMING",
    "UPDATING",
    "AccumulatorOptions",
    "Alpha",
    "CovarianceName",
    "DesignOptions",
    "FitOptions",
    "GroupOptions",
    "NewRowOptions",
    "Options",
    "PlotKind",
    "PredictOptions",
    "ReadOptions",
    "RollingOptions",
    "SolveOptions",
    "check_value",
    "checked",
    "covariance_of",
    "run_of",
    "text_of",
]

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
