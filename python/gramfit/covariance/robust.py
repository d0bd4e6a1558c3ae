"""Robust and clustered covariances, from a second pass over the rows."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .. import execution
from ..data.base import Data
from ..errors import DataError
from ..estimators.estimate import Estimate, Sandwich
from ..estimators.sample import Sample
from ..execution import Run
from ..execution.residual_passes import SumClusterScores, SumReweighted
from ..options import Covariance, Given
from ..plan import Floats
from . import wald


class Rows(NamedTuple):
    """The rows that were summed, to read again."""

    data: Data
    run: Run


def require_classical(options: Given, earlier: Covariance) -> None:
    """Sums alone give no robust errors, and classical ones must not stand in unasked."""
    if "cluster" in options or options.get("cov", earlier) != "classical":
        asked = "clustered" if "cluster" in options else options.get("cov", earlier)
        raise DataError(
            f"{asked} errors need a second pass over the rows, and only their sums are here. "
            "Fit the rows with fit or lm, or pass cov='classical' to accept classical errors."
        )


def sandwiches(sample: Sample, rows: Rows, estimates: dict[str, Estimate]) -> dict[str, Sandwich]:
    """The covariance of each group's estimate. Without groups the one label is empty."""
    plan, kind = sample.spec.plan, sample.spec.cov
    widest = max((each.solution.rank for each in estimates.values()), default=0)
    if widest > wald.MOST_COEFFICIENTS:
        raise DataError(
            f"the model has {widest:,} coefficients, and the limit with {kind} errors is "
            f"{wald.MOST_COEFFICIENTS:,}. Merge rare levels, or use classical errors."
        )
    if kind == "CR1":
        scores = execution.execute(SumClusterScores(plan, estimates), rows.data, rows.run)
        return {label: _clustered(each, scores[label][1]) for label, each in estimates.items()}
    reweighted = SumReweighted(
        plan,
        estimates=estimates,
        residual_use="HC2" if kind == "HC2" else "HC3" if kind == "HC3" else "HC0",
    )
    sums = execution.execute(reweighted, rows.data, rows.run)
    if sums.rows_read != sample.sums.rows_read:
        raise DataError(
            f"the data changed between the two passes that {kind} errors need. "
            "Fit again when nothing is writing to it."
        )
    positions = {label: index for index, label in enumerate(sums.groups)}
    result = {}
    for label, estimate in estimates.items():
        solution = estimate.solution
        if solution.sse == 0:
            meat = np.zeros((solution.rank, solution.rank))
        else:
            meat = solution.meat(sums if plan.group is None else sums.group(positions[label]))
        scale = _per_df(estimate, estimate.n if kind == "HC1" else None)
        result[label] = Sandwich(kind, scale * meat)
    return result


def _per_df(estimate: Estimate, count: float | None) -> float:
    """`count` over the residual degrees of freedom, or 1 for None. NaN if there are none."""
    df = estimate.n - estimate.solution.rank
    return math.nan if df <= 0 else 1.0 if count is None else count / df


def _clustered(estimate: Estimate, scores: Floats) -> Sandwich:
    count = len(scores)
    if count < 2 and estimate.plan.group is None:
        raise DataError("clustered errors need two clusters or more, but all rows are in one")
    scale = count / (count - 1) * _per_df(estimate, estimate.n - 1) if count > 1 else np.nan
    meat = wald.product(scores.T, scores)
    meat *= scale
    return Sandwich("CR1", meat, count)
