"""The shortcuts that many levels take, against each cell's own arithmetic."""

import numpy as np
import pandas as pd
import pytest

import gramfit as gf
from exact import ExactFit
from support import close


@pytest.fixture
def cells():
    random = np.random.default_rng(0)
    a, b = random.integers(20, size=4000), random.integers(15, size=4000)
    return pd.DataFrame({"a": a, "b": b, "x": random.normal(size=4000), "y": a + np.sin(a * b)})


def test_the_last_cell_of_an_interaction_is_aliased(cells):
    cells = cells[(cells.a != 3) | (cells.b != 4)].assign(y=cells.y + cells.x)
    model = gf.lm("y ~ C(a):C(b)", cells)
    means = cells.groupby(["b", "a"]).y.mean()
    assert model.aliased == ["C(a)[3]:C(b)[4]", "C(a)[19]:C(b)[14]"]
    close(model.coef[~np.isnan(model.coef)], [means.iloc[-1], *(means - means.iloc[-1])[:-1]], 10)
    close(model.sse, np.sum((cells.y - cells.groupby(["a", "b"]).y.transform("mean")) ** 2), 10)
    assert np.isfinite(model.predict(cells)).all()


@pytest.mark.parametrize(("gap", "is_aliased"), [(0, True), (1e-11, False), (1e-5, False)])
def test_only_an_exact_dependence_is_aliased_among_many_columns(gap, is_aliased):
    random = np.random.default_rng(1)
    X = random.integers(-99, 99, (400, 140)).astype(float)
    X[:, 130] = X[:, 5] - 3 * X[:, 129] + gap * random.normal(size=400) * 1000
    y = random.normal(size=400)
    model = gf.fit(X, y)
    assert model.aliased == ["x130"] * is_aliased
    if is_aliased:
        design = np.column_stack((np.ones(400), np.delete(X, 130, axis=1)))
        close(np.delete(model.coef, 131), np.linalg.lstsq(design, y)[0], absolute=1e-13)


@pytest.mark.parametrize("offset", [0, 3, 500, 1e6])
def test_intervals_with_a_slope_for_each_level(cells, offset):
    cells = cells.assign(g=cells.a * 5 + cells.b % 5, x=cells.x + offset)
    model = gf.lm("y ~ x * C(g)", cells)
    rows = cells[cells.g == 37]
    low, high = model.predict(rows, "confidence")[:, 1:].T
    margin = model.test("x = 0").critical() * model.sigma
    variances = ExactFit(rows.x, rows.y.to_numpy()).variances(slice(None)).astype(float)
    close((high - low) / 2, margin * np.sqrt(variances), 8)
