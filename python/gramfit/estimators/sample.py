"""Summed rows as a value: how they were read, their sums, and the files they came from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import _core, execution
from .._core.types import SumsArrays
from ..data.base import Data
from ..data.repeats.fingerprints import Files
from ..data.repeats.recording import recorded
from ..errors import DataError
from ..formula.accumulation import accumulate_checked, check_size
from ..formula.coding import Coding
from ..formula.specification import Specification, require_same
from ..plan import Plan


@dataclass(slots=True, eq=False)
class Sample:
    """Models and accumulators share these, so only a sole owner may add to `sums`."""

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

    @property
    def forgotten(self) -> float:
        """What decay has taken from the count of rows. Rows that are stored whole never decay."""
        return getattr(self.observations, "forgotten", 0.0)

    @property
    def n(self) -> float:
        """A row with a frequency weight is several, and one that has decayed is less than one."""
        plan, sums = self.spec.plan, self.observations
        is_repeated = plan.weight is not None and plan.weight_kind == "frequency"
        count = sums.weight if is_repeated else sums.rows - self.forgotten
        return int(count) if count.is_integer() else count

    def decayed(self, factor: float) -> Sample:
        """A copy, since models may share the sums, and an update that fails must not touch them."""
        require_decayable(self.spec.plan)
        sums = self.sums.copy()
        sums.decay(factor)
        return Sample(self.spec, sums, self.files)

    def has_same_sums(self, other: Sample) -> bool:
        """Whether both have the same plan and the same sums, to the last bit."""
        is_alike = (self.spec.plan, self.spec.qr) == (other.spec.plan, other.spec.qr)
        return is_alike and _equal(self.sums.to_arrays(), other.sums.to_arrays())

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


def _equal(left: Any, right: Any) -> bool:
    """For arrays and plain values, in dicts and lists to any depth."""
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(_equal(left[key], right[key]) for key in left)
    if isinstance(left, list) and left and isinstance(left[0], dict):
        return len(left) == len(right) and all(map(_equal, left, right))
    return np.array_equal(left, right) if isinstance(left, np.ndarray) else bool(left == right)


def require_decayable(plan: Plan) -> None:
    if plan.absorbed:
        raise DataError(
            "sums with absorbed effects cannot decay, because each effect costs a whole degree of "
            "freedom however old its rows are. Write the factor as a term, as in 'y ~ x + firm'."
        )


def sum_rows(spec: Specification, rows: Data, run: execution.Run) -> Sample:
    check_size(spec.plan, rows, run)
    if rows.rows is not None:  # No file is among them, for its length is not known ahead.
        spec, sums = accumulate_checked(spec, rows, run)
        return Sample(spec, sums)
    (spec, sums), files = recorded(spec.plan, partial(accumulate_checked, spec, rows, run))
    return Sample(spec, sums, files)
