"""Where there are more columns than rows, a copy of the rows stands in for their sums."""

from __future__ import annotations

from functools import cached_property

from ... import _core
from ..._core import penalized
from ...data.base import Data
from ...execution import Part, Run, local
from ...formula.coding import Coding
from ...formula.specification import Specification
from ...plan import Plan
from ..sample import Sample, sum_rows

# Narrower sums take only a few milliseconds.
_LEAST_COLUMNS = 256


class StoredSample(Sample):
    """Its sums are made when first needed. Only they are ever saved, pickled or added to."""

    def __init__(self, spec: Specification, rows: penalized.StoredRows) -> None:
        self.spec, self.files, self._rows = spec, (), rows

    @property
    def observations(self) -> penalized.StoredRows:
        return self._rows

    @property
    def sums(self) -> _core.Sums:  # type: ignore[override]
        return self.summed.sums

    @cached_property
    def summed(self) -> Sample:
        return Sample(self.spec, self._rows.sum(self.spec.qr))

    def coding(self, plan: Plan) -> Coding:
        fixed = self.spec.fixed_coding if plan is self.spec.plan else None
        return fixed or Coding(plan, _core.Sums(self.spec.plan.native))


def is_wide(rows: int, columns: int) -> bool:
    """Whether a penalised fit is quicker from the rows than from their sums."""
    return columns > max(rows, _LEAST_COLUMNS) and rows <= _core.limits["dense_columns"]


def store_or_sum(spec: Specification, data: Data, run: Run) -> Sample:
    """Stores wide rows of plain numbers that are in memory, and sums any others."""
    plan, count = spec.plan, data.rows
    if count and is_wide(count, plan.first_response) and not data.is_lazy and data.rereadable:

        def store(part: Part) -> penalized.StoredRows | None:
            return penalized.store(plan.native, part.sources, part.threads, part.progress, count)

        if rows := local.read(store, plan.inputs_used, data, run):
            return StoredSample(spec, rows)
    return sum_rows(spec, data, run)
