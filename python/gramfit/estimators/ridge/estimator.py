"""Ridge, at a given penalty or at the one with the least estimated error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ... import _core
from ...data.base import Data
from ...execution import Run
from ...formatting import format_number
from ...formula.specification import Specification
from ...options import Alpha, Options
from ..base import Estimator
from ..sample import Sample
from .stored import StoredSample, store_or_sum

_CHOICES = {"gcv": "chosen by GCV", "cv": "chosen by cross-validation"}


@dataclass(frozen=True)
class Ridge(Estimator):
    name = "ridge"
    title = "Ridge regression"
    has_errors = False

    alpha: Alpha
    alphas: tuple[float, ...] | None = None
    penalize_intercept: bool = False
    standardize: bool = False

    @classmethod
    def from_options(cls, options: Options) -> Self | None:
        alpha, alphas = options.get("alpha", 0), options.get("alphas")
        if alphas is not None and not isinstance(alpha, str):
            raise ValueError("alphas is a grid to choose from: add alpha='gcv' or alpha='cv'")
        if alpha == 0:
            return None
        return cls(
            alpha if alpha in ("gcv", "cv") else float(alpha),
            None if alphas is None else tuple(map(float, alphas)),
            bool(options.get("penalize_intercept")),
            bool(options.get("standardize")),
        )

    @property
    def native(self) -> _core.Estimator:
        return _core.ridge.Estimator(_core.ridge.Options(**self.options))

    def read(self, spec: Specification, data: Data, run: Run) -> Sample:
        return store_or_sum(spec, data, run)

    def solve(
        self,
        sample: Sample,
        layout: _core.Layout,
        responses: Sequence[int],
        alpha: float | None = None,
    ) -> list[_core.Solution]:
        if isinstance(sample, StoredSample) and alpha is None:
            return sample.observations.solve(layout, _core.ridge.Options(**self.options), responses)
        return super().solve(sample, layout, responses, alpha)

    def notes(self, alpha: float | None) -> list[str]:
        value = alpha if isinstance(self.alpha, str) else self.alpha
        clauses = [
            "each group's own" if value is None else f"alpha = {format_number(value)}",
            _CHOICES.get(str(self.alpha), ""),
            "on standardised columns" * self.standardize,
            "and applies to the intercept too" * self.penalize_intercept,
        ]
        return [
            f"The penalty is {', '.join(filter(None, clauses))}. Degrees of freedom are effective "
            "ones. Ridge estimates are biased on purpose, so they have no standard errors, tests "
            "or intervals."
        ]
