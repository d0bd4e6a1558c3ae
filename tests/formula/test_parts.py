"""The parts of a formula that bars divide."""

import re

import pytest

import gramfit as gf
from gramfit.formula.parser import parse_formula


@pytest.mark.parametrize(
    ("formula", "spelling"),
    [
        ("y~x|f+s^t^u|d+e~z*w", "y ~ x | f + s^t^u | d + e ~ z * w"),
        ("y~1|d~z", "y ~ 1 | d ~ z"),
        ("y~x|0|d~z", "y ~ x | d ~ z"),
        ("y~x|s:t+floor(a/10)", "y ~ x | s^t + floor(a/10)"),
    ],
)
def test_each_part_is_found(formula, spelling):
    assert parse_formula(formula).spell() == spelling


def test_a_bar_is_a_logical_or_in_the_response_and_in_parentheses():
    parts = parse_formula("a | b ~ I(c | d) + ifelse(e | f, 1, 2)")
    assert parts.left.operators == ("|",)
    assert parts[2:] == ((), None, None)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ a or b", "I(a | b)"),
        ("y ~ a || b", "I(a | b)"),
        ("y ~ x > 0 | z > 0", "I(a | b)"),
        ("y ~ x | f - g", "factors to absorb"),
        ("y ~ x | .", "factors to absorb"),
        ("y ~ x | f[t]", "cannot have slopes"),
        ("y ~ x | f | g", "needs ~ and instruments"),
        ("y ~ x | d ~ z | f", "instruments come last"),
        ("y ~ d ~ z", "'~' is not expected"),
        ("y ~ x |", "missing at the end"),
    ],
)
def test_a_misplaced_part_gets_advice(formula, message):
    with pytest.raises(gf.FormulaError, match=re.escape(message)):
        parse_formula(formula)
