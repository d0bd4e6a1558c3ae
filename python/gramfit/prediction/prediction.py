"""Passes of new rows through a model: predictions, residuals and the design."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

from .. import execution
from ..arguments.columns import ROLES
from ..data.base import Data
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..execution import Levels, Output, Run, Unseen
from ..inference import distributions
from ..inference.statistics import Statistics
from ..options import check_value
from ..plan import Floats, Input, Plan
from .delivery import Collector, Emit

Interval: TypeAlias = Literal["confidence", "prediction"]

_critical = lru_cache(maxsize=64)(distributions.t_critical)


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
        execution.evaluate(
            plan, rows, run, (output,), result, solution=estimate.solution, unseen=unseen
        )
        return result
    collector = Collector(None, shape)
    execution.evaluate(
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

    execution.evaluate(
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
