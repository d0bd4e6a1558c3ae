"""Sums of products of vectors."""

import numpy as np

from ..plan import Floats


def dot(*vectors: Floats) -> float:
    """Unlike BLAS, einsum starts no threads beside those of the pass."""
    return float(np.einsum(",".join("i" * len(vectors)), *vectors))
