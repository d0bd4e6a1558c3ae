"""Summed rows as a value: how they were read, their sums, and the files they came from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .. import _core, execution
from .._core.types import SumsArrays
from ..data.base import Data
from ..data.repeats.fingerprints import Files
from ..data.repeats.recording import recorded
from ..errors import DataError
from ..formula.accumulation import accumulate_checked
from ..formula.coding import Coding
from ..formula.specification import Specification, require_same
from ..plan import Plan


@dataclass(slots=True, eq=False)
class Sample:
    """Models and accumulators share these, so only a sole owner may add to `state`."""

    spec: Specification
    sums: _core.Sums
    files: Files = ()

    @property
    def observations(self) -> _core.Sums | _core.penalized.StoredRows:
        """The sums, or what stands in for them. Either has the counts of rows and weights."""
        return self.sums

    @property
    def summed(self) -> Sample:
        """The same, with nothing standing in for the sums."""
        return self

    def coding(self, plan: Plan) -> Coding:
        """The design columns of a plan, which may have fewer terms than the sums."""
        fixed = self.spec.fixed_coding if plan is self.spec.plan else None
        return fixed or Coding(plan, self.sums)

    def without_clusters(self) -> Sample:
        """The same sums, for later rows that need not name their clusters."""
        plan = self.spec.plan
        if not plan.clusters:
            return self.summed
        spec = replace(self.spec, plan=replace(plan, clusters=()))
        return Sample.from_arrays(spec, self.sums.to_arrays(), self.files)

    def classical(self) -> Sample:
        """The same sums, for a fit that has no rows to give it robust errors."""
        if self.spec.cov == "classical":
            return self
        return replace(self, spec=replace(self.spec, cov="classical", lags=None))

    def recast(self, spec: Specification) -> Sample:
        """Sums that have kept no row, under a specification with other kinds of column.

        A column in which every value is missing does not show its kind.
        """
        for_both = (self.spec, spec)
        require_same(*(each.settings() for each in for_both))
        require_same(*({"columns": sorted({x.name for x in e.plan.inputs})} for e in for_both))
        arrays, empty = self.sums.to_arrays(), _core.Sums(spec.plan.native).to_arrays()
        dropped = self.dropped_by_column()
        arrays["dropped_by_input"] = [dropped.get(each.name, 0) for each in spec.plan.inputs]
        arrays["levels"], arrays["resolution"] = empty["levels"], empty["resolution"]
        return Sample.from_arrays(spec, arrays, self.files)

    def require_rows(self) -> None:
        sums = self.observations
        if sums.rows:
            return
        counts = [f"{sums.rows_read:,} read", f"{sums.rows_dropped:,} dropped"]
        if sums.rows_dropped and self.dropped_by_column():
            columns = ", ".join(
                f"{name!r} in {n:,}" for name, n in self.dropped_by_column().items()
            )
            counts[-1] += f" for missing values ({columns})"
        if sums.rows_filtered:
            counts.append(f"{sums.rows_filtered:,} left out by {self.spec.filters()}")
        responses = ", ".join(map(repr, self.spec.responses))
        raise DataError(f"no rows are left to fit {responses}: {', '.join(counts)}")

    def dropped_by_column(self) -> dict[str, int]:
        counts = zip(self.spec.plan.inputs, self.observations.dropped_by_input, strict=True)
        return {each.name: count for each, count in counts if count}

    @staticmethod
    def from_arrays(spec: Specification, arrays: SumsArrays, files: Files) -> Sample:
        return Sample(spec, _core.Sums.from_arrays(spec.plan.native, arrays), files)

    def __reduce__(self) -> tuple[Any, ...]:
        return Sample.from_arrays, (self.spec, self.sums.to_arrays(), self.files)


def sum_rows(spec: Specification, rows: Data, run: execution.Run) -> Sample:
    if rows.rows is not None:  # No file is among them, for its length is not known ahead.
        spec, sums = accumulate_checked(spec, rows, run)
        return Sample(spec, sums)
    (spec, sums), files = recorded(spec.plan, partial(accumulate_checked, spec, rows, run))
    return Sample(spec, sums, files)
