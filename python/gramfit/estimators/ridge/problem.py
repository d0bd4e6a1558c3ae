"""Some sums and what their penalty applies to, whole and fold by fold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ... import _core
from ...errors import DataError
from ...formatting import plural
from ...formula.coding import Coding
from ...options import Given
from ...plan import Floats, Plan
from ..sample import Sample
from .root import Root
from .spectrum import Spectrum


class HeldOut(NamedTuple):
    """The mean squared error on held-out rows, and its standard error among the folds."""

    mse: Floats
    se: Floats


@dataclass(frozen=True)
class Problem:
    plan: Plan
    sums: _core.Sums
    coding: Coding
    penalize_intercept: bool = False
    standardize: bool = False

    @cached_property
    def root(self) -> Root:
        return self.root_of(self.sums)

    @cached_property
    def spectrum(self) -> Spectrum:
        return Spectrum(self.root, self.penalize_intercept, self.standardize)

    @property
    def has_folds(self) -> bool:
        return self.plan.fold is not None or self.plan.folds > 1

    def root_of(self, sums: _core.Sums) -> Root:
        """Of other rows that have the same level codes."""
        return Root(self.plan, sums, self.coding)

    def spectrum_of(self, sums: _core.Sums) -> Spectrum:
        return Spectrum(self.root_of(sums), self.penalize_intercept, self.standardize)

    def diagonal(self, alpha: float) -> list[float]:
        """What the penalty adds to the diagonal of XᵀWX."""
        intercept = [alpha * self.penalize_intercept] * self.plan.intercept
        if self.standardize:
            return intercept + [alpha * scale * scale for scale in self.root.scales().tolist()]
        return intercept + [alpha] * (len(self.coding.names) - self.plan.intercept)

    def grids(self, alphas: ArrayLike | None, responses: Iterable[int]) -> dict[int, Floats]:
        """For each response, the given penalties, or else some that span the eigenvalues."""
        if alphas is None:
            return {response: self.spectrum.grid(response) for response in responses}
        return {response: np.array(alphas, dtype=float) for response in responses}

    def folds(self) -> Iterator[tuple[Spectrum, Root]]:
        """For each fold, the fit without it, and its rows.

        Every fit has the whole model's columns, so a level that it lacks gets a coefficient of 0.
        """
        if not self.has_folds:
            raise DataError(
                "cross-validation needs sums that were kept by fold: give folds=10, say, to the "
                "Accumulator or to the first fit. GCV needs no folds."
            )
        for index in range(len(self.sums.folds)):
            held_out, rest = self.sums.fold_parts(index)
            if not rest.rows:
                raise DataError(
                    "cross-validation needs rows in two folds or more, but one fold holds them "
                    f"all ({plural(held_out.rows, 'sample')}). Give other folds, or use GCV."
                )
            if held_out.rows:
                yield self.spectrum_of(rest), self.root_of(held_out)

    def cross_validate(self, grids: Mapping[int, Floats]) -> dict[int, HeldOut]:
        """For each response, the errors at each of its penalties."""
        weights = []
        errors: dict[int, list[Floats]] = {response: [] for response in grids}
        for fit, held_out in self.folds():
            weights.append(held_out.weight)
            for response, alphas in grids.items():
                sse = held_out.sse(fit.coef(alphas, response), response)
                errors[response].append(sse / held_out.weight)
        shares = np.array(weights) / sum(weights)
        return {response: _pooled(np.array(each), shares) for response, each in errors.items()}


def _pooled(errors: Floats, shares: Floats) -> HeldOut:
    mse = shares @ errors
    relative = errors / np.where(mse > 0, mse, 1) - 1
    return HeldOut(mse, mse * np.sqrt(shares @ relative**2 / (len(shares) - 1)))


def problem_of(sample: Sample, plan: Plan, options: Given) -> Problem:
    flags = (bool(options.get(name)) for name in ("penalize_intercept", "standardize"))
    return Problem(plan, sample.sums, Coding(plan, sample.sums), *flags)
