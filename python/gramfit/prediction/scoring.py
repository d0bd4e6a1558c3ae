"""How well a model predicts rows whose response is known."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from .. import execution
from ..data.base import Data
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..execution import Run, Unseen
from ..formatting import format_count, format_number, strict_json
from ..formula.specification import Specification
from ..inference.products import dot
from ..names import find_name
from ..options import check_value
from ..plan import Floats, Input
from .condition import only_where
from .delivery import Emit, Produce
from .prediction import checked_weights, weight_input


@dataclass(frozen=True, repr=False)
class Score:
    """`r2` measures against the scored rows' own mean.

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
        return dict(strict_json(asdict(self)))

    def __repr__(self) -> str:
        figures = {"MSE": self.mse, "RMSE": self.rmse, "MAE": self.mae, "R²": self.r2}
        dropped = f" ({self.n_dropped:,} left out)" if self.n_dropped else ""
        return f"n = {format_count(self.n)}{dropped}" + "".join(
            f"   {name} = {format_number(value)}" for name, value in figures.items()
        )


def observe(
    estimate: Estimate,
    rows: Data,
    run: Run,
    unseen: Unseen,
    where: str | None,
    emit: Emit,
    keep: Sequence[Input] = (),
) -> None:
    """Gives `emit` each part's rows of response and residual."""
    execution.evaluate(
        only_where(estimate.scoring_plan, where, rows),
        rows,
        run,
        ("response", "residual"),
        lambda outputs, kept: emit(np.stack((outputs["response"], outputs["residual"])).T, kept),
        solution=estimate.solution,
        unseen=unseen,
        keep=keep,
    )


class _Errors:
    """Running weighted sums of the errors, and the response's mean and spread."""

    def __init__(self) -> None:
        self.rows = self.dropped = 0
        self.origin = self.weight = self.squared = self.absolute = self.mean = self.spread = 0.0

    def add(self, values: Floats, kept: list[Any]) -> None:
        observed, errors = values.T
        weights = checked_weights(kept[0]) if kept else np.ones(len(errors))
        missing = np.isnan(errors) | np.isnan(weights)
        self.dropped += int(np.count_nonzero(missing))
        used = ~missing & (weights > 0)
        if not used.all():
            observed, errors, weights = observed[used], errors[used], weights[used]
        if not len(errors):
            return
        if not self.rows:
            self.origin = float(observed[0])
        observed = observed - self.origin
        weight = float(weights.sum())
        mean = dot(weights, observed) / weight
        observed -= mean
        share, step = weight / (self.weight + weight), mean - self.mean
        self.spread += dot(weights, observed, observed) + step * step * self.weight * share
        self.mean += step * share
        self.squared += dot(weights, errors, errors)
        self.absolute += dot(weights, np.abs(errors))
        self.weight += weight
        self.rows += len(errors)


def score(produce: Produce, spec: Specification, rows: Data, weights: Any) -> Score:
    """Sums what `produce`, which is like `observe`, gives."""
    frequency = spec.plan.weight_kind == "frequency"
    if weights is not None:
        check_value("weights", weights)
    elif frequency:
        name = spec.name_of(spec.plan.weight)
        offered = [column.name for column in rows.columns()]
        weights = None if name is None or find_name(name, offered) is None else name
    total = _Errors()
    produce(total.add, weight_input(weights))
    if not total.rows:
        raise DataError(f"no rows are left to score: {total.dropped:,} left out")
    if not math.isfinite(total.squared + total.spread):
        raise DataError("the squared errors are too large for float64. Rescale the response.")
    n = total.weight if frequency and weights is not None else total.rows
    mse = total.squared / total.weight
    r2 = 1 - total.squared / total.spread if total.spread else math.nan
    return Score(n, mse, math.sqrt(mse), total.absolute / total.weight, r2, total.dropped)
