"""Opens the rows that a model is given, with any response and weights beside them."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ..arguments.columns import ROLES, responses_for
from ..arguments.new_rows import open_later
from ..data.base import Data
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..estimators.groups import GroupEstimates
from ..formula.specification import Specification
from ..names import find_name
from ..options import Given, text_of
from ..plan import Plan
from ..plan.editing import for_new_rows, with_condition

_NOTHING: Given = {}


def open_rows(
    spec: Specification, data: Any, options: Given, weights: Any = None, extra: Given = _NOTHING
) -> Data:
    """New rows, with `extra` columns beside them, and the weights if they are an array."""
    if weights is not None and not isinstance(weights, str) and np.ndim(weights):
        extra = {**extra, ROLES["weights"]: weights}
    return open_later(spec, data, extra, text_of(options, spec.value_options))


def response_columns(spec: Specification, response: int, data: Any, y: Any) -> Given:
    """The response, to put beside new rows unless they hold it."""
    name = spec.responses[response]
    if y is None:
        if isinstance(data, np.ndarray) and not data.dtype.names and spec.columns is not None:
            raise TypeError("this model was fitted to arrays, so give both X and y")
        return _NOTHING
    if spec.columns is None:
        raise TypeError("the formula names the response, so give the data alone, without y")
    if not isinstance(y, str):
        return responses_for(y, (name,))
    if y != name:
        raise DataError(f"the response is {name!r}, not {y!r}")
    return _NOTHING


def open_observed(
    estimate: Estimate, data: Any, y: Any, options: Given, weights: Any = None
) -> Data:
    """New rows that include the response."""
    spec = estimate.sample.spec
    extra = response_columns(spec, estimate.response, data, y)
    return open_rows(spec, data, options, weights, extra)


def open_fitted(estimate: Estimate, data: Any, y: Any, options: Given, weights: Any) -> Data:
    """The rows of the fit once more, with its own weights."""
    fitted_with = estimate.sample.spec.name_of(estimate.plan.weight)
    if isinstance(weights, str | Real) and find_name(str(weights), [fitted_with or ""]) is None:
        raise DataError(
            f"the fit's weights were not {weights!r}. It reads its own column of them unasked, "
            "and needs weights= only for an array."
        )
    return open_observed(estimate, data, y, options, weights)


def open_grouped(
    groups: GroupEstimates, data: Any, y: Any, by: Any, options: Given, weights: Any, observed: bool
) -> tuple[Plan, Data]:
    """New rows and the plan that reads them with their groups, and if `observed` the response."""
    spec = groups.sample.spec
    plan, slot = for_new_rows(spec.plan, groups.response if observed else None), spec.plan.group
    assert slot is not None
    group = plan.inputs[slot]
    extra = response_columns(spec, groups.response, data, y) if observed else _NOTHING
    if isinstance(by, str):
        slot = len(plan.inputs)
        plan = with_condition(plan, Plan((replace(group, name=by),)))
    elif by is not None:
        extra = {**extra, group.name: by}
    elif group.name == ROLES["by"]:
        raise TypeError("the groups were an array, so give these rows' groups as by=")
    return replace(plan, group=slot), open_rows(spec, data, options, weights, extra)
