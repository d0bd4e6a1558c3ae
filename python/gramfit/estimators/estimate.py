"""A solved model's parts, which every statistic, prediction and diagnostic is made from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from .. import _core
from ..errors import DataError
from ..formula.coding import Coding
from ..options import Covariance, Ridge
from ..plan import Floats, Plan
from ..plan.editing import for_new_rows
from .sample import Sample

if TYPE_CHECKING:
    from .ridge.penalty import Penalty


@dataclass(frozen=True, eq=False)
class Sandwich:
    """A robust covariance: its meat, already scaled, in the coordinates of `Solution.whiten`."""

    kind: Covariance
    meat: Floats
    clusters: int | None = None


@dataclass(eq=False)
class Estimate:
    """`plan` is the model's own, and has fewer terms than that of `sums` after a refit."""

    sample: Sample
    plan: Plan
    coding: Coding
    solution: _core.Solution
    response: int = 0
    ridge: Ridge | None = None
    penalty: Penalty | None = None
    sandwich: Sandwich | None = None

    @property
    def sums(self) -> _core.Sums:
        return self.sample.sums

    @property
    def response_name(self) -> str:
        return self.sample.spec.responses[self.response]

    @property
    def n(self) -> float:
        """Observations, of which a row with a frequency weight is several."""
        if self.plan.weight is None or self.plan.weight_kind == "precision":
            return self.sums.rows
        weight = self.sums.weight
        return int(weight) if weight.is_integer() else weight

    @property
    def meat(self) -> Floats | None:
        return None if self.sandwich is None else self.sandwich.meat

    @cached_property
    def predicting_plan(self) -> Plan:
        """Reads only what the terms need, from every row."""
        spec = self.sample.spec
        return spec.predicting_plan if self.plan is spec.plan else for_new_rows(self.plan)

    @cached_property
    def scoring_plan(self) -> Plan:
        """Reads this model's response too."""
        return for_new_rows(self.plan, self.response)

    def require_least_squares(self, what: str) -> None:
        if self.penalty is not None:
            raise DataError(
                f"a ridge fit has no {what}, because its coefficients are biased on purpose. "
                "refit(alpha=0) gives least squares."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        alpha = None if self.penalty is None else self.penalty.alpha
        return restore, (self.sample, self.plan, self.response, self.ridge, alpha, self.sandwich)


def solve(
    sample: Sample, ridge: Ridge | None, plan: Plan | None = None, response: int | None = None
) -> list[Estimate]:
    """An estimate for each response, or for one. `plan` may have fewer terms than the sums."""
    sample.require_rows()
    fixed_coding = sample.spec.fixed_coding if plan is None else None
    plan = plan or sample.spec.plan
    coding = fixed_coding or Coding(plan, sample.sums)
    if ridge is not None:
        return _solve_ridge(sample, plan, coding, ridge, response)
    solutions = _core.solve(sample.sums, coding.layout)
    if response is None and len(solutions) > 1:
        return list(map(partial(Estimate, sample, plan, coding), solutions, range(len(solutions))))
    return [Estimate(sample, plan, coding, solutions[response or 0], response or 0)]


def _solve_ridge(
    sample: Sample, plan: Plan, coding: Coding, ridge: Ridge, response: int | None
) -> list[Estimate]:
    from .ridge.penalty import resolve

    responses = range(plan.response_count) if response is None else (response,)
    solved = resolve(plan, sample.sums, coding, ridge, responses)
    return [
        Estimate(sample, plan, coding, solution, index, ridge, penalty)
        for index, (solution, penalty) in zip(responses, solved, strict=True)
    ]


def restore(
    sample: Sample,
    plan: Plan,
    response: int,
    ridge: Ridge | None,
    alpha: float | None,
    sandwich: Sandwich | None,
) -> Estimate:
    """Solves a saved or pickled model again, with the penalty that was chosen then."""
    settled = ridge if ridge is None or alpha is None else replace(ridge, alpha=alpha, alphas=None)
    (estimate,) = solve(sample, settled, plan, response)
    return replace(estimate, ridge=ridge, sandwich=sandwich)
