"""Quadratic forms of contrasts, in whitened coordinates so as not to square the condition."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..errors import DataError
from ..plan import Floats

MOST_COEFFICIENTS = 12_000


def select(columns: Sequence[int] | NDArray[np.intp], width: int) -> Floats:
    """The contrasts that pick out some of `width` coefficients."""
    if len(columns) * width > MOST_COEFFICIENTS**2:
        raise DataError(
            f"this needs a {len(columns):,} by {width:,} matrix, which is too large to hold. "
            "Merge rare levels, or use fewer columns."
        )
    contrasts = np.zeros((len(columns), width))
    contrasts[np.arange(len(columns)), columns] = 1
    return contrasts


def apply(solution: _core.Solution, contrasts: Floats) -> Floats:
    """Lβ, with aliased coefficients as 0."""
    return contrasts @ np.nan_to_num(solution.coef)


def _squared_length(vector: Floats) -> float:
    length = math.hypot(*vector)
    return length * length


def quadratic_form(
    solution: _core.Solution,
    contrasts: Floats,
    targets: Floats | float = 0.0,
    robust: bool = False,
) -> float:
    """dᵀV⁻¹d for d = Lβ - targets and independent contrasts L.

    Classically V = L (XᵀWX)⁻¹ Lᵀ and this is the hypothesis's sum of squares. Otherwise V is
    the sandwich, and the result is NaN if that is singular, as with too few clusters.
    It is also NaN if float64 cannot tell the contrasts apart.
    """
    from scipy.linalg import lapack, solve_triangular

    if not len(contrasts):
        return 0.0
    whitened, differences = solution.whiten(contrasts).T, apply(solution, contrasts) - targets
    basis, triangle = np.linalg.qr(whitened)
    if not np.all(np.abs(np.diag(triangle)) > 1e-14 * np.abs(triangle).max(axis=0)):
        return math.nan
    effects = solve_triangular(triangle, differences, trans="T", check_finite=False)
    if not robust:
        return _squared_length(effects)
    root = solution.robust_root(basis.T) if solution.has_errors else np.empty((0, 0))
    if root.shape[1] < len(effects) or not np.isfinite(root).all():
        return math.nan
    inverse, is_singular = lapack.dtrtri(np.linalg.qr(root.T, mode="r"))
    if is_singular or not np.abs(inverse).max() * solution.robust_noise < 1:
        return math.nan
    effects = effects @ inverse
    return _squared_length(effects)
