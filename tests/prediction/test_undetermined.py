"""Models with as many coefficients as rows, whose other columns are exactly dependent."""

import numpy as np
import pytest
from scipy import sparse

import gramfit as gf
from support import close


@pytest.mark.parametrize("far", [1e5, 1e7])
@pytest.mark.parametrize("frequencies", [None, "n"])
def test_a_far_row_hides_no_break_in_a_dependence(far, frequencies):
    rows = {
        "time": 1.7e9 + np.array([94, 95, 139, 142]),
        "z": np.array([0.49, -0.69, -1.79, -0.25]),
        "u": np.array([0.2, far, -0.2, 0.06]),
        "y": np.array([-1.7, -3.5, -0.5, -2.4]),
        "n": np.array([1, 2, 1, 3]),
    }
    options = {"weights": frequencies, "weight_kind": "frequency"} if frequencies else {}
    model = gf.lm("y ~ time + z + u + time:u", rows, **options)
    assert model.aliased == ["time:u"]
    close(model.predict(rows), rows["y"])
    assert np.isnan(model.predict(rows | {"u": rows["u"] + 0.01}, unseen="nan")[[0, 2, 3]]).all()


@pytest.mark.parametrize(
    ("convert", "solver"),
    [(np.array, "cholesky"), (np.array, "qr"), (sparse.csr_array, "cholesky")],
)
@pytest.mark.parametrize("columns", [12, 45, 90])
def test_the_fitted_rows_and_their_mixtures_are_predicted(convert, solver, columns):
    random = np.random.default_rng(columns)
    X, y = random.integers(-9, 9, (min(columns, 45), columns)) / 8, random.normal(size=45)
    X[0], X[1], y = 0, X[1] * 2**23, y[: len(X)]
    model = gf.fit(convert(X), y, solver=solver)
    close(model.predict(convert(X)), y, absolute=1e-9)
    close(model.predict(convert((X[2:] + X[:-2]) / 2)), (y[2:] + y[:-2]) / 2, absolute=1e-9)
