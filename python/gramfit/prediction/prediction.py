"""The pass that gives predictions, residuals or the design for new rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

from ..arguments.columns import ROLES
from ..errors import DataError
from ..estimators.absorbed import refuse_absorbed
from ..estimators.estimate import Estimate
from ..execution import Batch, Output, Part, RowPass, Unseen
from ..inference import distributions
from ..inference.evaluation import Fitted, evaluate
from ..options import check_value
from ..plan import Floats, Input, Plan

Interval: TypeAlias = Literal["confidence", "prediction"]

_FOR_INTERVALS: Sequence[Output] = ("fit", "variance", "error_variance", "mse", "df")
_critical = lru_cache(maxsize=64)(distributions.t_critical)


def weight_input(weights: Any) -> Any:
    """The column to read for a name or an array. A number or None stays as it is."""
    if isinstance(weights, str):
        return Input(weights)
    return Input(ROLES["weights"]) if weights is not None and np.ndim(weights) else weights


def checked_weights(weights: Any) -> Any:
    if np.any(np.less(weights, 0) | np.isinf(weights)):
        raise DataError("weights must be finite and not negative")
    return weights


@dataclass
class Predict(RowPass):
    """`output` for each row, or with `interval` its fit, low and high. `keep` is read beside it.

    `weights` are the rows' precisions, for prediction intervals.
    """

    model: Fitted
    plan: Plan
    output: Output
    unseen: Unseen
    interval: Interval | None = None
    level: float = 0.95
    weights: Input | float | None = None
    keep: Sequence[Input] = ()

    def __post_init__(self) -> None:
        if self.unseen != "raise":
            check_value("unseen", self.unseen)
        if self.interval is not None:
            check_value("interval", self.interval)
            self.model.estimator.require_errors("intervals")
            check_value("level", self.level)
            refuse_absorbed(self.plan, "intervals for its predictions")
        if self.interval != "prediction":
            self.weights = None

    @property
    def inputs(self) -> Sequence[Input]:
        weights = (self.weights,) if isinstance(self.weights, Input) else ()
        return (*super().inputs, *weights)

    @property
    def names(self) -> Sequence[str]:
        if self.output == "design" and isinstance(self.model, Estimate):
            return self.model.coding.names
        return ("fit", "low", "high") if self.interval else (self.output,)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.names),) if self.interval or self.output == "design" else ()

    def run(self, part: Part) -> list[Batch]:
        if part.data.rows is None or self.keep:
            return super().run(part)
        result = np.empty((part.data.rows, *self.shape))
        if self.interval is None:
            evaluate(self.model, self.plan, part, (self.output,), result, self.unseen)
        else:
            self._fill(part, result)
        return [Batch(result, [])]

    def _fill(self, part: Part, result: Floats) -> None:
        def fill(batch: Batch) -> None:
            nonlocal result
            result[: len(batch.values)] = batch.values
            result = result[len(batch.values) :]

        self.stream(part, fill)

    def stream(self, part: Part, emit: Callable[[Batch], object]) -> None:
        def sink(outputs: dict[str, Any], kept: list[Any]) -> None:
            weights = kept.pop() if isinstance(self.weights, Input) else self.weights
            values = self._intervals(outputs, weights) if self.interval else outputs[self.output]
            emit(Batch(values, kept))

        outputs = _FOR_INTERVALS if self.interval else (self.output,)
        evaluate(self.model, self.plan, part, outputs, sink, self.unseen)

    def _intervals(self, outputs: dict[str, Any], weights: Any) -> Floats:
        fit, unit_variance, error_variance, mse, df = map(outputs.__getitem__, _FOR_INTERVALS)
        variance = unit_variance * error_variance
        if weights is not None:
            with np.errstate(divide="ignore", invalid="ignore"):
                variance = variance + np.divide(mse, checked_weights(weights))
        elif self.interval == "prediction":
            variance += mse
        else:
            # Except in an exact fit, a robust variance of 0 gives no interval.
            variance[(error_variance == 0) & (unit_variance > 0) & (mse > 0)] = np.nan
        if (least := float(np.fmin.reduce(df, initial=np.inf))) >= np.fmax.reduce(df, initial=0):
            critical = _critical(self.level, least)
        else:
            critical = distributions.t_critical(self.level, df)
        margin = np.multiply(critical, np.sqrt(variance, out=variance), out=variance)
        result = np.empty((len(fit), 3))
        result[:, 0] = fit
        np.subtract(fit, margin, out=result[:, 1])
        np.add(fit, margin, out=result[:, 2])
        return result
