"""One singular value decomposition, from which the fit at any penalty follows at once.

With the penalised columns written as U D Vᵀ, ridge multiplies the part of y along each column of U
by d² / (d² + alpha). Everything here is a sum over those directions.
"""

from __future__ import annotations

import math

import numpy as np

from ...plan import Floats
from .root import Root, squared_lengths

_GRID_SIZE = 100
# How far the default grid reaches past the eigenvalues, and the penalties that the solver takes.
_MARGIN = 1e3
_EXTREMES = 1e-300, 1e249
# The usual decomposition loses as many digits as the columns' sizes differ by.
_MOST_SIZE_RATIO = 1e5


class Spectrum:
    """Methods take an array of penalties and give an entry or a row for each."""

    def __init__(self, root: Root, penalize_intercept: bool, standardize: bool) -> None:
        self.root = root
        self._free_intercept = root.intercept and not penalize_intercept
        x, y = root.x, root.y
        scales = root.scales() if standardize else np.ones(x.shape[1])
        if root.intercept and penalize_intercept:
            size = math.sqrt(root.weight)
            x = np.vstack((size * np.append(1, root.x_mean), np.pad(x, ((0, 0), (1, 0)))))
            y = np.vstack((size * root.y_mean, y))
            scales = np.append(1, scales)
        # A redundant column has left a row of zeros, so the other rows are independent.
        kept = x.any(axis=1)
        left, self._values, right = _decompose(x[kept] / scales)
        self._directions = right / scales
        self._effects = y[kept].T @ left
        self._least_sse = squared_lengths(y[~kept].T)
        self._least_df_resid = max(root.n - self._free_intercept - len(self._values), 0)

    def coef(self, alphas: Floats, response: int) -> Floats:
        """Where least squares has many solutions, a penalty of 0 gives the shortest."""
        return self._with_intercept(
            (self._gains(alphas) * self._effects[response]) @ self._directions,
            self.root.y_mean[response],
        )

    def df(self, alphas: Floats) -> Floats:
        """The trace of the hat matrix."""
        return np.asarray(self._gains(alphas) @ self._values + self._free_intercept)

    def sse(self, alphas: Floats, response: int) -> Floats:
        lost = squared_lengths(self._shrinkage(alphas) * self._effects[response])
        return np.asarray(self._least_sse[response] + lost)

    def gcv(self, alphas: Floats, response: int) -> Floats:
        """The mean squared residual over (1 - df / n)². Infinite for a fit through every row."""
        freedom = (self._least_df_resid + self._shrinkage(alphas).sum(axis=1)) / self.root.n
        mse = self.sse(alphas, response) / self.root.weight
        scores = np.full_like(mse, np.inf)
        np.divide(mse, freedom**2, out=scores, where=freedom**2 > 0)
        return scores

    def leave_one_out(self, alphas: Floats, x: Floats, y: Floats, weights: Floats) -> Floats:
        """For each response, Σ w e² over some fitted rows, each predicted from all the others.

        `x` has the slopes' columns, and the intercept must be unpenalised.
        """
        gains = self._gains(alphas).T
        along = (x - self.root.x_mean) @ self._directions.T
        variances = along * (along / self._values) @ gains + self._free_intercept / self.root.weight
        freedom = 1 - weights[:, np.newaxis] * variances
        sums = []
        for centred, effects in zip((y - self.root.y_mean).T, self._effects, strict=True):
            residuals = centred[:, np.newaxis] - along * effects @ gains
            errors = np.divide(residuals, freedom, np.full_like(freedom, np.inf), where=freedom > 0)
            sums.append(weights @ errors**2)
        return np.array(sums)

    def unit_variance(self, alphas: Floats, test: Root) -> Floats:
        """Σ w Var(fit) over the rows of `test`, if the noise has a variance of 1."""
        reach = squared_lengths(test.fits(self._with_intercept(self._directions, 0)))
        of_mean = self._free_intercept * test.weight / self.root.weight
        return np.asarray(self._gains(alphas) ** 2 @ reach + of_mean)

    def grid(self, response: int, noise: float | None = None) -> Floats:
        """Penalties from one that changes nothing to one that leaves nearly nothing.

        Shrinking by more than the share of `noise`, a variance, in the signal does harm. So a close
        fit needs smaller penalties than its eigenvalues suggest.
        """
        if not len(self._values):
            return np.geomspace(1 / _MARGIN, _MARGIN, _GRID_SIZE)
        if noise is None and self._least_df_resid > 0:
            noise = float(self._least_sse[response]) / self._least_df_resid
        share = 1 / _MARGIN
        signal = float(np.max(self._effects[response] ** 2))
        if noise is not None and signal > 0:
            share = min(share, max(0.1 * noise / signal, 1e-16))
        least, most = float(self._values.min()), float(self._values.max())
        low, high = np.clip((least * least * share, most * most * _MARGIN), *_EXTREMES)
        return np.geomspace(low, high, _GRID_SIZE)

    def _gains(self, alphas: Floats) -> Floats:
        """d / (d² + alpha), without squaring d out of range."""
        with np.errstate(over="ignore"):
            return 1 / (self._values + alphas[:, np.newaxis] / self._values)

    def _shrinkage(self, alphas: Floats) -> Floats:
        """alpha / (d² + alpha)."""
        with np.errstate(over="ignore", divide="ignore"):
            return 1 / (1 + self._values / alphas[:, np.newaxis] * self._values)

    def _with_intercept(self, coef: Floats, y_mean: float) -> Floats:
        if not self._free_intercept:
            return coef
        return np.column_stack((y_mean - coef @ self.root.x_mean, coef))


def _decompose(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """U, D and Vᵀ of a matrix with independent rows, whatever the units of its columns."""
    sizes = np.abs(matrix).max(axis=0, initial=0)
    if len(matrix) and sizes.max() > _MOST_SIZE_RATIO * sizes[sizes > 0].min():
        from scipy.linalg.lapack import dgejsv

        # Jacobi's method with full pivoting (joba=2), told to discard nothing (jobr=0).
        rank, width = matrix.shape
        square = np.pad(matrix, ((0, width - rank), (0, 0)))
        values, left, right, work, _, _ = dgejsv(square, joba=2, jobr=0, jobp=0)
        left, values, right = (
            left[:rank, :rank],
            values[:rank] * (work[0] / work[1]),
            right.T[:rank],
        )
    else:
        left, values, right = np.linalg.svd(matrix, full_matrices=False)
    return left, np.maximum(values, np.finfo(float).tiny), right
