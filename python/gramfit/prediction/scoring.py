"""How well a model predicts rows whose response is known."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

from .._core import RunningStatistics
from ..data.base import Data
from ..errors import DataError
from ..execution import Part, Pass, Run, Unseen, execute
from ..formatting import format_count, format_number, strict_json
from ..formula import PlanBuilder, PlanOptions
from ..inference.evaluation import Fitted, evaluate
from ..names import find_name
from ..options import check_value
from ..plan import Floats, Input, Plan
from ..plan.editing import with_condition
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


_Totals: TypeAlias = tuple[RunningStatistics, RunningStatistics]


@dataclass
class _SumErrors(Pass[_Totals]):
    """Gives the statistics of the response and those of the errors."""

    model: Fitted
    plan: Plan
    unseen: Unseen
    weights: Input | None

    @property
    def inputs(self) -> Sequence[Input]:
        return (*self.plan.inputs_used, *([self.weights] if self.weights else []))

    def run(self, part: Part) -> _Totals:
        observed, errors = RunningStatistics(), RunningStatistics()

        def sink(outputs: dict[str, Floats], kept: list[Any]) -> None:
            weights = checked_weights(kept[0]) if kept else None
            observed.add(outputs["response"], weights)
            errors.add(outputs["residual"], weights)

        evaluate(self.model, self.plan, part, ("response", "residual"), sink, self.unseen)
        return observed, errors

    def merge(self, earlier: _Totals, later: _Totals) -> _Totals:
        for total, more in zip(earlier, later, strict=True):
            total.merge(more)
        return earlier


def counting_weights(model: Fitted, rows: Data, weights: Any) -> Input | None:
    """How much new rows count: by `weights`, or else the model's frequencies if they have them."""
    spec = model.sample.spec
    if weights is not None:
        check_value("weights", weights)
    elif spec.plan.weight_kind == "frequency":
        name = spec.name_of(spec.plan.weight)
        offered = [column.name for column in rows.columns()]
        weights = None if name is None or find_name(name, offered) is None else name
    column = weight_input(weights)
    return column if isinstance(column, Input) else None


def score(
    model: Fitted,
    plan: Plan,
    rows: Data,
    run: Run,
    unseen: Unseen,
    weights: Any,
    where: str | None,
) -> Score:
    """`plan` reads the response from new rows."""
    check_value("unseen", unseen)
    column = counting_weights(model, rows, weights)
    if where is not None:
        check_value("where", where)
        builder = PlanBuilder(rows.columns(), PlanOptions(where=where))
        plan = with_condition(plan, builder.plan([], {}, intercept=True))
    work = _SumErrors(model, plan, unseen, column)
    observed, errors = execute(work, rows, run)
    if not errors.rows:
        raise DataError(f"no rows are left to score: {errors.missing:,} left out")
    sse = errors.squares + errors.weight * errors.mean * errors.mean
    if not math.isfinite(sse + observed.squares):
        raise DataError("the squared errors are too large for float64. Rescale the response.")
    n = errors.weight if column and model.plan.weight_kind == "frequency" else errors.rows
    mse = sse / errors.weight
    r2 = 1 - sse / observed.squares if observed.squares else math.nan
    return Score(n, mse, math.sqrt(mse), errors.absolute / errors.weight, r2, errors.missing)
