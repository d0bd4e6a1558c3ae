"""Makes the specification of a new fit from its first rows."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import Any

import numpy as np

from ..data import is_table, open_arrays, open_data, with_columns
from ..data.arrays import width_of
from ..data.base import Data
from ..data.frames import is_instance
from ..errors import DataError, FormulaError
from ..formula import PlanOptions, compile_arrays, compile_formula
from ..formula.specification import Specification
from ..names import numbered
from ..options import Given, covariance_of, run_of, text_of
from ..plan import Plan
from .columns import ROLES, column_names, require_aligned, role_arrays, shaped, split_responses

_WEIGHTS = ROLES["weights"]
_SHAPES_PLAN = frozenset(("intercept", "weight_kind", "missing", "solver", "cov", "folds", "seed"))
_PLAIN = _SHAPES_PLAN - {"folds"} | {"weights", "threads", "progress"}
_NEEDS_ROWS = frozenset(("basis", "where", "by", "cluster"))


def _name_roles(options: Given) -> tuple[Given, dict[str, Any]]:
    """The options with a name in place of each array, and the arrays by those names."""
    arrays = role_arrays(options)
    named = {**options, **{role: ROLES[role] for role in arrays}}
    if options.get("alpha") == "cv":
        named.setdefault("folds", 5)
    return named, {ROLES[role]: values for role, values in arrays.items()}


def _unlisted(options: Given, rows: Data) -> Given:
    """Reads by=["city"] as a column's name, as pandas does, and not as the group of one row."""
    for role in ("by", "cluster"):
        names = options.get(role)
        if type(names) is list and 0 < len(names) <= len(rows.columns()):
            columns = column_names(rows)
            if all(isinstance(name, str) and name in columns for name in names):
                if len(names) > 1:
                    raise DataError(f"{role} takes one column. Combine {names} into one first.")
                options = {**options, role: names[0]}
    return options


def _plan_options(options: Given, missing: str) -> PlanOptions:
    folds = options.get("folds", 1)
    return PlanOptions(
        weights=options.get("weights"),
        weight_kind=options.get("weight_kind", "precision"),
        where=options.get("where"),
        by=options.get("by"),
        cluster=options.get("cluster"),
        folds=folds if isinstance(folds, str) else int(folds),
        seed=int(options.get("seed", 0)),
        drop_missing=options.get("missing", missing) == "drop",
    )


def _specification(
    plan: Plan,
    columns: tuple[str, ...] | None,
    predictors: tuple[str, ...],
    several: bool,
    options: Given,
) -> Specification:
    qr, where = options.get("solver") == "qr", options.get("where")
    spec = Specification(
        plan, columns, predictors, several, qr, where, covariance_of(options), text_of(options)
    )
    # A basis may hold the user's own function, which must not be kept alive.
    return spec if "basis" in options else _shared(spec, id(plan))


@lru_cache(maxsize=32)
def _shared(spec: Specification, plan_id: int) -> Specification:
    """An earlier specification of the very same plan, with all that it has worked out since."""
    return spec


def prepare_formula_fit(
    formula: str, data: Any, options: Given, may_scan: bool
) -> tuple[Specification, Data]:
    rows = open_data(data, text_of(options))
    options, extra = _name_roles(_unlisted(options, rows))
    require_aligned(data, extra)
    rows = with_columns(rows, extra)
    plan = compile_formula(
        formula,
        rows,
        run_of(options),
        _plan_options(options, "drop"),
        may_scan=may_scan and rows.rereadable,
    )
    return _specification(plan, None, (), plan.response_count > 1, options), rows


def _compile(
    columns: tuple[str, ...],
    responses: tuple[str, ...],
    several: bool,
    rows: Data | None,
    options: Given,
    may_scan: bool,
) -> Specification:
    taken = {*responses, *(options.get(role) for role in ROLES)}
    predictors = tuple(name for name in columns if name not in taken)
    plan = compile_arrays(
        predictors,
        responses,
        rows,
        run_of(options),
        _plan_options(options, "raise"),
        intercept=bool(options.get("intercept", True)),
        basis=options.get("basis"),
        may_scan=may_scan,
    )
    return _specification(plan, columns, predictors, several, options)


@lru_cache(maxsize=64)
def _for_width(
    width: int,
    options: tuple[tuple[str, Any], ...] = (),
    responses: tuple[str, ...] = ("y",),
    several: bool = False,
) -> Specification:
    """The specification of plain numbers, which is the same for all arrays of a width."""
    return _compile(numbered("x", width), responses, several, None, dict(options), False)


def _key(options: Given) -> tuple[tuple[str, Any], ...]:
    """The options of `_for_width`, when any weights are an array."""
    key = [item for item in options.items() if item[0] in _SHAPES_PLAN]
    return (*key, ("weights", _WEIGHTS)) if "weights" in options else tuple(key)


def prepare_array_fit(X: Any, y: Any, options: Given, may_scan: bool) -> tuple[Specification, Data]:
    """Plain NumPy arrays are tried first: the general way costs more than a small fit."""
    if (
        type(X) is type(y) is np.ndarray
        and y.ndim == 1
        and (not options or options.keys() <= _PLAIN)
    ):
        width = X.shape[1] if X.ndim == 2 else width_of(X)
        if options:
            spec = _for_width(width, _key(options))
            vectors = {"y": y, _WEIGHTS: options.get("weights")}
        else:
            spec, vectors = _for_width(width), {"y": y}
        if borrowed := spec.borrower.borrow(X, vectors):
            return spec, borrowed
    return _for_any_arrays(X, y, options, may_scan)


def _for_any_arrays(X: Any, y: Any, options: Given, may_scan: bool) -> tuple[Specification, Data]:
    if isinstance(X, str) and " ~ " in X and not os.path.exists(X):
        raise FormulaError("fit takes X and y. For a formula, use lm(formula, data).")
    rows: Data
    as_given = X
    if is_instance(X, "pandas", "Series") and isinstance(X.name, str):
        X = {X.name: X}
    if is_table(X):
        rows = open_data(X, text_of(options))
        columns, options = column_names(rows), _unlisted(options, rows)
    else:
        X = shaped(X, "X")
        columns = numbered("x", width_of(X))
    options, extra = _name_roles(options)
    responses, several = ({y: None}, False) if isinstance(y, str) else split_responses(y)
    if not isinstance(y, str):
        responses = _apart_from(columns, responses, named=not isinstance(y, np.ndarray | list))
        extra = responses | extra
    require_aligned(as_given, extra)
    if is_table(X):
        rows = with_columns(rows, extra) if extra else rows
    else:
        rows = open_arrays(X, extra)
        if (
            isinstance(X, np.ndarray)
            and X.dtype.kind in "fiub"
            and not isinstance(y, str)
            and _NEEDS_ROWS.isdisjoint(options)
            and not isinstance(options.get("folds"), str)
            and options.get("weights", _WEIGHTS) == _WEIGHTS
        ):
            spec = _for_width(len(columns), _key(options), tuple(responses), several)
            return spec, spec.borrower.borrow(X, extra) or rows
    may_scan = may_scan and rows.rereadable
    return _compile(columns, tuple(responses), several, rows, options, may_scan), rows


def _apart_from(columns: tuple[str, ...], responses: dict[str, Any], named: bool) -> dict[str, Any]:
    """The responses under names that X does not use."""
    shared = [name for name in responses if name in columns]
    # pandas numbers the columns of any frame that has no names.
    if shared and named and not shared[0].isdecimal():
        raise DataError(
            f"the response {shared[0]!r} is also a column of X. Drop it from X, or pass "
            f"y={shared[0]!r} to take it from there."
        )
    return {f"({name})" if name in shared else name: each for name, each in responses.items()}
