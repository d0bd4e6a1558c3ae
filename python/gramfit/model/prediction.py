"""Passes of new rows through a model: predictions, residuals, scores and the design."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from .. import passes
from ..arguments import ROLES, open_later, responses_for
from ..errors import DataError
from ..options import Given, check_value, text_of
from ..passes import Levels, Output, Run, Unseen
from ..plan import Floats, Input, Plan
from ..report.text import format_count, format_number
from ..sources.base import Data
from ..sums import Recipe
from . import distributions
from .delivery import Collector, Emit
from .estimate import Estimate
from .reading import only_where
from .statistics import Statistics

Interval: TypeAlias = Literal["confidence", "prediction"]

_NOTHING: Given = {}


def open_rows(
    recipe: Recipe, data: Any, options: Given, weights: Any = None, extra: Given = _NOTHING
) -> Data:
    """New rows, with `extra` columns beside them, and the weights if they are an array."""
    if weights is not None and not isinstance(weights, str) and np.ndim(weights):
        extra = {**extra, ROLES["weights"]: weights}
    return open_later(recipe, data, extra, text_of(options, recipe.spelling))


def open_observed(
    estimate: Estimate, data: Any, y: Any, options: Given, weights: Any = None
) -> Data:
    """New rows that include the response."""
    if y is not None and estimate.sums.recipe.columns is None:
        raise TypeError("the formula names the response, so give the data alone, without y")
    if y is None and isinstance(data, np.ndarray) and estimate.sums.recipe.columns is not None:
        raise TypeError("this model was fitted to arrays, so give both X and y")
    extra = {} if y is None or isinstance(y, str) else responses_for(y, (estimate.response_name,))
    if isinstance(y, str) and y != estimate.response_name:
        raise DataError(f"the response is {estimate.response_name!r}, not {y!r}")
    return open_rows(estimate.sums.recipe, data, options, weights, extra)


def weight_input(weights: Any, interval: Interval | None = "prediction") -> list[Input]:
    """The column of weights to read, if there is one and it matters."""
    if interval != "prediction" or not (isinstance(weights, str) or np.ndim(weights)):
        return []
    return [Input(weights if isinstance(weights, str) else ROLES["weights"])]


def _checked_weights(weights: Any) -> Any:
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
    emit: Emit,
    interval: Interval | None,
    level: float,
    unseen: Unseen,
    weights: Any = None,
    keep: Sequence[Input] = (),
) -> None:
    """Gives `emit` each part's fits, or with `interval` its rows of fit, low and high."""
    estimate = model._estimate
    meat = None if estimate.sandwich is None else estimate.sandwich.meat
    weight_column = weight_input(weights, interval)
    if interval is not None:
        check_value("interval", interval)
        estimate.require_least_squares("intervals")
        critical = distributions.t_critical(level, model.df_test)

    def sink(outputs: dict[str, Floats], kept: list[Floats | Levels]) -> None:
        fit = outputs["fit"]
        if interval is None:
            emit(fit, kept)
            return
        variance = np.maximum(outputs["variance"], 0) * (model.mse if meat is None else 1)
        if interval == "prediction":
            weight = kept.pop() if weight_column else 1.0 if weights is None else weights
            with np.errstate(divide="ignore", invalid="ignore"):
                variance += np.divide(model.mse, _checked_weights(weight))
        margin = critical * np.sqrt(variance)
        emit(np.column_stack((fit, fit - margin, fit + margin)), kept)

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


def residuals(estimate: Estimate, rows: Data, run: Run, unseen: Unseen) -> Floats:
    collector = Collector(rows.rows)
    passes.evaluate(
        estimate.scoring_plan,
        rows,
        run,
        ("response", "fit"),
        lambda outputs, _: collector(outputs["response"] - outputs["fit"]),
        solution=estimate.solution,
        unseen=unseen,
    )
    return collector.result()


@dataclass(frozen=True, repr=False)
class Score:
    """How well a model predicts some rows. `r2` measures against those rows' own mean.

    `n_dropped` counts rows with a missing value, and those that `where` left out.
    """

    n: float
    mse: float
    rmse: float
    mae: float
    r2: float
    n_dropped: int

    def __getitem__(self, name: str) -> float:
        return float(asdict(self)[name])

    def to_dict(self) -> dict[str, Any]:
        """The figures, fit for strict JSON."""
        return {name: v if math.isfinite(v) else None for name, v in asdict(self).items()}

    def __repr__(self) -> str:
        figures = {"MSE": self.mse, "RMSE": self.rmse, "MAE": self.mae, "R²": self.r2}
        dropped = f" ({self.n_dropped:,} dropped)" if self.n_dropped else ""
        return f"n = {format_count(self.n)}{dropped}" + "".join(
            f"   {name} = {format_number(value)}" for name, value in figures.items()
        )


class _Errors:
    """Running weighted sums of the errors, and the response's mean and spread."""

    def __init__(self) -> None:
        self.rows = self.dropped = 0
        self.origin = self.weight = self.squared = self.absolute = self.mean = self.spread = 0.0

    def add(self, outputs: dict[str, Floats], kept: list[Any]) -> None:
        observed = outputs["response"]
        errors = observed - outputs["fit"]
        weights = _checked_weights(kept[0]) if kept else np.ones(len(errors))
        missing = np.isnan(errors) | np.isnan(weights)
        self.dropped += int(missing.sum())
        used = ~missing & (weights > 0)
        if not used.all():
            observed, errors, weights = observed[used], errors[used], weights[used]
        if not len(errors):
            return
        if not self.rows:
            self.origin = float(observed[0])
        observed = observed - self.origin
        weight = float(weights.sum())
        mean = float(np.sum(weights * observed)) / weight
        share = weight / (self.weight + weight)
        self.spread += float(np.sum(weights * (observed - mean) ** 2))
        self.spread += (mean - self.mean) ** 2 * self.weight * share
        self.mean += (mean - self.mean) * share
        self.squared += float(np.sum(weights * errors**2))
        self.absolute += float(np.sum(weights * np.abs(errors)))
        self.weight += weight
        self.rows += len(errors)


def score(
    estimate: Estimate, rows: Data, run: Run, weights: Any, where: str | None, unseen: Unseen
) -> Score:
    plan = estimate.plan
    frequency = plan.weight_kind == "frequency"
    if weights is None and frequency:
        name = estimate.sums.recipe.name_of(plan.weight)
        weights = name if any(column.name == name for column in rows.columns()) else None
    total = _Errors()
    passes.evaluate(
        only_where(estimate.scoring_plan, where, rows) if where else estimate.scoring_plan,
        rows,
        run,
        ("response", "fit"),
        total.add,
        solution=estimate.solution,
        unseen=unseen,
        keep=weight_input(weights),
    )
    if not total.rows:
        cause = "had a missing value" + " or did not meet where=" * bool(where)
        raise DataError(f"no rows are left to score: {total.dropped:,} {cause}")
    n = total.weight if frequency and weights is not None else total.rows
    mse = total.squared / total.weight
    r2 = 1 - total.squared / total.spread if total.spread else math.nan
    return Score(n, mse, math.sqrt(mse), total.absolute / total.weight, r2, total.dropped)
