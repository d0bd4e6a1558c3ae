"""The record of how the sums were solved, and the model or groups that it makes of them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..covariance import CLASSICAL, COVARIANCES
from ..estimators.estimate import Coefficients, Estimate, restore
from ..estimators.groups import GroupEstimates
from ..estimators.registry import ESTIMATORS
from ..estimators.sample import Sample
from ..options import SOLVING, checked
from ..plan import Plan
from .records import TermRecord
from .specification import build_terms, describe_terms
from .values import UnknownFeatureError, require


@dataclass(frozen=True)
class CoefficientsRecord:
    starts: NDArray[np.int64]
    values: NDArray[np.float64]
    alphas: NDArray[np.float64]


@dataclass(frozen=True)
class CovarianceRecord:
    kind: str
    counts: NDArray[np.int64]
    lengths: NDArray[np.int32]
    columns: NDArray[np.int32]
    values: NDArray[np.float64]


@dataclass(frozen=True)
class FitRecord:
    intercept: bool
    terms: tuple[TermRecord, ...]
    estimator: str
    options: dict[str, Any] = field(default_factory=dict)
    formula: str | None = None
    response: int = 0
    coefficients: CoefficientsRecord | None = None
    covariance: CovarianceRecord | None = None


def describe_fit(item: Estimate | GroupEstimates) -> FitRecord:
    covariance = None
    if item.scores is not None:
        counts, rows, _ = item.scores.reduced(item.solutions).to_arrays()
        covariance = CovarianceRecord(item.covariance.name, counts, *rows)
    return FitRecord(
        item.plan.intercept,
        describe_terms(item.plan.terms),
        item.estimator.name,
        item.estimator.options,
        item.plan.formula,
        item.response,
        CoefficientsRecord(*item.coefficients),
        covariance,
    )


def build_fit(fit: FitRecord, sample: Sample, is_grouped: bool) -> Estimate | GroupEstimates:
    plan = sample.spec.plan
    require(0 <= fit.response < plan.response_count, "it does not say which response was fitted")
    kinds = {each.name: each for each in ESTIMATORS}
    if fit.estimator not in kinds:
        raise UnknownFeatureError(f"the estimator {fit.estimator!r:.40}")
    for name in sorted(fit.options.keys() - SOLVING):
        raise UnknownFeatureError(f"the option {name!r:.40}")
    estimator = kinds[fit.estimator].from_options(checked(fit.options, SOLVING, "the estimator"))
    if estimator is None:
        raise ValueError("its options do not suit its estimator")
    coefficients = Coefficients(**vars(fit.coefficients)) if fit.coefficients else None
    covariance, scores = CLASSICAL, None
    if (saved := fit.covariance) is not None:
        if saved.kind not in COVARIANCES:
            raise UnknownFeatureError(f"the covariance {saved.kind!r:.40}")
        covariance = COVARIANCES[saved.kind]
        scores = saved.counts, (saved.lengths, saved.columns, saved.values), True
    solved = (sample, estimator, fit.response, coefficients, covariance, scores)
    if not is_grouped:
        return restore(*solved, own_plan(fit, plan))
    require(plan.group is not None, "its sums have no groups")
    return GroupEstimates(*solved)


def own_plan(fit: FitRecord, plan: Plan) -> Plan:
    """A refitted model has fewer terms than its sums."""
    terms = build_terms(fit.terms, plan)
    return replace(plan, formula=fit.formula, intercept=fit.intercept, terms=terms)
