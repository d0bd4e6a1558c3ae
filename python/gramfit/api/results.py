"""From sums to what the user gets back: a model, or a mapping of responses or groups."""

from __future__ import annotations

from typing import TypeAlias

from ..covariance.robust import Rows, sandwiches
from ..estimators.estimate import solve
from ..estimators.sample import Sample
from ..execution import Run
from ..inference.grouped import Grouped
from ..options import Ridge
from .groups import Groups
from .model import Model

Results: TypeAlias = Model | Groups | dict[str, Model | Groups]


def results_of(
    sample: Sample, ridge: Ridge | None, run: Run, second_pass: Rows | None = None
) -> Results:
    spec = sample.spec
    results: list[Model] | list[Groups]
    if spec.plan.group is None:
        estimates = solve(sample, ridge)
        if second_pass is not None:
            for estimate in estimates:
                estimate.sandwich = sandwiches(sample, second_pass, {"": estimate})[""]
        if not spec.several:
            return Model(estimates[0])
        results = [Model(estimate) for estimate in estimates]
    else:
        fits = [Grouped(sample, index, ridge, run.threads) for index in range(len(spec.responses))]
        if second_pass is not None:
            for grouped in fits:
                grouped.sandwiches = sandwiches(sample, second_pass, dict(grouped.estimates()))
        results = [Groups(grouped) for grouped in fits]
    return dict(zip(spec.responses, results, strict=True)) if spec.several else results[0]
