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
_LARGE = 500**2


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


def product(left: Floats, right: Floats) -> Floats:
    """left @ right, quickly if `left` is mostly zeros, as a factor of many levels makes it."""
    if left.size < _LARGE or np.count_nonzero(left) > left.size // 50:
        return left @ right
    from scipy.sparse import csr_array

    return np.asarray(csr_array(left) @ right)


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
    meat: Floats | None = None,
) -> float:
    """dᵀV⁻¹d for d = Lβ - targets and independent contrasts L.

    Without `meat`, V = L (XᵀWX)⁻¹ Lᵀ and this is the hypothesis's sum of squares. With it, V is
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
    if meat is None:
        return _squared_length(effects)
    if not np.isfinite(meat).all():
        return math.nan
    variance = basis.T @ meat @ basis
    root, order, rank, _ = lapack.dpstrf(variance, tol=1e-13 * np.trace(variance))
    if rank < len(effects) or not root[0, 0] > 0:
        return math.nan
    effects = solve_triangular(root, effects[order - 1], trans="T", check_finite=False)
    return _squared_length(effects)
