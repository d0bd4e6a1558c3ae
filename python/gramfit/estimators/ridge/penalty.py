"""From the penalty that was asked for to the solutions that it gives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ... import _core
from ...formula.coding import Coding
from ...options import Ridge
from ...plan import Plan
from .problem import Problem


class Penalty(NamedTuple):
    """`effective_df` is the trace of the hat matrix, which counts the intercept."""

    alpha: float
    effective_df: float


def resolve(
    plan: Plan, sums: _core.Sums, coding: Coding, ridge: Ridge, responses: Sequence[int]
) -> list[tuple[_core.Solution, Penalty]]:
    """For each response, its solution under the given penalty or the one with the least score."""
    problem = Problem(plan, sums, coding, ridge.penalize_intercept, ridge.standardize)
    alphas = _choose(problem, ridge, responses)
    solved = {alpha: _solve(problem, alpha) for alpha in set(alphas)}
    return [(solved[a][0][j], solved[a][1]) for j, a in zip(responses, alphas, strict=True)]


def _choose(problem: Problem, ridge: Ridge, responses: Sequence[int]) -> list[float]:
    if not isinstance(ridge.alpha, str):
        return [ridge.alpha] * len(responses)
    grids = problem.grids(ridge.alphas, responses)
    if ridge.alpha == "gcv":
        scores = {j: problem.spectrum.gcv(grid, j) for j, grid in grids.items()}
    else:
        scores = {j: held_out.mse for j, held_out in problem.cross_validate(grids).items()}
    return [float(grids[j][np.argmin(scores[j])]) for j in responses]


def _solve(problem: Problem, alpha: float) -> tuple[list[_core.Solution], Penalty]:
    diagonal = problem.diagonal(alpha)
    solutions = _core.solve(problem.sums, problem.coding.layout, diagonal)
    # The trace of the hat matrix is the rank less that of P (XᵀWX + P)⁻¹.
    lost = np.nansum((np.sqrt(diagonal) * solutions[0].unit_se) ** 2)
    return solutions, Penalty(alpha, solutions[0].rank - float(lost))
