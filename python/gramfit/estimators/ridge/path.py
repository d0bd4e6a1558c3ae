"""Coefficients and scores over many penalties."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ...plan import Floats
from ...table import read_only
from .problem import HeldOut, Problem


def score_grids(
    problem: Problem, alphas: ArrayLike | None, responses: Iterable[int]
) -> list[tuple[int, Floats, HeldOut | None]]:
    """Each response with its penalties and, if there are folds, its errors on held-out rows."""
    grids = problem.grids(alphas, responses)
    held_out = problem.cross_validate(grids) if problem.has_folds else {}
    return [(response, grid, held_out.get(response)) for response, grid in grids.items()]


class PathScores:
    """The attributes of `RidgePath`."""

    def __init__(
        self, problem: Problem, response: int, alphas: Floats, held_out: HeldOut | None
    ) -> None:
        plan, spectrum = problem.plan, problem.spectrum
        self.response = plan.column_names[plan.first_response + response]
        self.names = list(problem.coding.names)
        self.alphas = read_only(alphas)
        self.coef = read_only(spectrum.coef(alphas, response))
        self.df = read_only(spectrum.df(alphas))
        self.sse = read_only(spectrum.sse(alphas, response))
        sst = float(np.sum(problem.root.y[:, response] ** 2))
        self.r2 = read_only(1 - self.sse / (sst or np.nan))
        self.gcv = read_only(spectrum.gcv(alphas, response))
        self.cv = None if held_out is None else read_only(held_out.mse)
        self.cv_se = None if held_out is None else read_only(held_out.se)
        self._scales = problem.root.scales()
        self._response_scale = (sst / problem.root.weight) ** 0.5

    @property
    def best(self) -> int:
        """The position of the least `cv`, or without folds of the least `gcv`."""
        return int(np.argmin(self.gcv if self.cv is None else self.cv))

    @property
    def alpha(self) -> float:
        """The penalty at `best`."""
        return float(self.alphas[self.best])

    @property
    def alpha_1se(self) -> float | None:
        """The largest penalty whose `cv` is within a standard error of the least."""
        if self.cv is None or self.cv_se is None:
            return None
        return float(self.alphas[self.cv <= (self.cv + self.cv_se)[self.best]].max())
