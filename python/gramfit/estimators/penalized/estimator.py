"""What penalised fits share: a penalty that is given, or the one with the least estimated error."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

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
class Penalized(Estimator):
    """An estimator that has a fit at any penalty, and so a path."""

    has_errors = False

    alpha: Alpha = 0.0
    alphas: tuple[float, ...] | None = None
    penalize_intercept: bool = False
    standardize: bool = False

    @classmethod
    @abstractmethod
    def _suits(cls, penalty: str | None, positive: bool) -> bool:
        """`penalty` is None for an `alpha` of 0."""

    @classmethod
    def from_options(cls, options: Options) -> Self | None:
        if not cls._suits(_penalty_of(options), bool(options.get("positive"))):
            return None
        names = (field.name for field in fields(cls))
        return cls(**{name: _plain(name, options[name]) for name in names if name in options})

    @property
    @abstractmethod
    def native(self) -> _core.penalized.Estimator: ...

    @property
    def _native_options(self) -> _core.penalized.Options:
        return _core.penalized.Options(
            self.alpha, self.alphas, self.penalize_intercept, self.standardize
        )

    @property
    def why_no_errors(self) -> str:
        plain = "alpha=0, positive=False" if self.options.get("positive") else "alpha=0"
        return f"because its coefficients are biased on purpose. refit({plain}) gives least squares"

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
            return sample.observations.solve(layout, self.native, responses, False)
        return super().solve(sample, layout, responses, alpha)

    def factored(
        self, sample: Sample, layout: _core.Layout, response: int, solution: _core.Solution
    ) -> _core.Solution:
        return self.native.factored(sample.sums, layout, response, solution)

    def counted(
        self, sample: Sample, layout: _core.Layout, response: int, solution: _core.Solution
    ) -> _core.Solution:
        if not (isinstance(sample, StoredSample) and math.isnan(solution.parameters)):
            return solution
        at_alpha = replace(self, alpha=solution.alpha, alphas=None)
        return sample.observations.solve(layout, at_alpha.native, (response,), True)[0]

    def notes(self, alpha: float | None) -> list[str]:
        value, options = alpha if isinstance(self.alpha, str) else self.alpha, self.options
        clauses = [
            "each group's own" if value is None else f"alpha = {format_number(value)}",
            _CHOICES.get(str(self.alpha), ""),
            f"with l1_ratio = {options['l1_ratio']:g}" if "l1_ratio" in options else "",
            "on standardised columns" * self.standardize,
            "and applies to the intercept too" * self.penalize_intercept,
        ]
        bound = "No slope may be negative. " * options.get("positive", False)
        return [
            f"The penalty is {', '.join(filter(None, clauses))}. {bound}Degrees of freedom are "
            f"effective ones. {self.name.capitalize()} estimates are biased on purpose, so they "
            "have no standard errors, tests or intervals."
        ]


def revised(earlier: Options, given: Options) -> Options:
    """A fit's keywords with some replaced, less those that made sense only with the old ones."""
    stale = set()
    if not isinstance(given.get("alpha", ""), str):
        stale = {"alphas"}
    if "penalty" in given and given["penalty"] != earlier.get("penalty", "ridge"):
        stale = {"alphas", "l1_ratio"}
    return {**{name: x for name, x in earlier.items() if name not in stale}, **given}


def _penalty_of(options: Options) -> str | None:
    penalty: str = options.get("penalty", "ridge")
    if "alphas" in options and not isinstance(options.get("alpha"), str):
        raise ValueError("alphas is a grid to choose from: add alpha='gcv' or alpha='cv'")
    if "l1_ratio" in options and penalty != "elasticnet":
        raise ValueError("l1_ratio mixes the two penalties of penalty='elasticnet': add that")
    if "alpha" not in options and penalty != "ridge":
        raise ValueError(f"penalty={penalty!r} needs alpha: a number, or 'cv' to choose one")
    return penalty if options.get("alpha") else None


def _plain(name: str, value: Any) -> Any:
    """An option as Python's own type, which can be compared and saved."""
    if name == "alphas":
        return tuple(map(float, value))
    if isinstance(value, str):
        return str(value)
    return float(value) if name in ("alpha", "l1_ratio") else bool(value)
