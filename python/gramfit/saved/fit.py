"""The record of how the sums were solved, and the model or groups that it makes of them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..estimators.estimate import Estimate, Sandwich, restore
from ..estimators.sample import Sample
from ..inference.grouped import Grouped
from ..options import SOLVING, Ridge, check_value, checked, keywords_of
from .records import TermRecord
from .specification import build_terms, describe_terms
from .values import copy_as, require

Coefficients: TypeAlias = tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class RidgeRecord:
    alpha: float | Literal["gcv", "cv"]
    alphas: tuple[float, ...] | None = None
    penalize_intercept: bool = False
    standardize: bool = False


@dataclass(frozen=True)
class SandwichRecord:
    kind: Literal["HC0", "HC1", "HC2", "HC3", "CR1"]
    meat: NDArray[np.float64]
    clusters: int | None = None


@dataclass(frozen=True)
class FitRecord:
    """`sandwiches` are by group label, which is empty for one model."""

    intercept: bool
    terms: tuple[TermRecord, ...]
    formula: str | None = None
    response: int = 0
    ridge: RidgeRecord | None = None
    alpha: float | None = None
    sandwiches: dict[str, SandwichRecord] = field(default_factory=dict)


def describe_fit(item: Estimate | Grouped) -> tuple[FitRecord, Coefficients]:
    """The record, and the file's `coefficients`."""
    coefficients: Coefficients = ()
    if isinstance(item, Grouped):
        plan, alpha, sandwiches = item.sample.spec.plan, None, item.sandwiches
    else:
        plan, alpha = item.plan, None if item.penalty is None else float(item.penalty.alpha)
        sandwiches = {} if item.sandwich is None else {"": item.sandwich}
        coefficients = tuple(zip(item.coding.names, item.solution.coef.tolist(), strict=True))
    record = FitRecord(
        plan.intercept,
        describe_terms(plan.terms),
        plan.formula,
        item.response,
        None if item.ridge is None else copy_as(RidgeRecord, item.ridge),
        alpha,
        {label: copy_as(SandwichRecord, each) for label, each in sandwiches.items()},
    )
    return record, coefficients


def build_fit(fit: FitRecord, sample: Sample, is_grouped: bool) -> Estimate | Grouped:
    plan = sample.spec.plan
    require(0 <= fit.response < plan.response_count, "it does not say which response was fitted")
    ridge = None if fit.ridge is None else copy_as(Ridge, fit.ridge)
    checked(keywords_of(ridge), SOLVING, "ridge")
    check_value("alpha", fit.alpha or 0)
    sandwiches = {label: copy_as(Sandwich, each) for label, each in fit.sandwiches.items()}
    if is_grouped:
        require(plan.group is not None, "its sums have no groups")
        groups = Grouped(sample, fit.response, ridge, None)
        if sandwiches:
            groups.sandwiches = sandwiches
            for _, estimate in groups.estimates():
                require(estimate.sandwich, "a group has no covariance")
                _check(estimate)
        return groups
    terms = build_terms(fit.terms, plan)
    plan = replace(plan, formula=fit.formula, intercept=fit.intercept, terms=terms)
    estimate = restore(sample, plan, fit.response, ridge, fit.alpha, sandwiches.get(""))
    _check(estimate)
    return estimate


def _check(estimate: Estimate) -> None:
    rank = estimate.solution.rank
    require(len(estimate.coding.names) == len(estimate.solution.coef), "a column has no name")
    if (sandwich := estimate.sandwich) is not None:
        require(sandwich.meat.shape == (rank, rank), "its covariance has the wrong shape")
        require(sandwich.clusters is None or sandwich.clusters > 0, "it has no clusters")
