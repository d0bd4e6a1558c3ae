"""Where bases are placed when some rows have no weight."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gramfit as gf

X = np.arange(1.0, 13) ** 2
ROWS = {"x": X, "y": np.sin(np.arange(1.0, 13)), "w": np.r_[np.nan, np.ones(9), np.nan, np.nan]}


@pytest.mark.parametrize("kind", ["precision", "frequency"])
@pytest.mark.parametrize(
    ("term", "in_r"),
    [
        ("ns(x, 3)", [0.899846128746, 4.16922528775, -6.55024475798, -7.23193896255]),
        ("bs(x, 4)", [1.89529992583, -4.47042143619, 2.2202607678, -3.48782373327, -5.79029355481]),
        ("poly(x, 2)", [-0.0509127722766, -0.482111259426, -0.718491864695]),
        ("scale(x)", [0.0748034490956, 0.0481554266961]),
    ],
)
def test_the_bases_of_r_count_them(term, in_r, kind):
    assert_allclose(gf.lm(f"y ~ {term}", ROWS, weights="w", weight_kind=kind).coef, in_r, rtol=1e-9)


@pytest.mark.parametrize("kind", ["precision", "frequency"])
def test_other_bases_do_not(kind):
    placed = gf.lm("y ~ gauss(x, 3)", ROWS, weights="w", weight_kind=kind)
    assert_allclose(placed.coef, gf.lm("y ~ gauss(x, 3, bounds=[4, 100])", ROWS, weights="w").coef)
