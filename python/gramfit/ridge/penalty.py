"""From the penalty that was asked for to the one that the solver gets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from .. import _core
from ..coding import Coding
from ..plan import Plan
from .problem import Problem


@dataclass(frozen=True)
class Penalty:
    alpha: float
    diagonal: Sequence[float]
    method: str
    state: _core.State
    layout: _core.Layout

    @cached_property
    def effective_df(self) -> float:
        """The trace of the hat matrix, which is the rank less that of P (XᵀWX + P)⁻¹."""
        solution = _core.solve(self.state, self.layout, self.diagonal)[0]
        return solution.rank - float(np.nansum((np.sqrt(self.diagonal) * solution.unit_se) ** 2))


def resolve(
    plan: Plan,
    state: _core.State,
    coding: Coding,
    response: int,
    *,
    alpha: float | Literal["gcv", "cv"],
    alphas: Sequence[float] | None,
    penalize_intercept: bool,
    standardize: bool,
) -> Penalty:
    """Takes a number as it is, and otherwise the penalty with the least score."""
    problem = Problem(plan, state, coding, penalize_intercept, standardize)
    method = alpha if isinstance(alpha, str) else "given"
    if isinstance(alpha, str):
        grid = problem.spectrum.grid(response) if alphas is None else np.array(alphas)
        if alpha == "gcv":
            scores = problem.spectrum.gcv(grid, response)
        else:
            scores = problem.cross_validate({response: grid})[response].mse
        alpha = float(grid[np.argmin(scores)])
    return Penalty(alpha, problem.diagonal(alpha), method, state, coding.layout)
