import pytest

from gramfit.formula.constants import constant
from gramfit.formula.parser import parse_expression


@pytest.mark.parametrize(
    ("text", "in_r"),
    [
        ("seq(0, 0.3, 0.1)", [0, 0.1, 0.2, 0.3]),
        ("seq(0, -0.3, -0.1)", [0, -0.1, -0.2, -0.3]),
        ("seq(0, 2.99999999999, 1)", [0, 1, 2, 2.99999999999]),
        ("seq(0, 2.999999999, 1)", [0, 1, 2]),
    ],
)
def test_a_range_ends_as_in_r(text, in_r):
    assert constant(parse_expression(text)) == in_r
