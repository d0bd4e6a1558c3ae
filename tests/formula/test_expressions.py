from fractions import Fraction

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramfit as gf
from gramfit.data import open_data
from gramfit.data.options import TextOptions
from gramfit.formula import PlanBuilder, PlanOptions, formula_plan
from text_files import evaluate

nan = np.nan
# For each count of digits, some numbers and what R 4.5's round() makes of them.
ROUNDED_BY_R = {
    1: ([0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 1.05, 1.15], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 1.0, 1.1]),
    2: ([0.005, 0.015, 0.125, 0.285, 1.005, 2.675], [0.0, 0.01, 0.12, 0.28, 1.0, 2.67]),
    -1: ([5, 15, 25, 35, 14.999], [0.0, 20.0, 20.0, 40.0, 10.0]),
    -3: ([500, 1500, 2500, 123456.789], [0.0, 2000.0, 2000.0, 123000.0]),
    15: ([1.2345678901234567, 0.1234567890123456], [1.2345678901234567, 0.123456789012346]),
}


def values(expression, **columns):
    """The expression in each row, with NaN where the row would be dropped."""
    data = open_data(columns, TextOptions())
    plan = formula_plan(PlanBuilder(data.columns(), PlanOptions()), f"{expression} ~ 1")
    parts = []
    evaluate(plan, data, ["dense"], lambda x, _: parts.append(x["dense"] + 0))
    return np.concatenate(parts)[:, 0]


# The same expressions in R, with x <- 2.
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-x^2", -4),
        ("x^-1", 0.5),
        ("x^3^2", 512),
        ("1 + x^2", 5),
        ("8 / x / 2", 2),
        ("8 - x - 2", 4),
        ("-7 %% (x + 1)", 2),
        ("7 %% -(x + 1)", -2),
        ("-7 %/% x", -4),
        ("x * 5 %% 3", 4),
        ("(x - 1) %/% 0.2", 4),
        ("!x == 1", 1),
        ("x > 1 | x > 5 & x < 0", 1),
        ("round(0.075 * x, 1)", 0.1),
        ("round(x + 0.5)", 2),
        ("round(625 * x, -2)", 1200),
        ("log(4 * x, base=2)", 3),
        ("floor(log(x + 7, 3))", 2),
        ("log(1000, 5 * x)", 3),
        ("-x %/% Inf", -1),
        ("x %/% Inf", 0),
        ("x %/% -Inf", -1),
        ("-x %% 0.5", 0),
        ("is.na((-x)^Inf)", 1),
        ("pmin(x, 1) + pmax(x, 5)", 6),
        ("ifelse(x > 1, 10, log(-x))", 10),
        ("x %in% 1:3", 1),
        ("x %in% seq(0.5, 200, 1)", 0),
        ("x %in% -100:100", 1),
        ("x * pi", 2 * np.pi),
        ("x / 10 + 0.1 == 0.3", 0),
    ],
)
def test_precedence_and_arithmetic_follow_r(expression, expected):
    assert values(expression, x=[2])[0] == expected


@pytest.mark.parametrize("digits", ROUNDED_BY_R)
def test_round_follows_r(digits):
    x, expected = np.array(ROUNDED_BY_R[digits])
    assert_array_equal(values(f"round(x, {digits})", x=[*x, *-x]), [*expected, *-expected])


@pytest.mark.parametrize(
    "name",
    [
        *("log", "log2", "log10", "log1p", "exp", "expm1", "sqrt", "cbrt", "abs", "sign", "square"),
        *("floor", "ceil", "trunc", "round", "sin", "cos", "tan", "arcsin", "arccos", "arctan"),
        *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh"),
    ],
)
def test_functions_match_numpy(name):
    x = np.random.default_rng(0).uniform(-3, 3, 1003)
    with np.errstate(invalid="ignore"):
        x = np.append(x[np.isfinite(getattr(np, name)(x))], nan)
    assert_allclose(values(f"np.{name}(x)", x=x), getattr(np, name)(x), rtol=1e-15)


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("exp", np.r_[np.linspace(-746, 709.78, 700), np.linspace(-1, 1, 301), -1e300]),
        ("log", np.r_[np.geomspace(5e-324, 1e308, 700), np.linspace(0.5, 2, 301), 1 + 1e-15]),
    ],
)
def test_exp_and_log_are_within_one_unit_in_the_last_place(name, x):
    with mpmath.workprec(100):
        for argument, result in zip(x.tolist(), values(f"{name}(x)", x=x).tolist(), strict=True):
            assert abs(getattr(mpmath, name)(argument) - result) <= np.spacing(abs(result))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a & b", [0, 0, 0, 0, 1, nan, 0, nan, nan]),
        ("a | b", [0, 1, nan, 1, 1, 1, nan, 1, nan]),
        ("not a", [1, 1, 1, 0, 0, 0, nan, nan, nan]),
        ("a < b", [0, 1, nan, 0, 0, nan, nan, nan, nan]),
        ("a >= b", [1, 0, nan, 1, 1, nan, nan, nan, nan]),
        ("a != b", [0, 1, nan, 1, 0, nan, nan, nan, nan]),
        ("pmax(a, b)", [0, 1, nan, 1, 1, nan, nan, nan, nan]),
        ("a^b", [1, 0, nan, 1, 1, nan, nan, nan, nan]),
        ("ifelse(a, b, 7)", [7, 7, 7, 0, 1, nan, nan, nan, nan]),
        ("is.na(a)", [0, 0, 0, 0, 0, 0, 1, 1, 1]),
        ("a %in% c(1, 5)", [0, 0, 0, 1, 1, 1, 0, 0, 0]),
    ],
)
def test_missing_values(expression, expected):
    a, b = np.repeat([0, 1, nan], 3), np.tile([0, 1, nan], 3)
    assert_array_equal(values(expression, a=a, b=b), expected)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("g == 'a'", [1, 0, 0, nan]),
        ("'a' != g", [0, 1, 1, nan]),
        ("g in ['a', 'c']", [1, 0, 1, 0]),
        ("g not in ('a', 'c')", [0, 1, 0, 1]),
        ("flag == 'T'", [1, 0, 0, 1]),
        ("flag == F", [0, 1, 1, 0]),
        ("is.na(g)", [0, 0, 0, 1]),
        ("1 < x <= 3", [0, 1, 1, 0]),
        ("2 > x", [1, 0, 0, 0]),
        ("key == 9007199254740993", [0, 1, 0, 0]),
        ("t >= '2024-01-31 09:30'", [0, 1, 1, 1]),
        ("t == as.Date('2024-02-01')", [0, 0, 1, 0]),
        ("t - as.Date('2024-01-31') > 1", [0, 0, 0, 1]),
    ],
)
def test_conditions(condition, expected):
    t = np.array(["2024-01-31T09:29", "2024-01-31T09:30", "2024-02-01", "2024-03-01"], "M8[ns]")
    columns = {"g": ["a", "b", "c", None], "x": [1, 2, 3, 4], "key": 2**53 + np.arange(4), "t": t}
    columns["flag"] = [True, False, False, True]
    assert_array_equal(values(condition, **columns), expected)


def test_where_keeps_rows_from_a_transform():
    data = {"x": [-1, 1, 4, 9, 16, 25], "y": [99, 1, 3, 2, 5, 4]}
    assert_allclose(gf.lm("y ~ sqrt(x)", data, where="x > 0").coef, [0.6, 0.8])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ sqrt(x)", r"row 2.*sqrt\(x\).*not defined"),
        ("y ~ log(x + 1)", r"row 2.*log\(x \+ 1\).*infinite"),
        ("log(x) ~ y", r"row 2.*log\(x\).*not defined"),
        ("y ~ I(1 / (x + 1))", r"row 2.*infinite"),
    ],
)
def test_a_transform_that_fails_is_an_error_and_not_a_dropped_row(formula, message):
    with pytest.raises(gf.DataError, match=message):
        gf.lm(formula, {"x": [1, 2, -1, 4], "y": [1, 3, 2, 5]})


def test_a_difference_of_products_keeps_its_digits():
    x = 1e8 + np.random.default_rng(0).uniform(size=20)
    exact = [float(Fraction(value) ** 2 - 10**16) for value in x]
    assert_allclose(values("x^2 - 1e16", x=x), exact, rtol=2e-16)
