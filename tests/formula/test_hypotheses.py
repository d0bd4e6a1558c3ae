import pytest
from numpy.testing import assert_array_equal

import gramfit as gf
from gramfit.formula import parse_hypothesis

NAMES = ["Intercept", "x", "x2", "g[T.a - b, c]", "x:g[T.b]", "I(x^2 + 1)", "floor area"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x", [({"x": 1}, 0)]),
        ("x2 == 1", [({"x2": 1}, 1)]),
        ("X = -2e3", [({"x": 1}, -2000)]),
        ("(Intercept) = 1/4", [({"Intercept": 1}, 0.25)]),
        ("2*(x - 1) = x2/4 + 3", [({"x": 2, "x2": -0.25}, 5)]),
        ("x = x2 = 1", [({"x": 1, "x2": -1}, 0), ({"x2": 1}, 1)]),
        ("g[T.a - b, c] = 1, x = 0", [({"g[T.a - b, c]": 1}, 1), ({"x": 1}, 0)]),
        ("x + x:g[T.b]", [({"x": 1, "x:g[T.b]": 1}, 0)]),
        ("g[T.b]:x = 1", [({"x:g[T.b]": 1}, 1)]),
        ("I(x ** 2+1) = 0", [({"I(x^2 + 1)": 1}, 0)]),
        ("`floor area` + floor area", [({"floor area": 2}, 0)]),
    ],
)
def test_equations(text, expected):
    found = parse_hypothesis(text, NAMES)
    names = [NAMES[column] for column in found.columns]
    assert [
        {name: value for name, value in zip(names, row, strict=True) if value}
        for row in found.contrasts
    ] == [row for row, _ in expected]
    assert_array_equal(found.targets, [target for _, target in expected])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x > 0", "smooth"),
        ("x %% 2 = 0", "smooth"),
        ("I(x^3) = 0", "no coefficient 'I"),
        ("log(z) = 0", "no coefficient 'z'"),
        ("log(2) = 0", "says nothing"),
        ("x - x = 0", "says nothing"),
        ("x / 0 = 1", "finite"),
        ("x:g[T.c] = 0", r"no coefficient 'x:g\[T.c\]'. Did you mean 'x:g\[T.b\]'"),
        ("qqq = 0", "The coefficients are"),
        ("x =", "missing"),
        pytest.param("x," * 5000 + "x", "more equations", id="thousands"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(gf.FormulaError, match=message):
        parse_hypothesis(text, NAMES)
