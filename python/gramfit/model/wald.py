"""Quadratic forms of contrasts, in whitened coordinates so as not to square the condition."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..plan import Floats


def select(columns: Sequence[int] | NDArray[np.intp], width: int) -> Floats:
    """The contrasts that pick out some of `width` coefficients."""
    contrasts = np.zeros((len(columns), width))
    contrasts[np.arange(len(columns)), columns] = 1
    return contrasts


def apply(solution: _core.Solution, contrasts: Floats) -> Floats:
    """Lβ, with aliased coefficients as 0."""
    return contrasts @ np.nan_to_num(solution.coef)


def quadratic_form(
    solution: _core.Solution,
    contrasts: Floats,
    targets: Floats | float = 0.0,
    meat: Floats | None = None,
) -> float:
    """dᵀV⁻¹d for d = Lβ - targets and independent contrasts L.

    Without `meat`, V = L (XᵀWX)⁻¹ Lᵀ and this is the hypothesis's sum of squares. With it, V is
    the sandwich, and the result is NaN if that is singular, as with too few clusters.
    """
    from scipy.linalg import solve_triangular

    basis, triangle = np.linalg.qr(solution.whiten(contrasts).T)
    effects = solve_triangular(triangle, apply(solution, contrasts) - targets, trans="T")
    if meat is None:
        return float(effects @ effects)
    if not np.isfinite(meat).all():
        return math.nan
    variances, directions = np.linalg.eigh(basis.T @ meat @ basis)
    if variances[0] <= 1e-13 * variances[-1]:
        return math.nan
    return float(np.sum((directions.T @ effects / np.sqrt(variances)) ** 2))
