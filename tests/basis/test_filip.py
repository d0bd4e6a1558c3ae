import numpy as np
import pytest
from numpy.testing import assert_allclose

import gramfit as gf

POWERS = " + ".join(f"I(x^{k})" for k in range(1, 11))
FITS = {
    "Polynomial": lambda x, y: gf.fit(x, y, basis=gf.basis.Polynomial(10)),
    "poly": lambda x, y: gf.lm("y ~ poly(x, 10, raw=True)", {"x": x, "y": y}),
    "I": lambda x, y: gf.lm(f"y ~ {POWERS}", {"x": x, "y": y}),
}


# Twelve digits on the problem itself, and the ten that are promised at any size.
@pytest.mark.parametrize(("copies", "tolerance"), [(1, 1e-12), (1000, 1e-10)])
@pytest.mark.parametrize("door", FITS)
def test_certified_values(door, copies, tolerance, shared_data):
    lines = (shared_data / "nist" / "Filip.dat").read_text().splitlines()
    rows = [line.split() for line in lines[:60]]
    coef, se = np.array([row[1:] for row in rows if len(row) == 3 and row[0][0] == "B"], float).T
    y, x = np.tile(np.loadtxt(lines[60:]).T, copies)
    model = FITS[door](x, y)
    assert_allclose(model.coef, coef, rtol=tolerance)
    assert_allclose(model.se, se * np.sqrt((82 - 11) / (82 * copies - 11)), rtol=tolerance)
