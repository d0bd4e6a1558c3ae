"""The estimators."""

from __future__ import annotations

from ..options import Options
from ..plan import Plan
from .absorbed import AbsorbedEffects
from .base import Estimator
from .least_squares import LEAST_SQUARES, LeastSquares
from .penalized.penalties import PENALIZED
from .two_stage import AbsorbedTwoStage, TwoStage

# Those that a formula asks for follow least squares, which any keywords suit.
ESTIMATORS: list[type[Estimator]] = [
    *PENALIZED,
    LeastSquares,
    AbsorbedEffects,
    TwoStage,
    AbsorbedTwoStage,
]


def estimator_for(options: Options, plan: Plan | None = None) -> Estimator:
    """The first that the formula asks for, or else that a call's keywords do."""
    by_keywords = _asked_by(options)
    if plan is None or not (plan.absorbed or plan.instruments):
        return by_keywords
    for each in ESTIMATORS:
        if (estimator := each.from_plan(plan)) is not None:
            if not isinstance(by_keywords, LeastSquares):
                raise ValueError(
                    f"this {by_keywords.name} fit cannot have absorbed effects or instruments. "
                    "Leave out the penalty or constraint, or the formula's parts after |."
                )
            return estimator
    return by_keywords


def _asked_by(options: Options) -> Estimator:
    for each in ESTIMATORS if options else ():
        if (estimator := each.from_options(options)) is not None:
            return estimator
    return LEAST_SQUARES
