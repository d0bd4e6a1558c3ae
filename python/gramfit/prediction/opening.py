"""Opens the rows that a model is given, with any response and weights beside them."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ..arguments.categories import is_array_name, later_groups, name_categories
from ..arguments.columns import ROLES, responses_for
from ..arguments.new_rows import open_later
from ..data import is_table
from ..data.base import Data
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..formula.specification import Specification
from ..inference.evaluation import Fitted
from ..names import find_name
from ..options import Options, text_of
from ..plan import Plan
from ..plan.editing import for_new_rows
from ..plan.grouping import for_routing


def open_rows(
    model: Fitted,
    data: Any,
    options: Options,
    weights: Any = None,
    y: Any = None,
    *,
    observed: bool = False,
) -> tuple[Plan, Data]:
    """New rows and the plan that reads them, with their response if they are `observed`."""
    spec = model.sample.spec
    extra = dict(_response_columns(spec, model.response, data, y)) if observed else {}
    if isinstance(model, Estimate):
        plan = model.scoring_plan if observed else model.predicting_plan
        extra |= name_categories(options, (), None)[1]
    else:
        plan, groups = _with_groups(spec, model.response if observed else None, options.get("by"))
        extra |= groups
    if weights is not None and not isinstance(weights, str) and np.ndim(weights):
        extra[ROLES["weights"]] = weights
    return plan, open_later(spec, data, extra, text_of(options, spec.value_options))


def _response_columns(spec: Specification, response: int, data: Any, y: Any) -> Options:
    """The response, to put beside new rows unless they hold it."""
    name = spec.responses[response]
    if y is None:
        if not is_table(data) and spec.columns is not None:
            raise TypeError("this model was fitted to arrays, so give both X and y")
        return {}
    if spec.columns is None:
        raise TypeError("the formula names the response, so give the data alone, without y")
    if not isinstance(y, str):
        return responses_for(y, (name,))
    if y != name:
        raise DataError(f"the response is {name!r}, not {y!r}")
    return {}


def open_fitted(estimate: Estimate, data: Any, y: Any, options: Options, weights: Any) -> Data:
    """The rows of the fit once more, with its own weights."""
    fitted_with = estimate.sample.spec.name_of(estimate.plan.weight)
    if isinstance(weights, str | Real) and find_name(str(weights), [fitted_with or ""]) is None:
        raise DataError(
            f"the fit's weights were not {weights!r}. It reads its own column of them unasked, "
            "and needs weights= only for an array."
        )
    return open_rows(estimate, data, options, weights, y, observed=True)[1]


def _with_groups(spec: Specification, response: int | None, by: Any) -> tuple[Plan, Options]:
    """The plan that reads new rows with their groups, and the groups if they are an array."""
    plan = replace(for_new_rows(spec.plan, response), group=spec.plan.group)
    names, arrays = later_groups(spec.plan, by)
    if by is None and any(is_array_name(name, "by") for name in names):
        raise TypeError("the groups were an array, so give these rows' groups as by=")
    return for_routing(plan, names), arrays
