"""A design column of zeros, which the sums hold only as a difference of large numbers."""

import numpy as np
import pytest

import gramfit as gf
from exact import ExactFit
from support import close

TRIAL = {
    "arm": ["drug"] * 5 + ["placebo"] * 5,
    "dose": [1.1, 2, 3.6, 4.3, 4.4, 0, 0, 0, 0, 0],
    "y": [3, 4, 1, 9, 9, 7, 6, 6, 6, 7],
}


def test_a_placebo_arm_at_dose_zero():
    model = gf.lm("y ~ arm * dose", TRIAL)
    assert model.aliased == ["arm[T.placebo]:dose"]
    close([model.sse, model.coef[2], model.se[2]], [33.95640429, 1.527713088, 0.7515637244], 8)
    assert not any("exact" in note for note in model.notes)
    close(model.predict({"arm": "placebo", "dose": 0}), [6.4])
    with pytest.raises(gf.DataError, match="cannot determine"):
        model.predict({"arm": "placebo", "dose": 1})


@pytest.mark.parametrize("rows", [12, 300, 20_000])
@pytest.mark.parametrize("seed", range(8))
def test_later_terms_survive_it(rows, seed):
    random = np.random.default_rng(seed)
    is_placebo = np.arange(rows) % 3 == 1
    dose = np.where(is_placebo, 0, random.uniform(1, 10.0 ** (seed + 1), rows))
    age, y = random.normal(50, 10, rows), random.normal(size=rows)
    table = {"arm": np.where(is_placebo, "placebo", "drug"), "dose": dose, "age": age, "y": y}
    model = gf.lm("y ~ arm * dose + arm * age", table)
    exact = ExactFit(np.column_stack((is_placebo, dose, age, is_placebo * age)), y)
    assert model.aliased == ["arm[T.placebo]:dose"]
    close([*np.delete(model.se, 4), model.sse], [*exact.se, exact.sse])


def test_a_small_column_is_not_taken_for_zero():
    table = {**TRIAL, "dose": [*TRIAL["dose"][:5], 1e-9, 3e-9, 2e-9, 0, 5e-9]}
    is_placebo, dose = np.arange(10) >= 5, np.array(table["dose"])
    exact = ExactFit(np.column_stack((is_placebo, dose, is_placebo * dose)), table["y"])
    close(gf.lm("y ~ arm * dose", table).coef, exact.coef)


def test_standardising_does_not_magnify_its_rounding():
    model = gf.lm("y ~ arm * dose", TRIAL, alpha=1.0, standardize=True)
    smaller = gf.lm("y ~ arm + dose", TRIAL, alpha=1.0, standardize=True)
    close(model.coef[:3], smaller.coef)
    assert model.coef[3] == 0


def test_a_dependence_allows_for_a_new_rows_rounding_and_no_more():
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    X = np.column_stack((a, b, a + b))
    model = gf.fit(X, a * b)
    assert np.allclose(model.predict(X.astype(np.float32)), model.predict(X), atol=1e-6)
    assert np.isfinite(model.predict(1e6 * X)).all()
    assert np.isnan(model.predict(X + np.array([0, 0, 1e-9]), unseen="nan")).all()


def test_a_far_row_does_not_hide_that_a_new_row_is_undetermined():
    table = {
        "x": 1.7e9 + np.array([94, 95, 139, 142]),
        "z": [0.5, -0.7, -1.8, -0.25],
        "u": [0.2, 99_999, -0.2, 0.06],
        "y": [-1.7, -3.5, -0.5, -2.4],
    }
    model = gf.lm("y ~ x / z + u * x", table)
    close(model.predict(table), table["y"])
    assert np.isnan(model.predict({"x": 1.7e9 + 140, "z": 1.2, "u": 0.02}, unseen="nan"))


def test_a_rounded_total_with_far_rows_still_determines_the_small_rows():
    a, b = np.random.default_rng(0).lognormal(sigma=6, size=(2, 400))
    X = np.column_stack((a, b, a + b))
    model = gf.fit(X[:300], np.log(a[:300]))
    assert model.aliased == ["x2"]
    assert np.isfinite(model.predict(X)).all()
