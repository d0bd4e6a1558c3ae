"""Makes the specification of a new fit from its first rows."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..basis import Custom
from ..basis.base import Basis
from ..data import is_table, open_arrays, open_data, with_columns
from ..data.arrays import plain_arrays, plain_matrices, width_of
from ..data.base import Column, Data
from ..data.frames.libraries import is_instance
from ..data.options import n_rows_refusal
from ..data.sparse import is_sparse, refuse_too_wide
from ..errors import DataError, FormulaError
from ..formula import PlanBuilder, PlanOptions, array_plan, formula_plan
from ..formula.specification import Specification
from ..names import numbered
from ..options import Options, covariance_of, run_of, text_of
from ..plan.editing import with_predictors
from . import cache
from .categories import name_categories
from .columns import (
    ROLES,
    column_names,
    require_aligned,
    response_matrix,
    role_arrays,
    shaped,
    split_responses,
)

_WEIGHTS = ROLES["weights"]
_NEEDS_COLUMNS = frozenset(("basis", "where", "by", "cluster", "time"))
_NOT_PLAIN = _NEEDS_COLUMNS | {"folds", "alpha", "positive"}


class _ArrayModel(NamedTuple):
    """What stands for a formula in a fit of X and y. `several` is whether y has two dimensions."""

    columns: tuple[str, ...]
    responses: tuple[str, ...]
    several: bool


def _name_roles(
    options: Options, columns: Sequence[str], row_count: int | None
) -> tuple[Options, dict[str, Any]]:
    """The options with a name in place of each array, and the arrays by those names."""
    options, categories = name_categories(options, columns, row_count)
    arrays = role_arrays(options)
    named = {**options, **{role: ROLES[role] for role in arrays}}
    if options.get("alpha") == "cv":
        named.setdefault("folds", 5)
    return named, {ROLES[role]: values for role, values in arrays.items()} | categories


def _is_penalized(options: Options) -> bool:
    """Whether the fit may keep wide rows in place of their sums, and so have more columns."""
    return bool(options.get("alpha") or options.get("positive"))


def _plan_options(options: Options, missing: str) -> PlanOptions:
    folds = options.get("folds", 1)
    return PlanOptions(
        weights=options.get("weights"),
        weight_kind=options.get("weight_kind", "precision"),
        where=options.get("where"),
        by=options.get("by", ()),
        cluster=options.get("cluster", ()),
        time=options.get("time"),
        folds=folds if isinstance(folds, str) else int(folds),
        seed=int(options.get("seed", 0)),
        drop_missing=options.get("missing", missing) == "drop",
        is_penalized=_is_penalized(options),
    )


def _compile(model: str | _ArrayModel, builder: PlanBuilder, options: Options) -> Specification:
    predictors: tuple[str, ...] = ()
    if isinstance(model, str):
        plan = formula_plan(builder, model)
        columns, several = None, plan.response_count > 1
    else:
        columns, responses, several = model
        taken = builder.option_columns | set(map(builder.scope.rename, responses))
        predictors = tuple(name for name in columns if name not in taken)
        intercept = bool(options.get("intercept", True))
        plan = array_plan(builder, predictors, responses, intercept, options.get("basis"))
    qr, where = options.get("solver") == "qr", options.get("where")
    cov, text = covariance_of(options), text_of(options).lasting
    lags = int(options["lags"]) if "lags" in options else None
    return Specification(plan, columns, predictors, several, qr, where, cov, text, lags)


def _for_rows(
    model: str | _ArrayModel, rows: Data, options: Options, may_scan: bool
) -> Specification:
    columns = rows.columns()
    names = tuple([(column.name, column.is_index) for column in columns])
    # The user's own function may change between fits, and must not be kept alive.
    is_custom = isinstance(options.get("basis"), Custom)
    key = None if is_custom else (model, names, cache.options_key(options))
    if spec := cache.find(key, columns):
        return spec
    plan_options = _plan_options(options, "drop" if isinstance(model, str) else "raise")
    builder = PlanBuilder(columns, plan_options, rows, run_of(options), may_scan)
    spec = _compile(model, builder, options)
    return (
        spec
        if is_custom or builder.placement.has_read_rows
        else cache.keep(key, spec, builder.scope)
    )


def _for_numbers(
    width: int, responses: tuple[str, ...], several: bool, options: Options
) -> Specification:
    """The specification of a matrix of numbers, which is the same for all of one width."""
    key = (width, responses, several, cache.options_key(options) if options else ())
    if spec := cache.find(key):
        return spec
    names, plan_options = numbered("x", width), _plan_options(options, "raise")
    # Compiling each column of a wide matrix would take longer than its fit.
    is_widened = 1 < width <= plan_options.most_columns - len(responses)
    model = _ArrayModel(names[:1] if is_widened else names, responses, several)
    columns = [Column(name, "number") for name in (*model.columns, *responses, _WEIGHTS)]
    builder = PlanBuilder(columns, plan_options)
    spec = _compile(model, builder, options)
    if is_widened:
        plan = with_predictors(spec.plan, names)
        spec = replace(spec, plan=plan, columns=names, predictors=names)
    return cache.keep(key, spec, builder.scope)


def prepare_formula_fit(
    formula: str, data: Any, options: Options, may_scan: bool
) -> tuple[Specification, Data]:
    """With `may_scan`, bases may read the rows to place themselves."""
    rows = open_data(data, text_of(options))
    options, extra = _name_roles(options, column_names(rows), rows.rows)
    require_aligned(data, extra)
    rows = with_columns(rows, extra)
    return _for_rows(formula, rows, options, may_scan), rows


def prepare_array_fit(
    X: Any, y: Any, options: Options, may_scan: bool
) -> tuple[Specification, Data]:
    """Plain NumPy arrays are tried first: the general way costs more than a small fit."""
    if "n_rows" in options and not is_table(X):
        raise n_rows_refusal()
    if type(X) is type(y) is np.ndarray and y.ndim == 1 and _NOT_PLAIN.isdisjoint(options):
        named, vectors = options, {"y": y}
        if "weights" in options:
            named, vectors[_WEIGHTS] = {**options, "weights": _WEIGHTS}, options["weights"]
        spec = _for_numbers(X.shape[1] if X.ndim == 2 else width_of(X), ("y",), False, named)
        if rows := plain_arrays(spec.plan.number_names, spec.columns, X, vectors):
            return spec, rows
    elif type(X) is np.ndarray and _NOT_PLAIN.isdisjoint(options) and "weights" not in options:
        names, Y = response_matrix(y) or ((), y)
        rows = plain_matrices(X, Y) if names else None
        if rows and set(numbered("x", width_of(X))).isdisjoint(names):
            return _for_numbers(width_of(X), names, True, options), rows
    return _for_any_arrays(X, y, options, may_scan)


def _for_any_arrays(X: Any, y: Any, options: Options, may_scan: bool) -> tuple[Specification, Data]:
    if isinstance(X, str) and " ~ " in X and not os.path.exists(X):
        raise FormulaError("fit takes X and y. For a formula, use lm(formula, data).")
    rows: Data
    as_given = X
    if is_instance(X, "pandas", "Series") and isinstance(X.name, str):
        X = {X.name: X}
    if is_table(X):
        rows = open_data(X, text_of(options))
        columns, row_count = column_names(rows), rows.rows
    else:
        X = shaped(X, "X")
        if is_sparse(X):
            can_store = _is_penalized(options) and _NEEDS_COLUMNS.isdisjoint(options)
            refuse_too_wide(X.shape[0], width_of(X), can_store)
        columns, row_count = numbered("x", width_of(X)), X.shape[0]
    options, extra = _name_roles(options, columns, row_count)
    responses, several = ({y: None}, False) if isinstance(y, str) else split_responses(y)
    if not isinstance(y, str):
        responses = _apart_from(columns, responses, named=not isinstance(y, np.ndarray | list))
        extra = responses | extra
    require_aligned(as_given, extra)
    if is_table(X):
        rows = with_columns(rows, extra)
    else:
        rows = open_arrays(X, extra)
        if (
            (isinstance(X, np.ndarray) or is_sparse(X))
            and X.dtype.kind in "fiub"
            and not isinstance(y, str)
            and _NEEDS_COLUMNS.isdisjoint(options)
            and not isinstance(options.get("folds"), str)
            and options.get("weights", _WEIGHTS) == _WEIGHTS
        ):
            return _for_numbers(len(columns), tuple(responses), several, options), rows
    if not isinstance(options.get("basis"), Basis | None):
        options = {**options, "basis": Custom(options["basis"])}
    model = _ArrayModel(columns, tuple(responses), several)
    return _for_rows(model, rows, options, may_scan), rows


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
