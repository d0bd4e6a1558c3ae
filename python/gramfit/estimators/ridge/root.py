"""Any number of rows, reduced to a few that give every linear predictor the same errors."""

from __future__ import annotations

import math

import numpy as np

from ... import _core
from ...formula.coding import Coding
from ...plan import Floats, Plan

# A column that varies by less than this share of its mean is constant but for rounding.
_ROUNDING = 2.0**-47


class Root:
    """`x` and `y` have the cross-products of the slopes' columns and of the responses.

    With an intercept they are centred on `x_mean` and `y_mean`. Without one the means are 0.
    """

    def __init__(self, plan: Plan, sums: _core.Sums, coding: Coding) -> None:
        upper, means = _core.root(sums, coding.layout)
        slopes = len(means) - plan.response_count
        self.intercept = plan.intercept
        self.x, self.y = upper[:, :slopes], upper[:, slopes:]
        self.x_mean, self.y_mean = means[:slopes], means[slopes:]
        self.weight = sums.weight
        self.n = sums.weight if plan.weight_kind == "frequency" else sums.rows

    def scales(self) -> Floats:
        """Each column's standard deviation, with divisor Σ w, or 1 if it is constant."""
        deviations = np.linalg.norm(self.x / math.sqrt(self.weight), axis=0)
        return np.where(deviations > _ROUNDING * np.abs(self.x_mean), deviations, 1.0)

    def fits(self, coef: Floats) -> Floats:
        """For each row of coefficients, a vector whose squared length is Σ w fit²."""
        slopes = coef[:, int(self.intercept) :]
        centred = slopes @ self.x.T
        if not self.intercept:
            return centred
        means = coef[:, 0] + slopes @ self.x_mean
        return np.column_stack((math.sqrt(self.weight) * means, centred))

    def observed(self, response: int) -> Floats:
        """A response in the coordinates of `fits`."""
        if not self.intercept:
            return self.y[:, response]
        return np.append(math.sqrt(self.weight) * self.y_mean[response], self.y[:, response])

    def sse(self, coef: Floats, response: int) -> Floats:
        """Σ w (y - fit)² for each row of coefficients."""
        return squared_lengths(self.observed(response) - self.fits(coef))


def squared_lengths(rows: Floats) -> Floats:
    lengths: Floats = np.einsum("ij,ij->i", rows, rows)
    return lengths
