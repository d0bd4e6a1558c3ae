"""Opens new rows for a specification that is already made: those of an update or a prediction."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..data import Renamed, is_table, open_arrays
from ..data.arrays import plain_arrays, width_of
from ..data.base import Data
from ..data.frames.libraries import is_instance
from ..data.options import TextOptions, n_rows_refusal
from ..errors import DataError
from ..formula.specification import Specification
from ..names import numbered
from ..options import Options, text_of
from ..plan import Plan
from .categories import is_array_name, later_groups
from .columns import (
    ROLES,
    column_names,
    open_table,
    require_aligned,
    responses_for,
    role_arrays,
    shaped,
)


def open_more(spec: Specification, X: Any, y: Any, options: Options) -> Data:
    """The rows of a later update, which must bring what the first one did."""
    if "n_rows" in options and not is_table(X):
        raise n_rows_refusal()
    plan = spec.plan
    extra = {} if y is None or isinstance(y, str) else responses_for(y, spec.responses)
    if isinstance(y, str) and (y,) != spec.responses:
        raise DataError(f"the response has been {spec.responses[0]!r} so far, not {y!r}")
    if options or plan.weight is not None or plan.group is not None or plan.fold is not None:
        arrays = role_arrays(options)
        extra = {**extra, **_more_groups(plan, options.get("by"))}
        for role, slot in (("weights", plan.weight), ("folds", plan.fold)):
            name = spec.name_of(slot)
            if role in arrays and name is not None:
                extra[name] = arrays[role]
            elif role in arrays or name == ROLES[role]:
                raise _unlike_the_first(role, name is not None)
            elif role in options and options[role] != spec.settings()[role]:
                raise DataError(
                    f"{role} has been {spec.settings()[role]!r} so far, not {options[role]!r}"
                )
    plain = plain_arrays(plan.number_names, spec.columns, X, extra)
    return plain or open_later(spec, X, extra, text_of(options, spec.text))


def _unlike_the_first(role: str, had_it: bool) -> DataError:
    return DataError(
        f"the first update had {'' if had_it else 'no '}{role}=, and every update must "
        "be alike in that. Weights of 1 leave rows as they are."
    )


def _more_groups(plan: Plan, by: Any) -> Mapping[str, Any]:
    first = [plan.inputs[slot].name for slot in plan.group_slots]
    if any(is_array_name(name, "by") for name in first) if by is None else not first:
        raise _unlike_the_first("by", bool(first))
    names, arrays = later_groups(plan, by)
    if names != first:
        raise DataError(f"by has been {', '.join(first)!r} so far, not {', '.join(names)!r}")
    return arrays


def open_later(spec: Specification, X: Any, extra: Mapping[str, Any], text: TextOptions) -> Data:
    """New rows for a known plan. Tables are matched by name, and arrays by position."""
    columns = spec.columns
    if type(X) is not np.ndarray or not X.ndim or X.dtype.names:
        if _is_one_row(X, spec):
            X = X.to_dict()
        if is_table(X):
            rows = open_table(X, extra, text)
            if columns and columns == numbered("x", len(columns)) and hasattr(X, "columns"):
                names = [name for name in column_names(rows) if name not in extra]
                if len(names) == len(columns) and set(names).isdisjoint(columns):
                    return Renamed(rows, names, columns)
            return rows
        X = shaped(X, "X")
        require_aligned(X, extra)
    if columns is None:
        return _open_for_formula(spec, X, extra)
    width = width_of(X)
    if width != len(columns):
        columns = spec.predictors
        if len(X.shape) == 1 and len(X) == len(columns) > 1:
            X, width = np.asarray(X)[np.newaxis], len(X)
        if width != len(columns):
            raise DataError(f"X must have {len(columns)} columns, but its shape is {X.shape}")
    if columns == numbered("x", width):
        return open_arrays(X, extra)
    aliases = numbered("(extra)", len(extra))
    rows = open_arrays(X, dict(zip(aliases, extra.values(), strict=True)))
    return Renamed(rows, numbered("x", width) + aliases, (*columns, *extra))


def _is_one_row(X: Any, spec: Specification) -> bool:
    """Whether X is a row of a pandas frame, which is a series indexed by the columns' names."""
    return (
        is_instance(X, "pandas", "Series")
        and X.index.dtype.kind not in "iufmM"
        and any(each.name in X.index for each in spec.plan.inputs)
    )


def _open_for_formula(spec: Specification, X: Any, extra: Mapping[str, Any]) -> Data:
    plan = spec.plan
    names = {each.name for each in plan.inputs} - {*spec.responses, spec.name_of(plan.weight)}
    if names <= set(numbered("x", width_of(X))):
        return open_arrays(X, extra)
    if len(names) == 1 == width_of(X):
        return open_table({names.pop(): np.ravel(X)}, extra, spec.text)
    raise DataError(
        f"a formula finds its columns by name, so give a table or a dict with {sorted(names)}, "
        "not an array"
    )
