"""by= with several columns, against pandas' groups and NumPy's fits."""

import datetime
import json
import sqlite3

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import gramfit as gf
from gramfit.cli import main

BY = ["region", "arm"]


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    region = random.choice(np.array(["a", "a, 2", "b\\", "é", None], object), 900)
    x, noise = random.normal(size=(2, 900))
    arm = random.choice([2, 10, -1], 900)
    return pd.DataFrame({"region": region, "arm": arm, "x": x, "y": arm * x + noise})


def expected(table):
    return {key: np.polyfit(rows.x, rows.y, 1)[::-1] for key, rows in table.groupby(BY)}


def check(groups, table):
    wanted = expected(table)
    assert list(groups) == list(wanted)
    assert_allclose([model.coef for model in groups.values()], list(wanted.values()))


def test_every_interface(table, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    for data in (table, pl.from_pandas(table), tmp_path / "t.csv", tmp_path / "t.parquet"):
        check(gf.lm("y ~ .", data, by=BY), table)
    for by in (table[BY], [table.region, table.arm]):
        check(gf.fit(table[["x"]], table.y, by=by, missing="drop"), table)
    first = gf.Accumulator("y ~ x", by=BY).update(table[:300])
    first.save(tmp_path / "a.json")
    rest = gf.Accumulator("y ~ x", by=BY).update(table[600:])
    check(gf.load(tmp_path / "a.json").update(table[300:600]).merge(rest).fit(), table)
    saved = str(tmp_path / "m.json")
    main(
        ["fit", "y ~ x", str(tmp_path / "t.csv"), "--by", "region", "--by", "arm", "--save", saved]
    )
    check(gf.load(saved), table)


def test_rows_go_to_their_groups_model(table):
    groups, lines = gf.lm("y ~ x", table, by=BY), expected(table)
    keys = zip(table.region, table.arm, table.x, strict=True)
    wanted = [lines[a, b] @ [1, x] if (a, b) in lines else np.nan for a, b, x in keys]
    assert_allclose(groups.predict(table), wanted)
    assert_allclose(groups.predict(table.rename(columns={"arm": "b"}), by=["region", "b"]), wanted)
    assert_allclose(groups.predict(table[["x"]], by=table[BY]), wanted)
    with sqlite3.connect(":memory:") as database:
        table.to_sql("t", database)
        served = database.execute(f"SELECT {groups.to_sql('sqlite')} FROM t").fetchall()
    assert_allclose(np.ravel(served).astype(float), wanted)
    with pytest.raises(gf.DataError, match="no model for the group 'a, 3'"):
        groups.predict({"region": "a", "arm": 3, "x": 1})
    with pytest.raises(gf.DataError, match="by 2 columns"):
        groups.predict(table, by="arm")


def test_reports_and_second_passes(table):
    groups = gf.lm("y ~ x", table, by=BY, cov="HC3")
    alone = gf.lm("y ~ x", table, where="region == 'a, 2' & arm == 10", cov="HC3")
    assert_allclose(groups["a, 2", 10].se, alone.se)
    assert groups["a, 2", 10].diagnose(table).n == alone.n
    assert list(groups.coef_table()["group"][::2]) == list(groups)
    assert "by region, arm" in groups.summary()
    assert len(json.loads(json.dumps(groups.to_dict()))) == 12
    assert len(groups.coef_table().to_csv().splitlines()) == 25


def test_keys_keep_their_kinds():
    days = np.repeat(np.array(["2024-01-02", "2023-05-06"], "M8[D]"), 3)
    groups = gf.lm("y ~ 1", {"y": range(6), "t": days, "b": [True] * 6}, by=["t", "b"])
    assert list(groups) == [(datetime.date(2023, 5, 6), True), (datetime.date(2024, 1, 2), True)]
    assert groups["2024-01-02", True].coef == pytest.approx([1])
    assert "2024-01-02" not in groups


def test_stacked_tables_keep_the_groups_keys_whole():
    tables = {("a", 1): gf.Table({"n": [1, 2]}), ("b", 2): gf.Table({"n": [3]})}
    assert gf.Table.stacked("group", tables)["group"].tolist() == [("a", 1), ("a", 1), ("b", 2)]


def test_one_groups_effects_by_several_other_columns(table):
    rows = table.assign(is_low=table.x < 0, half=table.index % 2)
    model = gf.lm("y ~ x + I(x^2)", rows, by=BY)["a", 2]
    _, slope, curve = model.coef
    means = rows.groupby(["is_low", "half"]).x.mean()
    found = model.marginal_effects("x", rows, by=["is_low", "half"])
    assert_allclose(found["estimate"], slope + 2 * curve * means)
