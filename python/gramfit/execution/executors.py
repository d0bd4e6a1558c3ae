"""Chooses where a pass runs."""

from __future__ import annotations

from ..data.base import Data
from . import local
from .base import Pass, Result
from .run import Run


def execute(work: Pass[Result], data: Data, run: Run) -> Result:
    """Runs a pass on Dask if its rows are there or can be sent there, and otherwise here."""
    if (run.client is not None or data.is_lazy) and (shards := data.shards(work.inputs)):
        from . import dask_executor

        with local.unchanged(data):
            return dask_executor.execute(work, shards, run)
    return local.execute(work, data, run)
