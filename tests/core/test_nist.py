import numpy as np
import pytest

import gramfit as gf
from nist import DEGREES, correct_digits, read_problem


def digits(model, problem):
    names = ("coef", "se", "sigma", "r2")
    return {name: correct_digits(getattr(model, name), getattr(problem, name)) for name in names}


@pytest.mark.parametrize("name", [name for name in DEGREES if name != "Filip"])
def test_certified_values(shared_data, name):
    problem = read_problem(shared_data / "nist", name)
    found = digits(gf.fit(problem.X, problem.y, intercept=problem.intercept), problem)
    assert found["coef"] >= 13
    assert min(found.values()) >= 12


def test_filip_from_rounded_powers(shared_data):
    problem = read_problem(shared_data / "nist", "Filip")
    model = gf.fit(problem.X, problem.y)
    assert model.rank == 11
    assert min(digits(model, problem).values()) >= 7


POWERS = " + ".join(f"I(x^{k})" for k in range(1, 11))
UNROUNDED = {
    "Polynomial": lambda x, y: gf.fit(x, y, basis=gf.basis.Polynomial(10)),
    "poly": lambda x, y: gf.lm("y ~ poly(x, 10, raw=True)", {"x": x, "y": y}),
    "I": lambda x, y: gf.lm(f"y ~ {POWERS}", {"x": x, "y": y}),
}


@pytest.mark.parametrize("door", UNROUNDED)
def test_filip_from_unrounded_powers(shared_data, door):
    problem = read_problem(shared_data / "nist", "Filip")
    assert min(digits(UNROUNDED[door](problem.x, problem.y), problem).values()) >= 12


@pytest.mark.parametrize("door", UNROUNDED)
def test_filip_keeps_the_ten_digits_promised_at_any_size(shared_data, door):
    problem, copies = read_problem(shared_data / "nist", "Filip"), 1000
    model = UNROUNDED[door](np.tile(problem.x, copies), np.tile(problem.y, copies))
    shrinkage = np.sqrt((82 - 11) / (82 * copies - 11))
    assert correct_digits(model.coef, problem.coef) >= 10
    assert correct_digits(model.se, problem.se * shrinkage) >= 10


@pytest.mark.parametrize("name", DEGREES)
def test_qr_has_the_accuracy_of_householder(shared_data, name):
    problem = read_problem(shared_data / "nist", name)
    model = gf.fit(problem.X, problem.y, intercept=problem.intercept, solver="qr")
    assert not model.aliased
    assert correct_digits(model.coef, problem.coef) >= 5
