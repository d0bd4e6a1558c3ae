"""`to_sql` equals `predict` in the databases that come as Python packages."""

import sqlite3
import unicodedata
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

import gramfit as gf
from gramfit.formula.expressions import _ELEMENTARY
from support import close, make_table

ENGINES = [("sqlite", "sqlite"), ("duckdb", "duckdb"), ("duckdb", "standard")]
TERMS = [
    "g*a + h:b + C(count)*c + flag + offset(log(b)) - 1",
    " + ".join(f"{name}({'b' if name == 'acosh' else 'b / 9'})" for name in _ELEMENTARY[::2]),
    " + ".join(f"{name}({'b' if name == 'acosh' else 'b / 9'})" for name in _ELEMENTARY[1::2]),
    "round(half) + round(half / 10, 1) + round(a * 9, -1) + trunc(c * 3) + sign(c) + cbrt(c)",
    "I(a %% 3) + I(half %% -2) + I(half %/% 2) + I(b^-0.5) + I(c^7) + log(b, 3)",
    "I(1 - -a - (b - c)) + I(a / (b / 2) / -3)",
    "pmin(a, 5) + pmax(c, -Inf) + ifelse(is.na(b), 0, b) + ifelse(c > 0, log(c), 0) + is.na(g)",
    "I(a > 5 & c <= 0 | !flag) + I(g %in% c('u', 'z')) + I(h != 'p'):a + I(firm %in% c(1, 2))",
    "I(a == b) + I(flag * a) + C(half) + C(floor(b)) + scale(a) + center(c)",
    "poly(a, 12) + poly(b, c, degree=2)",
    "bs(a, 7) + bs(c, degree=1, knots=c(0, 1)):g + ns(b, 4)",
    "gauss(a, 5) + gauss(b, c, 2) + sigmoid(c, 3)",
    "fourier(day, 2, 365.25) + wavelet(a, 2) + wavelet(c, 2, 'ricker')",
    "day + I(day > '2021-06-01') + C(year(day)) + C(month(day)) + C(weekday(day)) + day(day)",
    "C(hour(time)) + hour(time, tz='America/New_York') + C(as.numeric(count > 1))",
]


def make_rows(seed):
    rows, random = make_table(seed=seed), np.random.default_rng(seed)
    start = pd.Timestamp("2020-01-01")
    return rows.assign(
        flag=pd.array(rows.w > 1.5, "boolean"),
        half=random.integers(-6, 7, len(rows)) / 2,
        day=start + pd.to_timedelta(random.integers(0, 1000, len(rows)), "D"),
        time=start + pd.to_timedelta(random.integers(0, 20_000, len(rows)), "h"),
    )


ROWS = make_rows(0)
NEW = make_rows(1).assign(a=lambda rows: 1.5 * rows.a - 2, b=lambda rows: 1.1 * rows.b)
NEW.loc[:2, "g"], NEW.loc[3, "count"] = "unseen", 9
for place, name in enumerate(["a", "b", "c", "g", "h", "flag", "day", "time", "half"]):
    NEW[name] = NEW[name].mask(NEW.index % 40 == place + 4)


def run(engine, expression, rows):
    query = f"SELECT {expression} FROM t"
    if engine == "duckdb":
        with duckdb.connect(config={"threads": 1}) as database:
            database.register("t", rows)
            found = database.execute(query).fetchall()
    else:
        with closing(sqlite3.connect(":memory:")) as database:
            rows.to_sql("t", database)
            found = database.execute(query).fetchall()
    assert all(value is None or np.isfinite(value) for (value,) in found)
    return np.array(found, float)[:, 0]


def check(model, rows, engine, dialect):
    expected = model.predict(rows, unseen="nan")
    assert np.isfinite(expected).any()
    close(run(engine, model.to_sql(dialect), rows), expected, 9, 1e-14 * np.nanmax(abs(model.coef)))
    return expected


@pytest.mark.parametrize(("engine", "dialect"), ENGINES)
@pytest.mark.parametrize("terms", TERMS, ids=range(len(TERMS)))
def test_every_term(terms, engine, dialect):
    check(gf.lm(f"y ~ {terms}", ROWS, alpha=0.1), NEW, engine, dialect)


@pytest.mark.parametrize(("engine", "dialect"), ENGINES)
def test_undetermined_rows_are_null(engine, dialect):
    fitted = ROWS[(ROWS.g != "u") | (ROWS.h != "p")].assign(sum=lambda rows: rows.a + rows.b)
    rows = ROWS.assign(sum=ROWS.a + ROWS.b + (ROWS.firm == 3))
    expected = check(gf.lm("y ~ g*h + a + b + sum", fitted), rows, engine, dialect)
    undetermined = ((rows.g == "u") & (rows.h == "p")) | (rows.firm == 3)
    assert np.isnan(expected).tolist() == undetermined.tolist()


@pytest.mark.parametrize(("engine", "dialect"), ENGINES[:2])
def test_groups_refits_and_wide_models(engine, dialect):
    check(gf.lm("y ~ h + a", ROWS[(ROWS.g != "v") | (ROWS.h != "p")], by="g"), NEW, engine, dialect)
    smaller = gf.lm("y ~ g + log(b) + a", ROWS).refit("y ~ a")
    check(smaller, NEW[["a"]], engine, dialect)
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 1100))).add_prefix("x")
    check(gf.fit(wide, np.arange(5), alpha=1), wide, engine, dialect)


@pytest.mark.parametrize(("engine", "dialect"), ENGINES[:2])
def test_names_and_levels_stay_text(engine, dialect):
    levels = {"u": "x' THEN 1 END; DROP TABLE t; --", "v": 'back\\slash "{0}" %s\n', "w": "café"}
    rows = pd.DataFrame({'a"; --`': ROWS.a, "select": ROWS.g.map(levels), "id": 2**60 + ROWS.firm})
    model = gf.lm("y ~ . - id + C(id)", rows.assign(y=ROWS.y))
    rows["select"] = [unicodedata.normalize("NFD", level) for level in rows["select"]]
    assert np.isfinite(check(model, rows, engine, dialect)).all()


def test_a_missing_column_is_an_error_in_sqlite():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        run("sqlite", gf.lm("y ~ a", ROWS).to_sql("sqlite"), ROWS[["b"]])


def test_refusals():
    with pytest.raises(gf.DataError, match="function of your own"):
        gf.fit(ROWS.a, ROWS.y, basis=np.sin).to_sql()
    with pytest.raises(ValueError, match="dialect must be"):
        gf.lm("y ~ a", ROWS).to_sql("mysql")
