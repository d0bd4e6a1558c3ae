"""center() and scale(), as terms and inside expressions."""

import numpy as np
import pytest

import gramfit as gf


def test_center_inside_expressions(crossed):
    x, z, y = crossed["x"] + 50, crossed["z"], crossed["y"]
    model = gf.lm(
        "scale(y) ~ center(x) * center(z, 1) + I(center(x)^2) + center(z)", crossed | {"x": x}
    )
    u = x - x.mean()
    design = np.column_stack([x**0, u, z - 1, u**2, z - z.mean(), u * (z - 1)])
    np.testing.assert_allclose(model.design(crossed | {"x": x}), design, atol=1e-12)
    best = np.linalg.lstsq(np.delete(design, 4, 1), (y - y.mean()) / y.std(ddof=1))[0]
    np.testing.assert_allclose(np.delete(model.coef, 4), best, rtol=1e-9)


def test_new_rows_keep_the_centre_of_the_fitted_ones():
    model = gf.lm(
        "y ~ I(center(x)^2)", {"x": [1, 2, 3, 4, 50], "y": [4, 1, 1, 4, 0]}, where="x < 5"
    )
    assert model.design({"x": [10.5]}).tolist() == [[1, 64]]


def test_an_accumulator_is_told_what_to_give():
    with pytest.raises(gf.FormulaError, match=r"Give it a number as center=\."):
        gf.Accumulator("y ~ I(center(x)^2)").update({"x": [1, 2, 3], "y": [1, 2, 4]})
