"""Ordinary and weighted least squares."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

from .. import _core
from ..options import Options
from .base import Estimator


@dataclass(frozen=True)
class LeastSquares(Estimator):
    name = "least squares"
    title = "Linear regression"
    has_errors = True
    native = _core.LeastSquares()

    @classmethod
    def from_options(cls, options: Options) -> Self:
        return cls()


LEAST_SQUARES = LeastSquares()
