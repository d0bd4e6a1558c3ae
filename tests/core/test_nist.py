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


@pytest.mark.parametrize("door", ["basis", "formula"])
def test_filip_from_a_polynomial_term(shared_data, door):
    problem = read_problem(shared_data / "nist", "Filip")
    if door == "basis":
        model = gf.fit(problem.x, problem.y, basis=gf.basis.Polynomial(10))
    else:
        model = gf.lm("y ~ poly(x, 10, raw=True)", {"x": problem.x, "y": problem.y})
    assert min(digits(model, problem).values()) >= 12


@pytest.mark.parametrize("name", DEGREES)
def test_qr_has_the_accuracy_of_householder(shared_data, name):
    problem = read_problem(shared_data / "nist", name)
    model = gf.fit(problem.X, problem.y, intercept=problem.intercept, solver="qr")
    assert not model.aliased
    assert correct_digits(model.coef, problem.coef) >= 5
