"""The sums of whatever a study of penalties is given: arrays, a formula and data, or a fit."""

from __future__ import annotations

from typing import Any

from ..errors import DataError
from ..options import ArrayOptions, Given, run_of
from ..sources.base import Data
from ..sums import first_rows
from ..sums.recipe import Recipe
from ..sums.sums import Sums, sum_rows
from .accumulator import Accumulator
from .model import Model


def open_rows(first: Any, second: Any, options: Given) -> tuple[Recipe, Data]:
    """X and y, or a formula and its data."""
    for name in sorted({"by", "cov", "cluster"}.intersection(options)):
        raise TypeError(f"{name}= does not apply to a study of penalties or sizes")
    if not isinstance(first, str):
        return first_rows.for_arrays(first, second, options, may_scan=True)
    for name in sorted({"intercept", "basis"}.intersection(options)):
        raise TypeError(f"{name}= is for arrays. A formula says it with '- 1' or 'poly(x, 3)'.")
    return first_rows.for_formula(first, second, options, may_scan=True)


def summed(recipe: Recipe, rows: Data, options: Given) -> Sums:
    sums = sum_rows(recipe, rows, run_of(options))
    sums.require_rows()
    return sums


def stored_sums(holder: Model | Accumulator, second: Any, options: Given) -> Sums:
    unusable = sorted(set(ArrayOptions.__annotations__).intersection(options))
    if unusable or second is not None:
        raise ValueError(
            f"the rows have been summed already, so {unusable[0] if unusable else 'data'} "
            "comes too late. Give it where the rows are read."
        )
    if isinstance(holder, Model):
        return holder._estimate.sums
    sums = holder._share()
    if sums is None:
        raise DataError("the Accumulator has no rows. Add some with update.")
    if sums.recipe.plan.group is not None:
        raise DataError("these sums are kept by group. Give one group's model: fit()[group].")
    sums.require_rows()
    return sums
