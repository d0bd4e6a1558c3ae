"""cut(), against pandas, whose intervals are R's."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramfit as gf

AGE = np.arange(600) % 41 * 2.5  # with rows on every break
TABLE = pd.DataFrame({"age": AGE, "y": np.sin(AGE), "g": np.arange(600) % 2})


@pytest.mark.parametrize(
    ("term", "options", "levels"),
    [
        ("cut(age, c(-1, 20, 65, 100))", {"bins": [-1, 20, 65, 100]}, "(-1,20] (20,65] (65,100]"),
        (
            "cut(age, c(65, 0, 100), include.lowest=TRUE)",
            {"bins": [0, 65, 100], "include_lowest": True},
            "[0,65] (65,100]",
        ),
        (
            "cut(age, c(-Inf, 7.5, 10, Inf), right=FALSE)",
            {"bins": [-np.inf, 7.5, 10, np.inf], "right": False},
            "[-Inf,7.5) [7.5,10) [10,Inf)",
        ),
        ("cut(age, c(-1, 50, 100), c('young', 'old'))", {"bins": [-1, 50, 100]}, "young old"),
        ("cut(age, 3)", {"bins": 3}, "(-0.1,33.3] (33.3,66.7] (66.7,100]"),
    ],
)
def test_each_interval_gets_its_mean(term, options, levels, tmp_path):
    gf.lm(f"y ~ 0 + {term}", TABLE).save(tmp_path / "m.json")
    model = gf.load(tmp_path / "m.json")
    groups = TABLE.y.groupby(pd.cut(TABLE.age, **options), observed=True)
    assert [name.partition(")[")[2][:-1] for name in model.names] == levels.split()
    assert_allclose(model.coef, groups.mean())
    assert_allclose(model.predict(TABLE), groups.transform("mean"))
    assert_allclose(
        model.marginal_means(model.names[0].rsplit(")[", 1)[0] + ")", TABLE)["estimate"],
        groups.mean(),
    )
    with sqlite3.connect(":memory:") as database:
        TABLE.to_sql("t", database)
        served = database.execute(f"SELECT {model.to_sql('sqlite')} FROM t").fetchall()
    assert_allclose(np.ravel(served), groups.transform("mean"))


def test_the_last_bound_may_be_closed():
    term = "cut(age, c(0, 50, 100), right=FALSE, include.lowest=TRUE)"
    assert_allclose(gf.lm(f"y ~ 0 + {term}", TABLE).coef[1], TABLE.y[AGE >= 50].mean())


def test_a_baseline_an_empty_interval_and_a_gap():
    table = TABLE.assign(age=TABLE.age.mask(TABLE.index == 0))
    model = gf.lm("y ~ C(cut(age, c(-1, 20, 21, 100), c('a', 'b', 'c')), ref='c')", table)
    old, young = (table.y[rows].mean() for rows in (table.age > 21, table.age <= 20))
    assert (model.n, model.names[1][-5:]) == (599, "[T.a]")
    assert_allclose(model.coef, [old, young - old])


def test_dates():
    table = {"t": pd.date_range("2024-01-01", periods=4), "y": [1, 3, 10, 20]}
    term = 'cut(t, c("2024-01-01", "2024-01-03", "2025-01-01"), right=FALSE)'
    model = gf.lm(f"y ~ {term}", table)
    assert model.names[1].endswith("[T.[2024-01-03,2025-01-01)]")
    assert_allclose(model.coef, [2, 13])


@pytest.mark.parametrize(
    ("term", "options", "message"),
    [
        ("cut(age, c(0, 50, 100))", {}, "row 0.*not defined for 0"),
        ("cut(age, c(1, 1, 2))", {}, "two or more different"),
        ("cut(age, c(-1, 5, 100), 'a')", {}, "each of the 2 intervals"),
        ("cut(age)", {}, "a count of intervals"),
        ("cut(age, 3)", {"by": "g"}, "groups must share their levels"),
    ],
)
def test_refusals(term, options, message):
    with pytest.raises((gf.DataError, gf.FormulaError), match=message):
        gf.lm(f"y ~ {term}", TABLE, **options)
