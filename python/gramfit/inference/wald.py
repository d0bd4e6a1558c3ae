"""Contrasts as dense matrices, and the most coefficients that such a matrix may have."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..plan import Floats

MOST_COEFFICIENTS = 12_000


def select(columns: Sequence[int] | NDArray[np.intp], width: int) -> Floats:
    """The contrasts that pick out some of `width` coefficients."""
    if len(columns) * width > MOST_COEFFICIENTS**2:
        raise DataError(
            f"the covariances of {len(columns):,} of the model's {width:,} coefficients are too "
            f"many: the limit on that product is {MOST_COEFFICIENTS:,} squared. "
            "Merge rare levels, or use fewer columns."
        )
    contrasts = np.zeros((len(columns), width))
    contrasts[np.arange(len(columns)), columns] = 1
    return contrasts
