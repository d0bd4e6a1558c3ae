"""How far each row sways the fit."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...data.base import Data
from ...estimators.absorbed import refuse_absorbed
from ...execution import Batch, Part, RowPass
from ...plan import Floats
from ..evaluation import evaluate
from ..statistics import Statistics
from .rows import fitted_plan, scaled_outputs, wanted_outputs, with_weights

# A row nearer than this to a leverage of 1 is fitted exactly, whatever its response.
_LEAST_FREEDOM = 1e-10


class InfluenceScale(NamedTuple):
    """What a model contributes to the measures of influence."""

    sigma: float
    parameters: float
    df: float

    @classmethod
    def of(cls, model: Statistics) -> InfluenceScale:
        model._estimate.estimator.require_likelihood(
            "leverages or influence", "Look at its iv_tests and residuals, or its first_stage."
        )
        return cls(model.sigma or math.nan, model.n - model.df_resid or math.nan, model.df_resid)

    def measure(self, scaled: Floats, leverage: Floats) -> tuple[Floats, Floats]:
        """R's `rstandard` and `cooks.distance`."""
        freedom = 1 - leverage
        freedom[freedom < _LEAST_FREEDOM] = np.nan
        standardized = scaled / self.sigma / np.sqrt(freedom)
        return standardized, np.square(standardized) * (leverage / freedom / self.parameters)

    def studentize(self, standardized: Floats) -> Floats:
        """R's `rstudent`, which takes σ from the other rows."""
        left = np.maximum(self.df - np.square(standardized), 0)
        with np.errstate(divide="ignore"):
            return standardized * np.sqrt((self.df - 1 if self.df > 1 else math.nan) / left)


class Influence(RowPass):
    """NaN in the rows that the fit leaves out."""

    names = ("leverage", "studentized", "cooks_distance")
    shape = (3,)

    def __init__(self, model: Statistics, rows: Data) -> None:
        self._estimate, self._scale = model._estimate, InfluenceScale.of(model)
        if len(self._estimate.plan.absorbed) > 1:
            refuse_absorbed(self._estimate.plan, "exact leverages")
        self.plan = fitted_plan(self._estimate, rows)

    def rows_to_read(self, rows: Data) -> Data:
        return with_weights(self._estimate, rows)

    def stream(self, part: Part, emit: Callable[[Batch], object]) -> None:
        def sink(values: dict[str, Floats], kept: list[Any]) -> None:
            scaled, leverage = scaled_outputs(self.plan, values)
            assert leverage is not None
            standardized, distance = self._scale.measure(scaled, leverage)
            columns = leverage, self._scale.studentize(standardized), distance
            emit(Batch(np.column_stack(columns), kept))

        evaluate(self._estimate, self.plan, part, wanted_outputs(self.plan, True), sink, "require")
