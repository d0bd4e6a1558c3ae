"""A saved file can state any step, so the core checks each before it runs."""

from math import inf, nan

import pytest

import gramfit as gf
from gramfit.plan import Input, Plan, Step


@pytest.mark.parametrize(
    ("operation", "arguments", "width", "parameters"),
    [
        ("system", 1, 1, ()),
        ("add", 1, 1, ()),
        ("log", 1, 2, ()),
        ("ifelse", 2, 1, ()),
        ("constant", 0, 1, ()),
        ("constant", 0, 1, (nan,)),
        ("is_missing", 0, 1, ()),
        ("is_among", 1, 1, (2, 1)),
        ("round_to", 1, 1, (400,)),
        ("orthogonal_polynomial", 1, 2, (1, 0, 1)),
        ("orthogonal_polynomial", 1, 1, (1, 0, 0)),
        ("gauss", 0, 1, ()),
        ("gauss", 2, 2, (1, 1, 0, 0)),
        ("sigmoid", 1, 1, (-1, 0)),
        ("fourier", 1, 3, (0, 1)),
        ("fourier", 1, 2, (0, 5e-324)),
        ("haar", 1, 4, (0, 1)),
        ("ricker", 1, 1, (0, inf)),
        ("b_spline", 1, 3, ()),
        ("b_spline", 1, 9, (3, 0, 1)),
        ("b_spline", 1, 3, (1e18, 0, 1)),
        ("b_spline", 1, 5, (3, 0, 0.7, 0.2, 1)),
        ("natural_spline", 1, 1, (2, 0, 1)),
        ("natural_spline", 1, 2, (3, 0, 0, 1)),
    ],
)
def test_refused(operation, arguments, width, parameters):
    step = Step(operation, (0,) * arguments, "step", width, parameters)
    plan = Plan((Input("x"),), columns=(1,), column_names=("step",), steps=(step,))
    with pytest.raises(gf.DataError, match=f"operation .{operation}"):
        _ = plan.native
