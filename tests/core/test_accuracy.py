"""The accuracy promise, against exact arithmetic, on enough rows for the fast kernel."""

from fractions import Fraction

import numpy as np
import pytest

import gramfit as gf
from exact import ExactFit

ROWS = 6000


def plain(rng, rows=ROWS, columns=4):
    X = rng.normal(size=(rows, columns))
    return X, X @ rng.normal(size=columns) + rng.normal(size=rows)


def offsets(rng):
    X, y = plain(rng)
    return X + np.array([1.7e9, -3e12, 1e5, 0]), y + 1e10


def mixed_scales(rng):
    X, y = plain(rng)
    return X * [1e-90, 1e-9, 1e12, 1e90], y * 1e-40


def conditioned(condition):
    def make(rng):
        rotation = np.linalg.qr(rng.normal(size=(4, 4)))[0]
        X = rng.normal(size=(ROWS, 4)) * np.geomspace(1, 1 / condition, 4) @ rotation
        return X + 3, X @ rng.normal(size=4) + rng.normal(size=ROWS)

    return make


def noisy_by(noise):
    def make(rng):
        X = rng.normal(size=(ROWS, 4))
        return X, X @ [1, -2, 3, 0.5] + 7 + noise * rng.normal(size=ROWS)

    return make


def sorted_rows(rng):
    X, _ = plain(rng)
    X[:, 0] = np.sort(rng.exponential(size=ROWS) ** 3) + 1e6
    X[:, 1] = np.arange(ROWS) // 2500
    return X, X.sum(axis=1) + rng.normal(size=ROWS)


def outlier_first(rng):
    X, y = plain(rng)
    X[0], y[0] = [1e8, 1e8, 1, -1e7], 3e8
    return X, y


def ill_conditioned_late(rng):
    X, y = plain(rng)
    X[-700:, :2] += 1e8 * rng.normal(size=(700, 1))
    return X, y


CASES = {
    "plain": plain,
    "offsets": offsets,
    "mixed scales": mixed_scales,
    **{f"condition {value:g}": conditioned(value) for value in (1e2, 3e2, 1e3, 1e6, 8e8)},
    **{f"noise {value:g}": noisy_by(value) for value in (3e-2, 1e-2, 1e-5, 1e-8)},
    "sorted rows": sorted_rows,
    "outlier first": outlier_first,
    "ill-conditioned late": ill_conditioned_late,
}


def assert_ten_digits(model, exact):
    assert not model.aliased
    assert exact.slope_error(model.coef) < 1e-10
    np.testing.assert_allclose(model.se, exact.se, rtol=1e-10)
    np.testing.assert_allclose(model.sse, exact.sse, rtol=1e-10)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_ten_digits_whole_and_in_pieces(case, weighted):
    rng = np.random.default_rng(1)
    X, y = CASES[case](rng)
    weights = rng.lognormal(size=ROWS) * (rng.random(ROWS) > 0.1) if weighted else None
    exact = ExactFit(X, y, weights)
    assert_ten_digits(gf.fit(X, y, weights=weights), exact)
    pieces = gf.Accumulator()
    for rows in np.split(np.arange(ROWS), [1, 40, 1500, 3300, 5300]):
        pieces.update(X[rows], y[rows], weights=None if weights is None else weights[rows])
    assert_ten_digits(pieces.fit(), exact)


@pytest.mark.parametrize("rows", [50, ROWS])
def test_ten_digits_after_a_wild_row_of_almost_no_weight(rows):
    X, y = plain(np.random.default_rng(2), rows)
    weights = np.ones(rows)
    X[0], weights[0] = 1e60, 1e-200
    assert_ten_digits(gf.fit(X, y, weights=weights), ExactFit(X, y, weights))


def test_ten_digits_through_the_origin():
    X, y = plain(np.random.default_rng(2))
    assert_ten_digits(gf.fit(X + 1e7, y, intercept=False), ExactFit(X + 1e7, y, intercept=False))


def test_ten_digits_over_several_parts():
    X, y = plain(np.random.default_rng(3), rows=520_000, columns=2)
    X[:, 0] += 1e9
    X[-1000:] += 1e7 * np.random.default_rng(4).normal(size=(1000, 1))
    assert_ten_digits(gf.fit(X, y), ExactFit(X, y))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("early_rows", [5, 60, 300, 595])
def test_ten_digits_in_small_groups_over_several_parts(early_rows, weighted):
    """Each case is a group, with some rows before a crowd of other groups and the rest after."""
    rng = np.random.default_rng(5)
    crowd, size = 300_000, 600
    kept = np.r_[: size // 2, ROWS - size // 2 : ROWS]
    cases = [np.column_stack(make(rng))[kept] for make in CASES.values()]
    early, late = (
        [case[rows] for case in cases] for rows in np.split(np.arange(size), [early_rows])
    )
    table = np.vstack([*early, np.column_stack(plain(rng, crowd)), *late])
    numbers = np.arange(len(cases))
    by = np.r_[
        numbers.repeat(early_rows),
        rng.integers(100, 5000, crowd),
        numbers.repeat(size - early_rows),
    ]
    weights = rng.lognormal(size=len(by)) if weighted else None
    groups = gf.fit(table[:, :-1], table[:, -1], by=by, weights=weights)
    for group in [*numbers, 100, 4999]:
        own = by == group
        exact = ExactFit(table[own, :-1], table[own, -1], weights[own] if weighted else None)
        assert_ten_digits(groups[group], exact)


@pytest.mark.parametrize("columns", [63, 129, 450])
@pytest.mark.parametrize("correlation", [0, 0.999, 1 - 1e-12])
def test_ten_digits_when_wide(correlation, columns):
    """Whole numbers and a Hadamard matrix give a closed form, through either factorization."""
    rows = 4096
    signs = np.bitwise_count(np.arange(rows)[:, None] & np.arange(1, columns + 2)) % 2
    H = 1.0 - 2 * signs
    shared = round((correlation / (1 - correlation)) ** 0.5)
    X = H[:, :columns] + shared * H[:, :1]
    slopes = np.arange(columns) - 31.0
    model = gf.fit(X + 1e6, X @ slopes + 1000 * H[:, -1])
    variances = np.ones(columns)
    variances[0] = (1 + (columns - 1) * shared**2) / (1 + shared) ** 2
    mse = 1e6 * rows / (rows - columns - 1)
    assert np.linalg.norm(model.coef[1:] - slopes) < 1e-10 * np.linalg.norm(slopes)
    np.testing.assert_allclose(model.se[1:], np.sqrt(mse * variances / rows), rtol=1e-10)
    np.testing.assert_allclose(model.sse, 1e6 * rows, rtol=1e-10)


def test_ten_digits_with_a_factor_that_nearly_explains_a_number():
    rng = np.random.default_rng(5)
    g = np.sort(rng.integers(4, size=ROWS))
    x = 1e8 * g + rng.normal(size=ROWS)
    y = x + g**2 + rng.normal(size=ROWS)
    dummies = g[:, None] == np.arange(1, 4)
    model = gf.lm("y ~ C(g) + x", {"g": g, "x": x, "y": y})
    assert_ten_digits(model, ExactFit(np.column_stack([dummies, x]), y))


@pytest.mark.parametrize("gap", [1e-7, 1e-8, 4e-9])
@pytest.mark.parametrize(
    "terms",
    [
        "a + near_a + b + near_b + c",
        "C(g) + a + near_a + b + near_b + c",
        "C(g) * (a + near_a) + b + near_b + c",
        "C(g) * (a + near_a + b + near_b) + c",
        "a + near_a + b + near_b + c | g + h",
        "a + near_a + b + near_b | c ~ z",
        "a + near_a + b | near_b + c ~ I(near_b) + z + h",
        "c | a + near_a + b + near_b ~ I(a) + I(near_a) + I(b) + I(near_b) + z",
    ],
)
def test_ten_digits_with_two_near_dependences(terms, gap):
    """The later columns share what tells the earlier ones apart. Noise would hide a loss."""
    rng = np.random.default_rng(8)
    a, b, c, first, second = rng.normal(size=(5, ROWS))
    values = {"a": a, "near_a": a + gap * first, "b": b + first}
    values |= {"near_b": b + first + gap * second, "c": c + first + second}
    # On this grid their sum is not rounded, so each slope is exactly 1.
    values = {name: np.round(column * 2**40) / 2**40 for name, column in values.items()}
    others = {"g": rng.integers(60, size=ROWS), "h": rng.integers(5, size=ROWS), "z": c}
    model = gf.lm(f"y ~ {terms}", values | others | {"y": sum(values.values())})
    exact = [float(name in values) for name in model.names]
    np.testing.assert_allclose(model.coef, exact, rtol=0, atol=1e-10)


def test_ten_digits_in_unrounded_powers():
    rng = np.random.default_rng(6)
    x = rng.uniform(100, 103, ROWS)
    y = np.sin(x) + 0.1 * rng.normal(size=ROWS)
    powers = np.array([[Fraction(value) ** k for k in range(1, 5)] for value in x])
    assert_ten_digits(gf.fit(x, y, basis=gf.basis.Polynomial(4)), ExactFit(powers, y))


@pytest.mark.parametrize("case", CASES)
def test_seven_digits_in_robust_errors_and_intervals(case):
    rng = np.random.default_rng(7)
    X, y = (values[np.r_[:75, -75:0]] for values in CASES[case](rng))
    weights = rng.lognormal(size=150)
    clusters = rng.integers(12, size=150)
    exact = ExactFit(X, y, weights)
    for power, kind in enumerate(["HC0", "HC2", "HC3"]):
        model = gf.fit(X, y, weights=weights, cov=kind)
        np.testing.assert_allclose(model.se, exact.sandwich_errors(power), rtol=1e-7)
    scale = np.sqrt(12 / 11 * 149 / 145)
    clustered = gf.fit(X, y, weights=weights, cluster=clusters)
    np.testing.assert_allclose(clustered.se, scale * exact.sandwich_errors(0, clusters), rtol=1e-7)
    model = gf.fit(X, y, weights=weights)
    fit, _, high = model.predict(X[:20], interval="prediction").T
    spread = np.sqrt((exact.mse * (1 + exact.variances(slice(20)))).astype(float))
    margin = model.test("x0 = 0").critical(0.95) * spread
    np.testing.assert_allclose(high - fit, margin, rtol=1e-7, atol=2 * np.spacing(abs(fit).max()))
    error = model.residuals(X, y) - exact.residuals.astype(float)
    assert np.abs(error).max() < 1e-7 * model.sigma
