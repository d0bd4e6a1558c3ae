"""Passes of new rows through a model: predictions, residuals and the design."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

from .. import passes
from ..errors import DataError
from ..inference import distributions
from ..inference.estimate import Estimate
from ..inference.statistics import Statistics
from ..options import Given, check_value, text_of
from ..passes import Levels, Output, Run, Unseen
from ..plan import Floats, Input, Plan
from ..sources.base import Data
from ..sums.arguments import ROLES, responses_for
from ..sums.later_rows import open_later
from ..sums.recipe import Recipe
from .delivery import Collector, Emit

Interval: TypeAlias = Literal["confidence", "prediction"]

_NOTHING: Given = {}
_critical = lru_cache(maxsize=64)(distributions.t_critical)


def open_rows(
    recipe: Recipe, data: Any, options: Given, weights: Any = None, extra: Given = _NOTHING
) -> Data:
    """New rows, with `extra` columns beside them, and the weights if they are an array."""
    if weights is not None and not isinstance(weights, str) and np.ndim(weights):
        extra = {**extra, ROLES["weights"]: weights}
    return open_later(recipe, data, extra, text_of(options, recipe.spelling))


def response_columns(recipe: Recipe, response: int, data: Any, y: Any) -> Given:
    """The response, to put beside new rows unless they hold it."""
    name = recipe.responses[response]
    if y is None:
        if isinstance(data, np.ndarray) and not data.dtype.names and recipe.columns is not None:
            raise TypeError("this model was fitted to arrays, so give both X and y")
        return _NOTHING
    if recipe.columns is None:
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
    recipe = estimate.sums.recipe
    extra = response_columns(recipe, estimate.response, data, y)
    return open_rows(recipe, data, options, weights, extra)


def weight_input(weights: Any, interval: Interval | None = "prediction") -> list[Input]:
    """The column of weights to read, if there is one and it matters."""
    if (
        weights is None
        or interval != "prediction"
        or not (isinstance(weights, str) or np.ndim(weights))
    ):
        return []
    return [Input(weights if isinstance(weights, str) else ROLES["weights"])]


def checked_weights(weights: Any) -> Any:
    if np.any(np.less(weights, 0) | np.isinf(weights)):
        raise DataError("weights must be finite and not negative")
    return weights


def collect(
    estimate: Estimate, plan: Plan, rows: Data, run: Run, output: Output, unseen: Unseen
) -> Floats:
    """One output for every row."""
    shape = (len(estimate.coding.names),) if output == "design" else ()
    if rows.rows is not None:
        result = np.empty((rows.rows, *shape))
        passes.evaluate(
            plan, rows, run, (output,), result, solution=estimate.solution, unseen=unseen
        )
        return result
    collector = Collector(None, shape)
    passes.evaluate(
        plan,
        rows,
        run,
        (output,),
        lambda outputs, _: collector(outputs[output]),
        solution=estimate.solution,
        unseen=unseen,
    )
    return collector.result()


def stream(
    model: Statistics,
    rows: Data,
    run: Run,
    unseen: Unseen,
    interval: Interval | None,
    level: float,
    weights: Any,
    emit: Emit,
    keep: Sequence[Input] = (),
) -> None:
    """Gives `emit` each part's fits, or with `interval` its rows of fit, low and high."""
    estimate = model._estimate
    meat = estimate.meat
    weight_column = weight_input(weights, interval)
    if interval is not None:
        check_value("interval", interval)
        estimate.require_least_squares("intervals")
        check_value("level", level)
        critical, mse = _critical(level, model.df_test), model.mse

    def sink(outputs: dict[str, Floats], kept: list[Floats | Levels]) -> None:
        fit = outputs["fit"]
        if interval is None:
            emit(fit, kept)
            return
        variance = outputs["variance"]
        variance = variance * mse if meat is None else np.maximum(variance, 0)
        if interval == "prediction" and weights is None:
            variance += mse
        elif interval == "prediction":
            with np.errstate(divide="ignore", invalid="ignore"):
                variance += np.divide(
                    mse, checked_weights(kept.pop() if weight_column else weights)
                )
        margin = critical * np.sqrt(variance)
        result = np.empty((len(fit), 3))
        result[:, 0], result[:, 1], result[:, 2] = fit, fit - margin, fit + margin
        emit(result, kept)

    passes.evaluate(
        estimate.predicting_plan,
        rows,
        run,
        ("fit",) if interval is None else ("fit", "variance"),
        sink,
        solution=estimate.solution,
        meat=None if interval is None else meat,
        unseen=unseen,
        keep=(*keep, *weight_column),
    )
