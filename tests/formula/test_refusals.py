import re

import numpy as np
import pytest

import gramfit as gf

WIDE = {name: np.arange(3.0) for name in ["y", *(f"x{i}" for i in range(300))]}


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + x^2", "I(x^2)"),
        ("y ~ x ** 2", "I(x^2)"),
        ("y ~ x * x", "I(x^2)"),
        ("y ~ 2 * x", "inside I()"),
        ("y ~ x / 1", "inside I()"),
        ("y = x", "~ in place of ="),
        ("x + z", "needs a response"),
        ("", "missing at the end"),
        ("y ~ x +", "missing at the end"),
        ("y ~ (x + z", "closing ) is missing"),
        ("y ~ floor area", "back-quotes"),
        ("y ~ 2nd", "`2nd`"),
        ("y ~ `x", "never closed"),
        ("y ~ x − z", "plain"),
        ("y ~ 'x'", "back-quotes"),
        ("y ~ xx", "Did you mean 'x'"),
        ("y ~ . - xx", "Did you mean 'x'"),
        ("y ~ sqr(x)", "Did you mean 'sqrt'"),
        ("y ~ qqq(x)", "The functions are"),
        ("y ~ log(a)", "holds text"),
        ("a ~ x", "holds text"),
        ("y ~ y + x", "cannot also be a predictor"),
        ("y ~ 0", "no terms and no intercept"),
        ("y ~ x + (1 | a)", "random effects"),
        ("y ~ I(x - mean(x))", "scale(x)"),
        ("y ~ x:offset(z)", "on its own"),
        ("y ~ log(poly(x, 2))", "whole term"),
        ("y ~ C(a, Sum)", "treatment coding"),
        ("y ~ bs(x, dof=4)", "df="),
        ("y ~ exp(x, 2)", "takes 1 argument"),
    ],
)
def test_a_mistake_gets_advice(formula, message, crossed):
    with pytest.raises(gf.FormulaError, match=re.escape(message)):
        gf.lm(formula, crossed)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("x = 1", "=="),
        ("x + 1", "needs a condition"),
        ("a == p", "quoted text"),
        ("a < 'q'", "quoted text"),
        ("x > 2024-01-31", "date in quotes"),
        ("x == c(1, 2)", "%in%"),
    ],
)
def test_a_mistake_in_a_condition_gets_advice(condition, message, crossed):
    with pytest.raises(gf.FormulaError, match=re.escape(message)):
        gf.lm("y ~ x", crossed, where=condition)


def test_the_place_is_marked(crossed):
    with pytest.raises(gf.FormulaError) as caught:
        gf.lm("y ~ x + log(zz) + w", crossed)
    assert str(caught.value).splitlines()[1:] == ["    y ~ x + log(zz) + w", " " * 16 + "^^"]


def test_control_characters_do_not_reach_the_terminal(crossed):
    with pytest.raises(gf.FormulaError) as caught:
        gf.lm("y ~ `\x1b[2J`", crossed)
    assert "\x1b" not in str(caught.value)


@pytest.mark.parametrize(
    "call", ["open({!r}, 'w')", "np.save({!r}, x)", "I(__import__('os').mkdir({!r}))"]
)
def test_only_listed_functions_run(call, crossed, tmp_path):
    with pytest.raises(gf.FormulaError):
        gf.lm("y ~ " + call.format(str(tmp_path / "made")), crossed)
    assert not list(tmp_path.iterdir())


PAST_A_LIMIT = {
    "length": "x0 + " * 50_000 + "x1",
    "parentheses": "(" * 5000 + "x0" + ")" * 5000,
    "signs": "-" * 5000 + "x0",
    "powers": "I(x0" + "^x0" * 5000 + ")",
    "calls": "abs(" * 101 + "x0" + ")" * 101,
    "crossing": "*".join(f"x{i}" for i in range(40)),
    "dot": ".^99",
    "monomials": "poly(x0, x1, x2, x3, x4, x5, degree=90)",
    "grid": "gauss(x0, x1, x2, 1000)",
    "products": "bs(x0, 200):bs(x1, 200)",
    "values": "I(x0" + "+x1" * 41_000 + ")",
    "range": "I(x0 %in% 1:1e12)",
    "ranges": "I(" + "|".join(f"x0 %in% {i}:9999" for i in range(1000)) + ")",
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_limits(case):
    with pytest.raises(gf.FormulaError, match=r"limit|within 10,000"):
        gf.lm("y ~ " + PAST_A_LIMIT[case], WIDE)


def test_long_and_deep_formulas_within_the_limits():
    data = {"x": [1, 2, 3, 4, 5], "y": [1, 3, 2, 5, 4]}
    long = gf.lm("y ~ I(" + " + ".join(["x"] * 4000) + ")", data)
    deep = gf.lm("y ~ " + "abs(" * 98 + "x" + ")" * 98, data)
    assert (long.coef[1], deep.coef[1]) == pytest.approx((0.8 / 4000, 0.8))
