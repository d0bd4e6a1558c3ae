"""What must hold for any data. Hypothesis draws the shapes, and a seed gives the values."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gramfit as gf
from support import close, make_table, same_fit

seeds = st.integers(0, 2**32 - 1)
solvers = st.sampled_from(["cholesky", "qr"])
FORMULA = "y ~ a * g + h + log(b)"


@st.composite
def problems(draw):
    random = np.random.default_rng(draw(seeds))
    width = draw(st.integers(1, 20))
    rows = width + draw(st.sampled_from([5, 100, 6000]))
    # Multiples of 2⁻²⁰, so that a shift loses nothing.
    X = np.round(random.normal(size=(rows, width)) * 2**20) / 2**20
    y = X @ random.uniform(1, 2, width) + 5 + random.normal(size=rows)
    return X, np.round(y * 2**20) / 2**20, random


@given(problems(), solvers, st.booleans())
def test_chunking_merge_order_and_row_order(problem, solver, weighted):
    X, y, random = problem
    weights = random.uniform(0.1, 5, len(y)) if weighted else None
    chunks = np.split(random.permutation(len(y)), np.sort(random.integers(0, len(y), 6)))
    parts = [
        gf.Accumulator(solver=solver).update(X[c], y[c], weights=weights[c] if weighted else None)
        for c in chunks
    ]
    while len(parts) > 1:
        parts.append(
            parts.pop(random.integers(len(parts))) + parts.pop(random.integers(len(parts)))
        )
    same_fit(parts[0].fit(), gf.fit(X, y, weights=weights))


@settings(max_examples=15)
@given(seeds, solvers)
def test_levels_may_arrive_in_any_order(seed, solver):
    table = make_table(200, seed)
    ordered = table.sort_values(["g", "h"], ascending=bool(seed % 2))
    accumulator = gf.Accumulator(FORMULA, solver=solver)
    for start in range(0, 200, size := 10 + seed % 60):
        accumulator.update(ordered[start : start + size])
    same_fit(accumulator.fit(), gf.lm(FORMULA, table), 9)


@pytest.mark.parametrize("options", [{}, {"cov": "HC2"}, {"cluster": "firm"}, {"solver": "qr"}])
def test_threads_do_not_change_a_bit(options):
    table = make_table(150_000)
    one, *others = (gf.lm(FORMULA, table, threads=count, **options) for count in (1, 2, 5))
    for other in others:
        assert other.to_dict() == one.to_dict()
    assert one.score(table, threads=1) == one.score(table, threads=3)


@given(problems(), solvers, st.integers(-100, 100), st.integers(-100, 100))
def test_scaling(problem, solver, column_power, response_power):
    X, y, _ = problem
    units = np.ones(X.shape[1] + 1)
    units[1], unit = 10.0**column_power, -(10.0**response_power)
    plain, scaled = gf.fit(X, y), gf.fit(X * units[1:], y * unit, solver=solver)
    close([scaled.coef, scaled.se], [plain.coef * unit / units, plain.se * -unit / units])
    close([scaled.r2, scaled.f, scaled.sigma], [plain.r2, plain.f, plain.sigma * -unit])
    close(scaled.anova(type=2)["f"], plain.anova(type=2)["f"])


@given(problems(), solvers, st.integers(-(2**30), 2**30), st.integers(-(2**30), 2**30))
def test_shifting(problem, solver, column_shift, response_shift):
    X, y, _ = problem
    shifts = np.eye(X.shape[1])[0] * column_shift
    plain, shifted = gf.fit(X, y), gf.fit(X + shifts, y + response_shift, solver=solver)
    close([shifted.coef[1:], shifted.se[1:]], [plain.coef[1:], plain.se[1:]])
    close(shifted.coef[0], plain.coef[0] + response_shift - plain.coef[1] * column_shift)
    close([shifted.r2, shifted.sse], [plain.r2, plain.sse])


@pytest.mark.parametrize("weighted", [False, True])
def test_estimates_are_unbiased_and_intervals_cover(weighted):
    random = np.random.default_rng(7)
    trials, rows, truth, variance = 3000, 8, np.array([1.0, -2.0, 0.5]), 4.0
    X, new = random.normal(size=(rows, 2)), np.array([[1.5, -1.0]])
    weights = random.uniform(0.2, 5, rows) if weighted else np.ones(rows)
    mean, new_mean = truth[0] + X @ truth[1:], truth[0] + new[0] @ truth[1:]
    estimates, covered = [], []
    for _ in range(trials):
        y = mean + random.normal(size=rows) * np.sqrt(variance / weights)
        model = gf.fit(X, y, weights=weights if weighted else None)
        bands = [model.predict(new, kind)[0, 1:] for kind in ("confidence", "prediction")]
        low, high = np.vstack((model.conf_int(), *bands)).T
        targets = [*truth, new_mean, random.normal(new_mean, np.sqrt(variance))]
        estimates.append([*model.coef, model.sigma**2])
        covered.append((low < targets) & (targets < high))
    errors = np.mean(estimates, axis=0) - [*truth, variance]
    assert (abs(errors) < 4 * np.std(estimates, axis=0) / np.sqrt(trials)).all()
    close(np.mean(covered, axis=0), 0.95, absolute=4 * np.sqrt(0.95 * 0.05 / trials))
