"""Arrays of any type, layout and width are read in place."""

import numpy as np
import pytest

import gramfit as gf


def reference(X, y, weights=None):
    root = np.ones(len(y)) if weights is None else np.sqrt(weights)
    design = np.column_stack([np.ones(len(y)), X]).astype(np.float64)
    return np.linalg.lstsq(design * root[:, None], y * root)[0]


def sample(rows, columns):
    rng = np.random.default_rng(columns)
    X = rng.integers(0, 100, size=(rows, columns)).astype(np.float64)
    return X, X @ rng.normal(size=columns) + 30 * rng.normal(size=rows)


@pytest.mark.parametrize("rows", [37, 2051])
@pytest.mark.parametrize(
    "dtype",
    ["i1", "u1", "<i2", ">u2", "i4", ">i4", "u4", "i8", "u8", "f2", "f4", ">f4", ">f8", "g"],
)
def test_every_real_dtype_gives_the_same_bits(dtype, rows):
    X, y = sample(rows, 9)
    np.testing.assert_array_equal(gf.fit(X.astype(dtype), y).coef, gf.fit(X, y).coef)


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)


LAYOUTS = {
    "Fortran": np.asfortranarray,
    "every other row": lambda X: np.repeat(X, 2, axis=0)[::2],
    "every other column": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "backwards": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("columns", [1, 3, 11])
def test_every_layout_gives_the_same_bits(layout, columns):
    X, y = sample(2051, columns)
    np.testing.assert_array_equal(gf.fit(LAYOUTS[layout](X), y).coef, gf.fit(X, y).coef)


@pytest.mark.parametrize("columns", [*range(1, 27), 47, 94, 95, 101, 200])
def test_every_width_in_each_kernel(columns):
    X, y = sample(1543, columns)
    weights = np.linspace(0, 2, len(y))
    for rows in (slice(None), slice(700)):
        for solver in ("cholesky", "qr"):
            model = gf.fit(X[rows], y[rows], weights=weights[rows], solver=solver)
            expected = reference(X[rows], y[rows], weights[rows])
            np.testing.assert_allclose(model.coef, expected, rtol=1e-10, atol=1e-10)


def test_missing_values_in_some_tiles_of_a_large_array():
    X, y = sample(9000, 5)
    X[[0, 1, 4000, 4001, 8999], [0, 4, 2, 2, 1]] = np.nan
    y[2048:2700] = np.nan
    kept = ~np.isnan(X.sum(axis=1) + y)
    model = gf.fit(X, y, missing="drop")
    assert (model.n, model.n_dropped) == (kept.sum(), 657)
    np.testing.assert_allclose(model.coef, reference(X[kept], y[kept]), rtol=1e-10)


@pytest.mark.parametrize(("value", "fault"), [(np.nan, "missing"), (-np.inf, "infinite")])
def test_the_first_fault_in_a_large_array_is_placed(value, fault):
    X, y = sample(400_000, 5)
    X[[123_456, 399_999], 3] = value
    with pytest.raises(gf.DataError, match=f"row 123456, column 'x3': the value is {fault}"):
        gf.fit(X, y)
