"""The path at sizes and shapes that reach each method of decomposition."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import hadamard

import gramfit as gf

ALPHAS = [2.0**-20, 4.0]


def exact_ridge(X, y, alpha):
    """The intercept and slopes, by elimination without fractions until the last step."""
    rows = np.array([[Fraction(1), *map(Fraction, row)] for row in np.c_[X, y].tolist()])
    unit = max(value.denominator for value in [*rows.flat, Fraction(alpha)])
    whole = np.vectorize(int, otypes=[object])(rows * unit)
    system, divisor = whole[:, :-1].T @ whole, 1
    for i in range(1, len(system)):
        system[i, i] += int(Fraction(alpha) * unit**2)
    for i in range(len(system)):
        row = system[i].copy()
        system = (system * row[i] - np.outer(system[:, i], row)) // divisor
        system[i], divisor = row, row[i]
    return [float(Fraction(value, divisor)) for value in system[:, -1]]


def designs():
    rng = np.random.default_rng(0)
    numbers = rng.integers(-50, 50, (40, 22)).astype(float)
    units = 2.0 ** rng.integers(-30, 30, 22)
    return {
        "plain": numbers,
        "wide": numbers[:19],
        "equal singular values": hadamard(32)[:, 1:21].astype(float),
        "one-hot": np.eye(20)[np.arange(50) % 20],
        "copies and a constant": np.c_[numbers[:, :3], np.full(40, 7), numbers[:, :19]],
        "nearly collinear": numbers[:, :1] * 64 + np.sign(numbers),
        "growing units": numbers * 2.0 ** (np.arange(22) // 2),
        "any units": numbers * units,
        "wide in any units": numbers[:19] * units,
        "orthogonal in any units": hadamard(32)[:, 1:23] * units,
    }


@pytest.mark.parametrize("name", designs())
def test_the_path_equals_exact_arithmetic(name):
    X = designs()[name]
    y = np.random.default_rng(1).integers(-99, 99, len(X)).astype(float)
    expected = np.array([exact_ridge(X, y, alpha) for alpha in ALPHAS])
    sizes = np.r_[1, np.abs(X).max(axis=0)]
    errors = np.abs(gf.ridge_path(X, y, alphas=ALPHAS).coef - expected) * sizes
    assert (errors.max(axis=1) < 1e-10 * np.abs(expected * sizes).max(axis=1)).all()


@pytest.mark.parametrize("name", ["wide", "one-hot", "nearly collinear", "growing units"])
def test_held_out_errors_equal_exact_arithmetic(name):
    X = designs()[name]
    y, folds = np.random.default_rng(1).integers(-99, 99, len(X)) / 1, np.arange(len(X)) % 3 // 2
    expected = np.zeros(len(ALPHAS))
    for held in (folds == 0, folds == 1):
        coef = np.array([exact_ridge(X[~held], y[~held], alpha) for alpha in ALPHAS])
        expected += ((coef[:, :1] + coef[:, 1:] @ X[held].T - y[held]) ** 2).sum(axis=1) / len(y)
    assert_allclose(gf.ridge_path(X, y, alphas=ALPHAS, folds=folds).cv, expected, rtol=1e-9)


def test_a_column_that_only_one_fold_has_gets_no_coefficient_from_the_others():
    X, y = designs()["plain"], np.random.default_rng(1).normal(size=40)
    folds, rare = np.arange(40) % 5, np.r_[1e15, np.zeros(39)]
    paths = [
        gf.ridge_path(np.c_[rare * unit, X], y, alphas=ALPHAS, folds=folds, standardize=True)
        for unit in (1, 1e-15)
    ]
    assert_allclose(paths[0].cv, paths[1].cv, rtol=1e-10)


@pytest.mark.parametrize("columns", [5, 30])
@pytest.mark.parametrize("unit", [2.0**-380, 2.0**380])
def test_one_unit_for_all_columns_only_rescales_the_path(columns, unit):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, columns)), rng.normal(size=80)
    plain, scaled = gf.ridge_path(X, y, folds=3), gf.ridge_path(X * unit, y, folds=3)
    assert_allclose(scaled.alphas, plain.alphas * unit**2)
    assert_allclose(scaled.coef[:, 1:] * unit, plain.coef[:, 1:], atol=1e-11)
    assert_allclose([scaled.gcv, scaled.cv], [plain.gcv, plain.cv])


@pytest.mark.parametrize("shape", [(400, 150), (90, 150)])
def test_many_columns_equal_lapack(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) @ (np.geomspace(1, 1e-6, 150) * rng.normal(size=(150, 150))).T
    y, alphas = rng.normal(size=len(X)), np.geomspace(1e-4, 1e4, 70)
    left, values, right = np.linalg.svd(X, full_matrices=False)
    gains = values / (values**2 + alphas[:, np.newaxis])
    path = gf.ridge_path(X, y, alphas=alphas, intercept=False)
    assert_allclose(path.coef, gains * (y @ left) @ right, atol=1e-8)
    assert_allclose(path.df, gains @ values)


@pytest.mark.parametrize("seed", range(8))
def test_levels_with_equal_counts_equal_the_normal_equations(seed):
    """They give clusters of singular values that differ only by rounding."""
    rng = np.random.default_rng(seed)
    levels, y = rng.integers(0, 100, 1500), rng.normal(size=1500)
    X = np.eye(100)[levels][:, 1:]
    centred = X - X.mean(axis=0)
    expected = np.linalg.solve(centred.T @ centred + np.eye(99), centred.T @ y)
    path = gf.ridge_path("y ~ C(g)", {"y": y, "g": levels}, alphas=[1], folds=5)
    assert_allclose(path.coef[0, 1:], expected, atol=1e-12)


def test_threads_that_share_the_folds_change_no_bit():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 60)), rng.normal(size=300)
    one, three = (gf.ridge_path(X, y, folds=7, threads=count) for count in (1, 3))
    assert_array_equal([one.cv, one.cv_se], [three.cv, three.cv_se])
    one, three = (gf.bias_variance(X, y, threads=count) for count in (1, 3))
    assert_array_equal([one.loss, one.variance], [three.loss, three.variance])
