"""Summed rows as a value: how they were read, their sums, and the files they came from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from .. import _core, passes
from .._core.forms import StateArrays
from ..errors import DataError
from ..sources.base import Data
from ..sources.fingerprints import Files
from .recipe import Recipe, require_same


@dataclass(slots=True, eq=False)
class Sums:
    """Models and accumulators share these, so only a sole owner may add to `state`."""

    recipe: Recipe
    state: _core.State
    files: Files = ()

    def without_clusters(self) -> Sums:
        """The same sums, for later rows that need not name their clusters."""
        plan = self.recipe.plan
        if plan.cluster is None:
            return self
        recipe = replace(self.recipe, plan=replace(plan, cluster=None))
        return Sums.from_arrays(recipe, self.state.to_arrays(), self.files)

    def classical(self) -> Sums:
        """The same sums, for a fit that has no rows to give it robust errors."""
        if self.recipe.cov == "classical":
            return self
        return replace(self, recipe=replace(self.recipe, cov="classical"))

    def recast(self, recipe: Recipe) -> Sums:
        """Sums that have kept no row, under a recipe whose columns may be of other kinds.

        A column in which every value is missing does not show its kind.
        """
        for_both = (self.recipe, recipe)
        require_same(*(each.settings() for each in for_both))
        require_same(*({"columns": sorted({x.name for x in e.plan.inputs})} for e in for_both))
        arrays, empty = self.state.to_arrays(), _core.State(recipe.plan.native).to_arrays()
        dropped = self.dropped_by_column()
        arrays["dropped_by_input"] = [dropped.get(each.name, 0) for each in recipe.plan.inputs]
        arrays["levels"], arrays["resolution"] = empty["levels"], empty["resolution"]
        return Sums.from_arrays(recipe, arrays, self.files)

    def require_rows(self) -> None:
        state = self.state
        if state.rows:
            return
        counts = [f"{state.rows_read:,} read", f"{state.rows_dropped:,} dropped"]
        if state.rows_dropped and self.dropped_by_column():
            columns = ", ".join(
                f"{name!r} in {n:,}" for name, n in self.dropped_by_column().items()
            )
            counts[-1] += f" for missing values ({columns})"
        if state.rows_filtered:
            counts.append(f"{state.rows_filtered:,} left out by {self.recipe.filters()}")
        responses = ", ".join(map(repr, self.recipe.responses))
        raise DataError(f"no rows are left to fit {responses}: {', '.join(counts)}")

    def dropped_by_column(self) -> dict[str, int]:
        counts = zip(self.recipe.plan.inputs, self.state.dropped_by_input, strict=True)
        return {each.name: count for each, count in counts if count}

    @staticmethod
    def from_arrays(recipe: Recipe, arrays: StateArrays, files: Files) -> Sums:
        return Sums(recipe, _core.State.from_arrays(recipe.plan.native, arrays), files)

    def __reduce__(self) -> tuple[Any, ...]:
        return Sums.from_arrays, (self.recipe, self.state.to_arrays(), self.files)


def sum_rows(recipe: Recipe, rows: Data, run: passes.Run) -> Sums:
    state = passes.accumulate(recipe.plan, rows, run, qr=recipe.qr)
    return Sums(recipe, state, tuple(rows.fingerprints()))
