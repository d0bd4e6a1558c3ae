"""Huge counts, and values at the ends of float64's range."""

import numpy as np
import pytest

import gramfit as gf
from gramfit import _core

X = np.array([1.0, 2, 3, 4, 5])
Y = np.array([1.0, 3, 2, 5, 4])


@pytest.mark.parametrize("repeats", [1, 1000])
@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("y_power", [-320, -200, -150, -120, 0, 120, 150, 200, 307])
@pytest.mark.parametrize("x_power", [-320, -200, -150, -120, 0, 120, 150, 200, 307])
def test_the_right_answer_or_a_clear_error(x_power, y_power, centred, repeats):
    x = np.tile(X - 3 * centred, repeats) * 10.0**x_power
    y = np.tile(Y - 3 * centred, repeats) * 10.0**y_power
    if max(abs(x_power), abs(y_power)) > 120:
        with pytest.raises(gf.DataError, match=r"too (large|small).*Change their unit"):
            gf.fit(x, y)
        return
    model = gf.fit(x, y)
    unit = 10.0 ** (y_power - x_power)
    error = np.sqrt(3.6 / (5 * repeats - 2) / 10)
    np.testing.assert_allclose(
        [model.coef[1] / unit, model.se[1] / unit, model.r2], [0.8, error, 0.64], rtol=1e-12
    )


@pytest.mark.parametrize("power", [-110, 110])
def test_robust_errors_of_extreme_values(power):
    model = gf.fit(X * 10.0**power, Y * 10.0**power, cov="HC1")
    assert model.se[1] == pytest.approx(0.2633122354, rel=1e-9)


@pytest.mark.parametrize("weight", [1e-200, 1e200])
def test_the_scale_of_precision_weights_does_not_matter(weight):
    model = gf.fit(X, Y, weights=np.full(5, weight))
    np.testing.assert_allclose(model.se, [1.148912529, 0.3464101615], rtol=1e-9)
    assert model.loglik == pytest.approx(gf.fit(X, Y).loglik, rel=1e-12)


def test_more_rows_than_32_bits_count():
    total = gf.Accumulator()
    total.update(X, Y)
    for _ in range(31):
        total = total + total
    model = total.fit()
    assert model.n == 5 * 2**31
    np.testing.assert_allclose([*model.coef, model.sse], [0.6, 0.8, 3.6 * 2**31], rtol=1e-14)


def test_too_many_columns_are_refused():
    columns = _core.limits["dense_columns"] + 1
    with pytest.raises(ValueError, match="limit"):
        gf.fit(np.broadcast_to(1.0, (10**9, columns)), np.broadcast_to(1.0, 10**9))


def test_clusters_need_no_matrix_of_clusters_by_levels():
    rows = np.arange(200_000)
    table = {"y": np.sin(rows), "g": rows % 2000, "id": rows}
    variances = table["y"].reshape(100, 2000).var(axis=0) / 100
    variances[1:] += variances[0]
    expected = np.sqrt(variances * 200_000 / (200_000 - 2000))
    np.testing.assert_allclose(gf.lm("y ~ C(g)", table, cluster="id").se, expected, rtol=1e-10)
