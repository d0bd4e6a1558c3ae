"""From the penalty that was asked for to the solutions that it gives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ... import _core
from ..._core import ridge as core_ridge
from ...formula.coding import Coding
from ...options import Ridge
from ...plan import Plan


class Penalty(NamedTuple):
    """`effective_df` is the trace of the hat matrix, which counts the intercept."""

    alpha: float
    effective_df: float


def resolve(
    plan: Plan, sums: _core.Sums, coding: Coding, ridge: Ridge, responses: Sequence[int]
) -> list[tuple[_core.Solution, Penalty]]:
    """For each response, its solution under the given penalty or the one with the least score."""
    solved = core_ridge.solve(sums, coding.layout, core_ridge.Options(**vars(ridge)), responses)
    return [(solution, Penalty(alpha, df)) for solution, alpha, df in solved]
