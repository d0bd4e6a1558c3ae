"""Few distinct rows, repeated: their rounding errors have one sign, and do not average out."""

import numpy as np
import pytest

import gramfit as gf
from exact import ExactFit
from support import close


def repeated(seed, distinct=6, rows=30_000):
    random = np.random.default_rng(seed)
    return random.normal(size=(distinct, 3))[random.integers(distinct, size=rows)]


@pytest.mark.parametrize("seed", range(40))
def test_a_copied_column_is_aliased_and_an_exact_fit_is_exact(seed):
    X = repeated(seed)
    model = gf.fit(np.column_stack((X, 2 * X[:, 0])), X[:, 1], weights=np.abs(X[:, 2]))
    assert (model.aliased, model.sse) == (["x3"], 0)


@pytest.mark.parametrize("noise", np.geomspace(2e-3, 3e-2, 12))
def test_ten_digits_on_either_side_of_the_fast_kernels_limit(noise):
    X = repeated(int(1 / noise), rows=20_000)
    y = X[:, 0] + noise * X[:, 2]
    close(gf.fit(X[:, :2], y).sse, ExactFit(X[:, :2], y).sse, 10)
