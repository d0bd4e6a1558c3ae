"""A solved model, which every statistic, prediction and diagnostic is made from."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core.types import AbsorbedCounts, ScoreArrays
from ..covariance import CLASSICAL, Covariance
from ..formula.coding import Coding
from ..plan import Floats, Plan
from ..plan.editing import for_new_rows
from .base import Estimator
from .sample import Sample
from .selection_path import Selection


class Coefficients(NamedTuple):
    """What solving gave for each group, or for one model.

    Group i has the rows `starts[i]:starts[i + 1]` of `values`, each a high and a low part.
    """

    starts: NDArray[np.int64]
    values: Floats
    alphas: Floats


class Estimate:
    """`plan` is the model's own, and has fewer terms than that of `sample` after a refit."""

    covariance: Covariance = CLASSICAL
    scores: _core.covariance.Scores | None = None
    selection: Selection | None = None

    def __init__(
        self,
        sample: Sample,
        plan: Plan,
        coding: Coding,
        estimator: Estimator,
        solution: _core.Solution,
        response: int,
    ) -> None:
        self.sample = sample
        self.plan = plan
        self.coding = coding
        self.estimator = estimator
        self.solution = solution
        self.response = response

    @property
    def sums(self) -> _core.Sums:
        return self.sample.sums

    @property
    def coef(self) -> Floats:
        return self.solution.coef

    @property
    def coefficients(self) -> Coefficients:
        values = self.solution.exact_coef
        return Coefficients(np.array([0, len(values)]), values, np.array([self.solution.alpha]))

    @property
    def response_name(self) -> str:
        return self.plan.response_name(self.response)

    @property
    def n(self) -> float:
        return self.sample.n - (self.absorbed["singletons"] if self.absorbed else 0)

    @cached_property
    def absorbed(self) -> AbsorbedCounts | None:
        return _core.absorb.counts(self.solution) if self.plan.absorbed else None

    @cached_property
    def counted(self) -> _core.Solution:
        """The solution to ask for degrees of freedom."""
        return self.estimator.counted(self.sample, self.coding.layout, self.response, self.solution)

    @cached_property
    def solutions(self) -> _core.Solutions:
        """As the core's passes take it."""
        return _core.Solutions(self.solution)

    @cached_property
    def predicting_plan(self) -> Plan:
        """Reads only what the terms need, from every row."""
        spec = self.sample.spec
        return spec.predicting_plan if self.plan is spec.plan else for_new_rows(self.plan)

    @cached_property
    def scoring_plan(self) -> Plan:
        """Reads this model's response too."""
        return for_new_rows(self.plan, self.response)

    @cached_property
    def working_plan(self) -> Plan:
        """For passes over the rows on which the estimator is least squares."""
        return self.estimator.working_plan(self.plan, self.coding)

    @cached_property
    def first_stages(self) -> dict[str, Estimate]:
        """With classical errors, until those with the model's own are put in their place."""
        stages = self.estimator.first_stages(self.plan).items()
        return {name: solve(self.sample, *stage)[0] for name, stage in stages}

    def factored(self) -> Estimate:
        """The same fit with leverages, which need the sums."""
        summed = self.sample.summed
        if summed is not self.sample:
            solved = (summed, self.estimator, self.response, self.coefficients)
            return restore(*solved, self.covariance, None, self.plan).factored()
        solution = self.estimator.factored(summed, self.coding.layout, self.response, self.solution)
        if solution is self.solution:
            return self
        return Estimate(summed, self.plan, self.coding, self.estimator, solution, self.response)

    def with_covariance(self, covariance: Covariance, scores: _core.covariance.Scores) -> Estimate:
        solution = scores.applied_to(self.solution)
        result = Estimate(
            self.sample, self.plan, self.coding, self.estimator, solution, self.response
        )
        result.covariance, result.scores = covariance, scores
        return result

    def __reduce__(self) -> tuple[Callable[..., Estimate], tuple[Any, ...], dict[str, Any]]:
        scores = self.scores and self.scores.to_arrays()
        solved = (self.sample, self.estimator, self.response, self.coefficients)
        kept = {x: value for x, value in vars(self).items() if x in ("selection", "first_stages")}
        return restore, (*solved, self.covariance, scores, self.plan), kept


def solve(
    sample: Sample,
    estimator: Estimator,
    plan: Plan | None = None,
    response: int | None = None,
    alpha: float | None = None,
) -> list[Estimate]:
    """An estimate for each response, or for one. `plan` may have fewer terms than the sums."""
    sample.require_rows()
    plan = plan or sample.spec.plan
    coding = sample.coding(plan)
    responses = range(len(plan.response_columns)) if response is None else (response,)
    solutions = estimator.solve(sample, coding.layout, responses, alpha)
    return [
        Estimate(sample, plan, coding, estimator, solutions[position], index)
        for position, index in enumerate(responses)
    ]


def restore(
    sample: Sample,
    estimator: Estimator,
    response: int,
    coefficients: Coefficients | None,
    covariance: Covariance,
    scores: ScoreArrays | None,
    plan: Plan,
) -> Estimate:
    """A saved or pickled model. The sums are solved again, and the earlier coefficients stand."""
    alpha = None if coefficients is None else float(coefficients.alphas[0])
    (estimate,) = solve(sample, estimator, plan, response, alpha)
    if coefficients is not None and len(coefficients.values):
        estimate.solution.adopt(coefficients.values)
    if scores is None:
        return estimate
    return estimate.with_covariance(covariance, _core.covariance.Scores(scores))
