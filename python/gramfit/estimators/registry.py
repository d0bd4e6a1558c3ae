"""The estimators."""

from __future__ import annotations

from ..options import Options
from .base import Estimator
from .least_squares import LEAST_SQUARES, LeastSquares
from .ridge.estimator import Ridge

ESTIMATORS: list[type[Estimator]] = [
    Ridge,
    LeastSquares,
]


def estimator_for(options: Options) -> Estimator:
    """The first that a call's keywords ask for."""
    for each in ESTIMATORS if options else ():
        if (estimator := each.from_options(options)) is not None:
            return estimator
    return LEAST_SQUARES
