"""Cursors, functions, workbooks and JSON Lines give what the same rows give as text."""

import datetime
import gzip
import io
import json
import sqlite3
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramfit as gf
from gramfit.data import cursor
from gramfit.data.text import json_lines

FORMULA = "y ~ x + g + day + flag"
RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "x": np.r_[np.arange(50), RANDOM.normal(size=150).round(6)],
        "y": RANDOM.normal(size=200).round(6),
        "g": RANDOM.choice(["a", "b, c", "é"], 200),
        "day": [datetime.date(2024, 1, 1 + day) for day in RANDOM.integers(0, 30, 200)],
        "flag": RANDOM.random(200) < 0.5,
    }
).astype(object)
TABLE.loc[[3, 150], "y"] = None, "NA"
ROWS = TABLE.assign(day=TABLE.day.map(str))


def check(data, **options):
    found = gf.lm(FORMULA, data, **options)
    kept = TABLE.drop([3, 150])
    days = [(day - datetime.date(1970, 1, 1)).days for day in kept.day]
    X = np.c_[np.ones(198), kept.x, kept.g == "b, c", kept.g == "é", days, kept.flag].astype(float)
    assert (found.n, found.n_dropped) == (198, 2)
    assert_allclose(found.coef, np.linalg.lstsq(X, kept.y.astype(float))[0], rtol=1e-7)


@pytest.fixture
def database(monkeypatch):
    monkeypatch.setattr(cursor, "_VALUES_IN_BATCH", 100)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (x, y, g, day, flag)")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?)", ROWS.to_numpy().tolist())
        yield connection


def test_a_cursor_is_read_once_in_batches(database):
    check(database.execute("SELECT * FROM t"))
    with pytest.raises(gf.DataError, match="only once"):
        gf.lm(FORMULA, database.execute("SELECT * FROM t"), cov="HC1")
    with pytest.raises(gf.DataError, match="Execute a SELECT"):
        gf.lm(FORMULA, database.cursor())
    with pytest.raises(gf.DataError, match="no rows"):
        gf.lm("y ~ x", database.execute("SELECT * FROM t WHERE 0"))


def test_a_long_cursor_is_read_on_its_own_thread():
    count = "WITH RECURSIVE t(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM t LIMIT 300000)"
    with closing(sqlite3.connect(":memory:")) as connection:
        model = gf.lm(
            "y ~ x", connection.execute(f"{count} SELECT x, 2 * x + 1 y FROM t"), threads=4
        )
    assert (model.n, *model.coef) == pytest.approx((300_000, 1, 2))


def test_a_function_gives_its_rows_again(database):
    check(lambda: database.execute("SELECT * FROM t"), cov="HC1")
    spline = gf.lm("y ~ ns(x, 3)", lambda: (ROWS[at : at + 160] for at in (0, 160)), cov="HC3")
    assert_allclose(spline.se, gf.lm("y ~ ns(x, 3)", ROWS, cov="HC3").se)
    limits = iter([200, 150])
    with pytest.raises(gf.DataError, match="changed between"):
        gf.lm("y ~ x", lambda: database.execute(f"SELECT * FROM t LIMIT {next(limits)}"), cov="HC1")


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook(suffix, tmp_path):
    path = tmp_path / f"t.{suffix}"
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame({"About": ["a survey"]}).to_excel(writer, sheet_name="Notes", index=False)
        TABLE.to_excel(writer, sheet_name="Rows", index=False, startrow=2, startcol=1)
    for data, sheet in ((path, "Rows"), (path, 1), (io.BytesIO(path.read_bytes()), "rows")):
        check(data, sheet=sheet)
    check(path, sheet="Rows", decimal=",")
    with pytest.raises(gf.DataError, match=r"sheets 'Notes', 'Rows'\. Choose one with sheet="):
        gf.lm(FORMULA, path)
    with pytest.raises(gf.DataError, match=r"no sheet 'Row'\. Did you mean 'Rows'"):
        gf.lm(FORMULA, path, sheet="Row")


def test_a_sheet_with_a_title_years_and_a_bad_cell(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Sales by shop"],
        [],
        ["x", "y", 2020],
        *([x, y, 0] for x, y in enumerate([1, 3, 2, 5, 4], 1)),
    ):
        book.active.append(row)
    book.create_sheet("Empty")
    book.save(path := tmp_path / "b.xlsx")
    assert_allclose(gf.lm("y ~ x + offset(`2020`)", path).coef, [0.6, 0.8])
    book.active["B6"] = "two"
    book.save(path)
    with pytest.raises(gf.DataError, match=r"sheet 'Sheet', line 6.*two"):
        gf.lm("y ~ x", path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(gf.DataError, match="damaged"):
        gf.lm("y ~ x", path)


def lines():
    rows = [{k: v for k, v in row.items() if v is not None} for row in ROWS.to_dict("records")]
    rows[100]["other"] = {"nested": [1, 2]}
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


@pytest.mark.parametrize("stretch", [1, 1 << 20])
def test_json_lines(stretch, tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "_STRETCH_BYTES", stretch)
    monkeypatch.setattr("gramfit.data.text.content._CHUNK_BYTES", 2000)
    saved = b"\xef\xbb\xbf" + lines().replace(b"\n", b"\r\n").rstrip()
    for content in (lines(), gzip.compress(lines()), saved):
        (path := tmp_path / "t.jsonl").write_bytes(content)
        check(path, cov="HC1")
    check(io.BufferedReader(type("Pipe", (io.BytesIO,), {"seekable": lambda _: False})(lines())))
    with pytest.raises(gf.DataError, match="would be lost"):
        gf.lm("y ~ x", ROWS).save(path)


@pytest.mark.parametrize("mixed", [[1, [1]], [{"a": 1}, 2], [[1], {"a": [2]}], [1.5, True]])
def test_a_json_key_of_mixed_types_matters_only_if_it_is_used(mixed, monkeypatch):
    rows = list(map(json.loads, lines().splitlines()))
    for number, row in enumerate(rows):
        row.update(extra=mixed[number % 2], id=2**64 - 1 - number % 2, empty=None)
    content = "\n".join(map(json.dumps, rows)).encode()
    check(io.BytesIO(content))
    assert gf.lm("y ~ C(id)", io.BytesIO(content)).names[1] == f"C(id)[T.{2**64 - 1}]"
    with pytest.raises(gf.FormulaError, match="'extra' holds neither"):
        gf.lm("y ~ extra", io.BytesIO(content))
    monkeypatch.setattr(json_lines, "_STRETCH_BYTES", 1)
    monkeypatch.setattr("gramfit.data.text.content._CHUNK_BYTES", 2000)
    late = b'{"y": 1, "extra": 1}\n{"y": 2, "extra": 3}\n' * 100 + content
    with pytest.raises(gf.DataError, match="'extra'"):
        gf.lm("y ~ extra", io.BytesIO(late))


def test_json_is_parsed_again_once_for_all_quoted_numerals(monkeypatch):
    import polars

    read, asked = polars.read_ndjson, []
    monkeypatch.setattr(
        polars, "read_ndjson", lambda *a, **k: asked.append(k.get("schema")) or read(*a, **k)
    )
    rows = [{"y": n * n, "a": str(n % 2), "b": str(n % 3), "c": "7"} for n in range(9)]
    model = gf.lm("y ~ a + b", io.BytesIO("\n".join(map(json.dumps, rows)).encode()))
    assert list(model.names) == ["Intercept", "a[T.1]", "b[T.1]", "b[T.2]"]
    assert list(asked[-1]) == ["a", "b"]
    assert len(list(filter(None, asked))) <= asked.count(None)


def test_json_numbers_stay_numbers_if_some_are_in_quotes():
    rows = [(1, "1", '"01"'), (3, '"2"', '"01"'), (5, "3", '"02"'), (7, "4", '"02"')]
    content = "".join(f'{{"y": {y}, "x": {x}, "code": {code}}}\n' for y, x, code in rows).encode()
    model = gf.lm("y ~ x + code", io.BytesIO(content))
    assert list(model.names) == ["Intercept", "x", "code[T.02]"]
    assert_allclose(model.coef, [-1, 2, 0], atol=1e-12)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines()[:-20], "line 200, is not JSON Lines"),
        (b'[{"x": 1, "y": 2},\n{"x": 2, "y": 3}]', "line 1, is not JSON Lines"),
        (gzip.compress(lines())[:-20], "truncated"),
        (b'{"x": 1, "y": 2}\n{"x": Infinity, "y": 3}', "line 2, is not JSON Lines.*no Infinity"),
    ],
    ids=["cut", "array", "gzip", "infinity"],
)
def test_json_that_is_not_whole_lines(content, message):
    with pytest.raises(gf.DataError, match=message):
        gf.lm("y ~ x", io.BytesIO(content))


@pytest.mark.parametrize("decimal", [None, ","])
def test_durations_in_a_sheet_are_days(decimal, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    for hours in (3, 12, 24, 30, 100):
        book.active.append([datetime.timedelta(hours=hours), 1 + hours])
    book.save(path := tmp_path / "b.xlsx")
    assert_allclose(gf.lm("y ~ x", path, decimal=decimal).coef, [1, 24])


def test_nan_as_python_writes_it_is_missing_but_text_keeps_it():
    levels = ['": NaN, N', "\\", "NaN"]
    rows = [{"NaN": [np.nan], "g": g, "y": y} for y, g in enumerate(2 * levels)]
    rows += [{"g": "\\", "y": np.nan}, {"g": np.nan, "y": 9}]
    model = gf.lm("y ~ 0 + g", io.BytesIO("\n".join(map(json.dumps, rows)).encode()))
    found = dict(zip(model.names, model.coef, strict=True))
    assert found == pytest.approx({f"g[{g}]": y + 1.5 for y, g in enumerate(levels)})
    assert model.n_dropped == 2


def stored_as(kind, table, folder):
    if kind == "cursor":
        table.to_sql("t", connection := sqlite3.connect(":memory:"), index=False)
        return connection.execute("SELECT * FROM t")
    writers = {
        "csv": lambda path: table.to_csv(path, index=False),
        "xlsx": lambda path: table.to_excel(path, index=False),
        "jsonl": lambda path: table.to_json(path, orient="records", lines=True),
        "parquet": table.to_parquet,
        "npy": lambda path: np.save(path, table.to_numpy()),
    }
    if kind not in writers:
        return table.astype(kind)
    writers[kind](path := folder / f"t.{kind}")
    return path


@pytest.mark.parametrize("kind", ["csv", "xlsx", "jsonl", "cursor"])
@pytest.mark.parametrize("weights", [None, np.ones(6)])
def test_empty_text_is_missing(kind, weights, tmp_path):
    table = pd.DataFrame({"g": ["a", "", "b", "a", "", "b"], "y": [1, 50, 5, 3, 60, 7]})
    model = gf.lm("y ~ g", stored_as(kind, table, tmp_path), weights=weights)
    assert (model.names, model.n_dropped) == (["Intercept", "g[T.b]"], 2)
    assert_allclose(model.coef, [2, 4])


@pytest.mark.parametrize(
    "kind", ["csv", "xlsx", "jsonl", "cursor", "parquet", "npy", "float64", "float32", "Float64"]
)
@pytest.mark.parametrize("formula", ["x2 ~ x0 + x1", "x2 ~ x0 + C(x1)"])
def test_numbers_in_na_values_are_missing_in_every_table(kind, formula, tmp_path):
    rows = [(1, 0, 3), (-99.9, 0, 1), (2, 1, 8), (3, -9, 2), (4, 0, 9), (5, 1, -9), (6, 1, 16)]
    data = stored_as(kind, pd.DataFrame(rows, columns=["x0", "x1", "x2"]), tmp_path)
    model = gf.lm(formula, data, na_values=["-99.9", -9, "?", 1e300])
    assert (model.n, model.n_dropped) == (4, 3)
    assert_allclose(model.coef, [1, 2, 3])
