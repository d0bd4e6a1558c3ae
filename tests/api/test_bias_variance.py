import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramfit as gf

ALPHAS = np.geomspace(0.01, 100, 9)
CENTRES, WIDTH, SIGMA = np.linspace(0, 1, 12), 0.1, 0.3
BASIS = gf.basis.Gaussian(centers=CENTRES, width=WIDTH)
X, TEST = np.linspace(0, 1, 25), np.linspace(0.01, 0.99, 200)


def sine(x):
    return np.sin(2 * np.pi * x)


def design(x):
    return np.column_stack((np.ones(len(x)), np.exp(-((np.c_[x] - CENTRES) ** 2) / 2 / WIDTH**2)))


def smoothers(x, at, penalize_intercept=False):
    """For each penalty, the matrix that takes the responses at `x` to the fits at `at`."""
    penalties = np.multiply.outer(ALPHAS, np.diag([penalize_intercept] + [1] * len(CENTRES)))
    return design(at) @ np.linalg.solve(design(x).T @ design(x) + penalties, design(x).T)


@pytest.mark.parametrize("test", [None, TEST])
@pytest.mark.parametrize("penalize_intercept", [False, True])
def test_the_exact_parts(test, penalize_intercept):
    at = X if test is None else test
    options = {"basis": BASIS, "alphas": ALPHAS, "penalize_intercept": penalize_intercept}
    result = gf.bias_variance(X, truth=sine, sigma=SIGMA, test=test, **options)
    smoother = smoothers(X, at, penalize_intercept)
    assert_allclose(result.bias2, ((smoother @ sine(X) - sine(at)) ** 2).mean(1))
    assert_allclose(result.variance, SIGMA**2 * (smoother**2).sum(2).mean(1))
    assert_allclose(result.loss, result.bias2 + result.variance + SIGMA**2)
    assert result.method == "exact"


def test_the_parts_add_up_to_the_measured_test_loss():
    result = gf.bias_variance(X, truth=sine, sigma=SIGMA, test=TEST, basis=BASIS, alphas=ALPHAS)
    assert (np.diff(result.bias2) > 0).all()
    assert (np.diff(result.variance) < 0).all()
    rng = np.random.default_rng(0)
    measured = []
    for _ in range(200):
        path = gf.ridge_path(X, rng.normal(sine(X), SIGMA), basis=BASIS, alphas=ALPHAS)
        measured.append(((path.coef @ design(TEST).T - rng.normal(sine(TEST), SIGMA)) ** 2).mean(1))
    standard_error = np.std(measured, axis=0) / np.sqrt(len(measured))
    assert (np.abs(result.loss - np.mean(measured, axis=0)) < 3 * standard_error).all()
    assert 0 < result.best == np.mean(measured, axis=0).argmin() < len(ALPHAS) - 1
    assert result.best_value == ALPHAS[result.best]


def test_simulation_approaches_the_exact_parts():
    options = {"truth": sine, "sigma": SIGMA, "basis": BASIS, "alphas": ALPHAS}
    exact, simulated = gf.bias_variance(X, **options), gf.bias_variance(X, repeats=600, **options)
    assert simulated.method == "simulated"
    assert_allclose(simulated.variance, exact.variance, rtol=0.15)
    chance = np.sqrt(exact.variance / 600)  # how far the mean of the fits strays
    assert (np.abs(np.sqrt(simulated.bias2) - np.sqrt(exact.bias2)) < 2 * chance).all()


def test_drawn_inputs_equal_a_simulation_on_the_rows():
    draws = []

    def draw(rng):
        draws.append(rng.uniform(size=25))
        return draws[-1]

    result = gf.bias_variance(
        draw, truth=sine, sigma=0, test=TEST, repeats=30, basis=BASIS, alphas=ALPHAS
    )
    fits = np.array([smoothers(x, TEST) @ sine(x) for x in draws[-30:]])
    assert_allclose(result.loss, ((fits - sine(TEST)) ** 2).mean((0, 2)))
    assert_allclose(result.variance, np.minimum(fits.var(0, ddof=1).mean(1), result.loss))


def test_sizes_through_arrays_formulas_and_files(tmp_path):
    table = pd.DataFrame({"x": X, "y": sine(X)})
    table.to_csv(tmp_path / "truth.csv", index=False)
    sizes, formula = range(1, 10), "y ~ poly(x, {size})"
    results = [
        gf.bias_variance(X, truth=sine, sigma=SIGMA, sizes=sizes, basis=gf.basis.Polynomial),
        gf.bias_variance(X, truth=sine(X), sigma=SIGMA, basis=[*map(gf.basis.Polynomial, sizes)]),
        gf.bias_variance(
            formula, table[["x"]], truth=lambda t: sine(t.x), sigma=SIGMA, sizes=sizes
        ),
        gf.bias_variance(formula, tmp_path / "truth.csv", truth=True, sigma=SIGMA, sizes=sizes),
    ]
    bias2 = [
        np.mean((np.polynomial.Polynomial.fit(X, sine(X), d)(X) - sine(X)) ** 2) for d in sizes
    ]
    for result in results:
        assert_allclose(result.variance, SIGMA**2 * np.arange(2, 11) / 25)
        assert_allclose(result.bias2, bias2, rtol=1e-9)
        assert result.best == 2
    assert results[0].best_value == 3


def test_a_true_function_of_a_frame():
    frame = pd.DataFrame({"x": X})
    result = gf.bias_variance(frame, truth=lambda rows: 2 * rows.x, sigma=1, alphas=[0])
    assert_allclose([result.bias2, result.variance], [[0], [2 / 25]], atol=1e-20)


def test_test_rows_may_meet_the_levels_in_another_order():
    train = {"g": list("aabbbbcc"), "y": [1, 1, 2, 2, 2, 2, 5, 5]}
    test = {"g": list("cb"), "y": [4, 2]}
    result = gf.bias_variance("y ~ g", train, truth=True, sigma=2, test=test, alphas=[0])
    assert_allclose([result.bias2, result.variance], [[0.5], [(4 / 2 + 4 / 4) / 2]])


def test_resampling_equals_refits_without_each_fold():
    y = np.random.default_rng(0).normal(sine(X), SIGMA)
    folds = np.arange(25) % 5
    fits = np.array([smoothers(X[folds != k], X) @ y[folds != k] for k in range(5)])
    result = gf.bias_variance(X, y, basis=BASIS, alphas=ALPHAS, folds=folds)
    assert_allclose(result.loss, ((fits[folds, :, np.arange(25)].T - y) ** 2).mean(1))
    assert_allclose(result.variance, 4 * fits.var(0).mean(1))
    assert_allclose(result.bias2_and_noise + result.variance, result.loss)
    assert np.isnan([result.bias2, result.noise]).all()
    assert "cannot tell bias² from noise" in repr(result)


def test_resampling_a_stream_recovers_the_exact_parts():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=20_000)
    y = rng.normal(sine(x), SIGMA)
    formula, alphas = "y ~ gauss(x, 12, bounds=[0, 1])", [1, 10, 3000]
    stream = ({"x": x[at : at + 5000], "y": y[at : at + 5000]} for at in range(0, len(x), 5000))
    result = gf.bias_variance(formula, stream, alphas=alphas, sigma=SIGMA, folds=100)
    exact = gf.bias_variance(formula, {"x": x}, truth=sine(x), alphas=alphas, sigma=SIGMA)
    assert_allclose(result.loss, exact.loss, rtol=0.03)
    assert_allclose(result.bias2, exact.bias2, atol=0.004)
    assert_allclose(result.variance[:2], exact.variance[:2], rtol=0.15)
    stored = gf.lm(formula, {"x": x, "y": y}, folds=100)
    assert_allclose(gf.bias_variance(stored, alphas=alphas).loss, result.loss)


def test_the_result_prints_and_serialises():
    result = gf.bias_variance(X, truth=sine, sigma=SIGMA, basis=BASIS)
    assert 0 < result.best < len(result.values) - 1
    assert sum(line.endswith("least") for line in repr(result).splitlines()) == 1
    assert result.table().columns == ["alpha", "df", "bias2", "variance", "noise", "loss"]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["best"] == result.best


TABLE = {"x": X, "y": sine(X), "z": np.where(X > 0.5, np.nan, X)}


@pytest.mark.parametrize("study", [gf.bias_variance, gf.ridge_path])
def test_dropped_rows_are_noted(study):
    assert "13 rows used, 12 dropped" in " ".join(study("y ~ z", TABLE).to_dict()["notes"])


def test_a_drawn_level_that_the_test_rows_lack_is_named():
    draws = iter([{"g": list("aabb")}, {"g": list("aacb")}])
    options = {"truth": lambda rows: np.ones(4), "sigma": 1, "test": {"g": list("abab")}}
    with pytest.raises(gf.DataError, match="level 'c' of 'g'"):
        gf.bias_variance("y ~ g", lambda rng: next(draws), **options)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((X,), {}, "X and truth="),
        ((X,), {"truth": sine}, "needs sigma="),
        ((X, X), {"truth": sine, "sigma": 1}, "takes the place of y"),
        ((X,), {"truth": sine, "sigma": -1}, "sigma must be"),
        ((X,), {"truth": X, "sigma": 1, "test": X}, "truth must be a function"),
        (("y ~ x", TABLE), {"truth": "z", "sigma": 1}, "with truth=True"),
        (("y ~ poly(x, {size})", TABLE), {}, "needs sizes="),
        ((X, X), {"repeats": 10}, "need truth="),
        ((X, X), {"sizes": [1, 2]}, "needs a place to go"),
        ((X, np.c_[X, X]), {}, "one response"),
        ((["y ~ x", "y ~ z"], TABLE), {}, "in their rows"),
        ((["y ~ x", "y ~ 1"], TABLE), {"alphas": [1]}, "not both"),
        ((["y ~ x", "y ~ 1"], iter([TABLE])), {}, "only once"),
        ((gf.Accumulator().update(X, X),), {}, "kept by fold"),
    ],
)
def test_refusals(arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gf.bias_variance(*arguments, **options)
