import itertools

import numpy as np
import pytest


@pytest.fixture(scope="session")
def crossed():
    """Factors a, b and c with every cell filled, and numbers x, z, w and y."""
    a, b, c = zip(*itertools.product("qp", "tsr", "uv"), strict=True)
    factors = {name: np.tile(x, 9) for name, x in {"a": a, "b": b, "c": c}.items()}
    numbers = np.random.default_rng(1).normal(size=(4, 108))
    return factors | dict(zip("xzwy", numbers, strict=True))
