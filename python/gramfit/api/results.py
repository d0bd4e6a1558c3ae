"""From sums to what the user gets back: a model, or a mapping of responses or groups."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from ..covariance import covariance_named
from ..data.base import Data
from ..errors import DataError
from ..estimators.base import Estimator
from ..estimators.estimate import Estimate, solve
from ..estimators.groups import GroupEstimates
from ..estimators.sample import Sample
from ..execution import Run
from ..inference.wald import MOST_COEFFICIENTS
from .groups import Groups
from .model import Model
from .responses import Responses

Results: TypeAlias = Model | Groups | Responses[Model | Groups]


def results_of(
    sample: Sample, estimator: Estimator, second_pass: tuple[Data, Run] | None = None
) -> Results:
    """`second_pass` gives the rows again, for the specification's robust covariance."""
    spec = sample.spec
    fits: Sequence[Estimate | GroupEstimates]
    if spec.plan.group is None:
        fits = solve(sample, estimator)
    else:
        fits = [GroupEstimates(sample, estimator, index) for index in range(len(spec.responses))]
    if second_pass is not None:
        fits = _with_robust_errors(fits, *second_pass)
    if not spec.several:
        return public(fits[0])
    return Responses(zip(spec.responses, map(public, fits), strict=True))


def public(fitted: Estimate | GroupEstimates) -> Model | Groups:
    return Model(fitted) if isinstance(fitted, Estimate) else Groups(fitted)


def _with_robust_errors(fits: Sequence[Any], rows: Data, run: Run) -> list[Any]:
    """Estimates or groups' estimates that share a working plan, and so one more pass."""
    fitted = fits[0]
    covariance = covariance_named(fitted.sample.spec.cov)
    if isinstance(fitted, Estimate) and fitted.solution.rank > MOST_COEFFICIENTS:
        raise DataError(
            f"the model has {fitted.solution.rank:,} coefficients, and the limit with "
            f"{covariance.name} errors is {MOST_COEFFICIENTS:,}. Merge rare levels, or use "
            "classical errors."
        )
    scores = covariance.scores(fitted.sample.spec, fits, rows, run)
    results = [
        each.with_covariance(covariance, own) for each, own in zip(fits, scores, strict=True)
    ]
    for result in results if fitted.sample.spec.plan.instruments else ():
        if isinstance(result, Estimate) and (stages := result.first_stages):
            robust = _with_robust_errors(list(stages.values()), rows, run)
            stages.update(zip(list(stages), robust, strict=True))
    return results
