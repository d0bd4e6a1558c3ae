"""From sums to what the user gets back: a model, or a mapping of responses or groups."""

from __future__ import annotations

from typing import TypeAlias

from ..inference.estimate import solve
from ..inference.grouped import Grouped
from ..inference.robust import Rows, sandwiches
from ..options import Ridge
from ..passes import Run
from ..sums.sums import Sums
from .groups import Groups
from .model import Model

Results: TypeAlias = Model | Groups | dict[str, Model | Groups]


def results_of(
    sums: Sums, ridge: Ridge | None, run: Run, second_pass: Rows | None = None
) -> Results:
    recipe = sums.recipe
    results: list[Model] | list[Groups]
    if recipe.plan.group is None:
        estimates = solve(sums, ridge)
        if second_pass is not None:
            for estimate in estimates:
                estimate.sandwich = sandwiches(sums, second_pass, {"": estimate})[""]
        if not recipe.several:
            return Model(estimates[0])
        results = [Model(estimate) for estimate in estimates]
    else:
        fits = [Grouped(sums, index, ridge, run.threads) for index in range(len(recipe.responses))]
        if second_pass is not None:
            for grouped in fits:
                grouped.sandwiches = sandwiches(sums, second_pass, dict(grouped.estimates()))
        results = [Groups(grouped) for grouped in fits]
    return dict(zip(recipe.responses, results, strict=True)) if recipe.several else results[0]
