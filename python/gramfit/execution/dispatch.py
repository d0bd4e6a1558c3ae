"""Sends a pass to Dask if its rows are there or can be, and otherwise runs it here."""

from __future__ import annotations

from collections.abc import Mapping

from .. import _core
from .._core.types import ResidualUse, Scores
from ..data.base import Data
from ..plan import Plan
from . import local
from .local import Solved, unchanged
from .run import Run


def accumulate(
    plan: Plan,
    data: Data,
    run: Run,
    *,
    first_row: int = 0,
    qr: bool = False,
    solutions: Mapping[str, Solved] | None = None,
    residual_use: ResidualUse = "HC0",
) -> _core.Sums:
    """The sums of the rows; see `_core.accumulate`."""
    if (run.client is not None or data.is_lazy) and (shards := data.shards(plan.inputs_used)):
        from . import dask_executor

        with unchanged(data):
            return dask_executor.accumulate(
                plan, shards, run, first_row, qr, solutions, residual_use
            )
    return local.accumulate(plan, data, run, first_row, qr, solutions, residual_use)


def cluster_scores(plan: Plan, data: Data, run: Run, solutions: Mapping[str, Solved]) -> Scores:
    """Each cluster's sum of scores; see `_core.cluster_scores`."""
    if (run.client is not None or data.is_lazy) and (shards := data.shards(plan.inputs_used)):
        from . import dask_executor

        with unchanged(data):
            return dask_executor.cluster_scores(plan, shards, run, solutions)
    return local.cluster_scores(plan, data, run, solutions)
