"""With by=, each group's own rows place its bases."""

import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramfit as gf

TERMS = ["poly(x, 3)", "scale(x)", "I(center(x)^2)", "gauss(x, z, 2)", "sigmoid(x, 3)"]
TERMS += ["wavelet(x, 2)", "fourier(x, 2)", "bs(x, 6)", "ns(x, 4)", "ns(x, 2) * poly(z, 2)"]


@pytest.fixture(scope="module")
def table():
    """Interleaved groups, far apart and of unlike sizes, with ties and gaps."""
    random = np.random.default_rng(0)
    g = random.choice(3, 3000, p=[0.03, 0.2, 0.77])
    u = random.lognormal(size=3000).round(2)
    y = np.sin(u) + g + random.normal(0, 0.1, 3000)
    y[::17] = np.nan
    columns = {"x": u * 10.0**g + 1000 * g, "z": random.normal(size=3000), "y": y}
    return pd.DataFrame(
        columns | {"g": np.array(["a", "b", "c"])[g], "w": random.integers(0, 3, 3000)}
    )


@pytest.mark.parametrize("term", TERMS)
@pytest.mark.parametrize(
    "options", [{}, {"weights": "w", "weight_kind": "frequency", "cov": "HC1"}]
)
def test_each_group_is_fitted_as_if_alone(table, term, options, tmp_path):
    gf.lm(f"y ~ {term}", table, by="g", **options).save(tmp_path / "m.json")
    groups = gf.load(tmp_path / "m.json")
    predicted = groups.predict(table.rename(columns={"g": "h"}), by="h")
    for key, rows in table.groupby("g"):
        alone = gf.lm(f"y ~ {term}", rows, **options)
        assert_allclose(groups[key].coef, alone.coef, rtol=1e-7)
        assert_allclose(groups[key].se, alone.se, rtol=1e-7)
        assert_allclose(predicted[rows.index], alone.predict(rows), rtol=1e-8)
        own = pickle.loads(pickle.dumps(groups[key]))
        assert_allclose(own.predict(rows.drop(columns="g")), alone.predict(rows), rtol=1e-8)
        assert own.diagnose(table).are_fitted_rows


def test_knots_are_each_large_groups_quantiles():
    g = np.arange(600_000) % 3000
    x = np.random.default_rng(0).lognormal(size=len(g)) * (1 + g)
    g[::2] = 0
    groups = gf.lm("y ~ ns(x, 3)", {"x": x, "y": np.log(x), "g": g}, by="g")
    for key in (0, 1, 2999):
        own = x[g == key]
        basis = gf.basis.Spline(knots=np.quantile(own, [1 / 3, 2 / 3]), natural=True)
        assert_allclose(groups[key].coef, gf.fit(own, np.log(own), basis=basis).coef, rtol=1e-8)


@pytest.mark.parametrize(
    "term", ["poly(x, 3)", "scale(x)", "ns(x, 3)", "bs(x, knots=500)", "gauss(x, 3)"]
)
def test_a_group_that_cannot_place_a_basis_stops_no_other(table, term):
    odd = {
        "x": [7, 7, 7, 1, 1, 2, 2, 5, np.nan],
        "y": [1, 2, 3, 4, 6, 8, 10, 3, 1],
        "g": [*"dddeeeefh"],
    }
    both = pd.concat([table, pd.DataFrame(odd)], ignore_index=True)
    groups = gf.lm(f"y ~ {term}", both, by="g")
    assert_allclose(
        groups.predict(both, unseen="nan")[-9:], [2, 2, 2, 5, 5, 9, 9, 3, np.nan], rtol=1e-6
    )
    assert [groups[key].rank for key in "def"] == [1, 2, 1]


def test_a_new_group_has_no_placement(table):
    groups = gf.lm("y ~ ns(x, 3)", table, by="g")
    new = table.head(5).assign(g="new")
    assert np.isnan(groups.predict(new, unseen="nan")).all()
    with pytest.raises(gf.DataError, match="no model for the group 'new'"):
        groups.predict(new)
    with pytest.raises(gf.DataError, match="the group 'new' is new"):
        groups.accumulator().update(new)


def test_sql_and_marginal_effects_use_each_groups_placement(table):
    groups = gf.lm("y ~ poly(x, 2)", table, by="g")
    with sqlite3.connect(":memory:") as database:
        table.to_sql("t", database)
        served = database.execute(f"SELECT {groups.to_sql('sqlite')} FROM t").fetchall()
    assert_allclose(np.ravel(served), groups.predict(table))
    raw = gf.lm("y ~ x + I(x^2)", table, by="g")
    assert_allclose(
        *(each.marginal_effects("x", table)["estimate"] for each in (groups, raw)), rtol=1e-6
    )
