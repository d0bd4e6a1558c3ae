"""Checks that the parts of a loaded file suit one another. The core checks slots and sums."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..estimators.estimate import Estimate
from ..formula.specification import Specification
from ..plan import Plan, Term


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def check_specification(spec: Specification) -> None:
    plan = spec.plan
    require(len(plan.column_names) == len(plan.columns), "its columns and names do not match")
    require(1 <= plan.response_count <= len(plan.columns), "it has no response")
    require((plan.formula is None) != (spec.columns is None), "it has no formula and no X")
    require(all(step.operation != "call" for step in plan.steps), "it calls a function")
    for names in (spec.columns or (), spec.predictors, spec.responses):
        require(len(set(names)) == len(names), "a column is named twice")
    levels = [slot for slot, each in enumerate(plan.inputs) if each.role == "level"]
    for slot in (plan.group, plan.cluster, plan.fold):
        require(slot is None or slot in levels, "a group is not a column of levels")
    check_terms(plan, plan.terms)


def check_terms(plan: Plan, terms: Sequence[Term]) -> None:
    predictors = range(1, plan.first_response + 1)
    for term in terms:
        counts = [count for _, count in term.variables]
        require(
            counts
            and min(counts) >= 0
            and math.prod(filter(None, counts)) == len(term.columns)
            and counts.count(0) == len(term.factors) == len(set(term.factors))
            and all(j in predictors if any(counts) else j == 0 for j in term.columns)
            and all(0 <= j < len(plan.factors) for j in term.factors),
            f"the term {term.name!r:.80} does not suit its columns",
        )


def check_estimate(estimate: Estimate) -> None:
    rank = estimate.solution.rank
    require(len(estimate.coding.names) == len(estimate.solution.coef), "a column has no name")
    if (sandwich := estimate.sandwich) is not None:
        require(sandwich.meat.shape == (rank, rank), "its covariance has the wrong shape")
        require(sandwich.clusters is None or sandwich.clusters > 0, "it has no clusters")
