"""A row of totals is refused, whatever it is called and however the table arrives."""

import gzip
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import gramfit as gf
from gramfit import DataError

HEADER, ROWS = "g,x,y\n", "a,1,1\nb,2,3\nc,3,2\nd,4,5\ne,5,4\n"
REFUSAL = "this row holds the totals"


def fit(text, formula="y ~ x", **options):
    return gf.lm(formula, io.StringIO(text), **options)


def with_totals(frame):
    sums = frame.sum(numeric_only=True).to_frame().T.assign(g="Summe")
    return pd.concat([frame, sums], ignore_index=True)


@pytest.fixture(scope="module")
def sales():
    rng = np.random.default_rng(0)
    x, y = rng.lognormal(3, 1, 3000).round(2), rng.normal(0, 50, 3000).round(2)
    return pd.DataFrame({"g": rng.choice(list("abc"), 3000), "x": x, "y": y})


@pytest.mark.parametrize(
    "total", ["All,15,15", "Gesamt,15,15", "合計,15,15", ",15,15", "All,5,15", "All,15,3"]
)
@pytest.mark.parametrize("below", ["", "\n\n,,\n", "Mittel,3,3\nn,5,5\n", "Source: survey,,\n"])
def test_totals_are_known_by_their_values(total, below):
    text = f"{HEADER}{ROWS}{total}\n{below}"
    with pytest.raises(DataError, match=f"line 7: {REFUSAL}"):
        fit(text)
    with pytest.raises(DataError, match=f"row 5: {REFUSAL}"):
        gf.lm("y ~ x", pd.read_csv(io.StringIO(text)))


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ("World,15,15\n" + ROWS, 2),
        (ROWS + "f,6,\nAll,21,15\n", 8),
        ("a,10.3,201\nb,22.1,187\nc,17.8,340\nd,9.4,95\nAll,59.7,824\n", 6),
        ("a,10.3,20113\nb,22.1,18742\nc,17.8,34071\nd,9.4,9518\nAll,60,82400\n", 6),
        ("a,1234,0.31\nb,877,0.52\nc,2101,0.18\nd,655,0.44\nAll,4867,0.29\n", 6),
        ("a,9120,7310\nb,87,45\nc,211,302\nd,65,18\nAll,9483,7675\n", 6),
        ("a,113,20\nb,221,18\nc,178,34\nd,96,12\nMean,152,21\nSum,608,84\n", 7),
        ("a,113,20\nb,221,18\nab,334,38\nc,178,34\nd,96,12\ncd,274,46\nAll,608,84\n", 8),
        ("a,1,2\nb,2,1\nTotal,3,3\n", 4),
    ],
    ids=[
        *("first", "blank cell", "rounded cells", "rounded total", "a rate", "one large row"),
        *("below means", "subtotals", "two rows and a label"),
    ],
)
def test_totals_as_tables_print_them(rows, line):
    with pytest.raises(DataError, match=f"line {line}: {REFUSAL}"):
        fit(HEADER + rows)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([1, 2, 3], [2, 4, 6]),
        ([1, 2, 3, 6], [2, 4, 6, 12]),
        ([1, 2, 3, 4, 10], [2, 4, 6, 8, 20]),
        ([1, 2, 3, 4, 5, 15], [1, 3, 2, 5, 4, 7]),
        ([0, 5, 10, 15, 30], [0, 0.101, 0.203, 0.298, 0.602]),
        ([0] * 6, [0] * 6),
        ([0, 0, 3.14159, 0, 3.14159], [0, 0, 2.71828, 0, 2.71828]),
        (range(30), 2.0 ** np.arange(30)),
        (2.0 ** np.arange(30), 3 * 2.0 ** np.arange(30) + 1),
        (range(30), 0.5 ** np.arange(30)),
        (range(90), 1.5 ** np.arange(90)),
        (range(60), np.round(((1 + 5**0.5) / 2) ** np.arange(60) / 5**0.5)),
        (np.linspace(0, 1, 50), np.cos(np.linspace(0, 2 * np.pi, 50))),
    ],
)
def test_rows_that_add_up_by_construction_or_chance_are_data(x, y):
    assert gf.lm("y ~ x", {"x": np.array(x), "y": np.array(y)}).n == len(x)


def test_a_row_named_total_is_data():
    assert fit(f"{HEADER}{ROWS}Total,6,7\n").n == 6
    assert fit(f"{HEADER}{ROWS}Total,40,31\n").n == 6


def test_random_tables_are_data():
    rng = np.random.default_rng(0)
    for _ in range(300):
        shape = rng.integers(4, 40), rng.integers(2, 5)
        for table in rng.integers(-5, 10, shape), rng.lognormal(1, 1.5, shape).round():
            assert gf.fit(table[:, 1:], table[:, 0]).n == len(table)


def test_noisy_doubling_is_data():
    rng = np.random.default_rng(0)
    for _ in range(300):
        x, y = np.round(10 * 2.0 ** np.arange(10) * rng.lognormal(0, 0.05, (2, 10)))
        assert gf.fit(x, y).n == 10


def test_the_ways_through_work():
    text = f"{HEADER}{ROWS}All,15,15\n"
    assert_allclose(fit(text, where="g != 'All'").coef, [0.6, 0.8])
    assert_allclose(fit(f"{HEADER}{ROWS},15,15\n", where="x < 15").coef, [0.6, 0.8])
    assert_allclose(fit(f"{HEADER}All,15,15\n{ROWS}", where="g != 'All'").coef, [0.6, 0.8])
    assert fit(HEADER + ROWS.replace("b,", "All,15,15\nb,")).n == 6


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x", {"where": "g != 'a'"}),
        ("y ~ x", {"weights": "x"}),
        ("y ~ x", {"by": "g"}),
        ("y ~ x", {"cov": "HC3"}),
        ("y ~ log(x) + g", {}),
        ("y ~ g", {}),
    ],
)
def test_totals_are_found_under_any_model(sales, formula, options):
    table = with_totals(sales)
    for data in table, io.StringIO(table.to_csv(index=False)):
        with pytest.raises(DataError, match=REFUSAL):
            gf.lm(formula, data, **options)


def test_totals_are_found_in_any_source(sales, tmp_path):
    table = with_totals(sales)
    text = table.to_csv(index=False, float_format="%.2f").encode()
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(text))
    table.to_parquet(tmp_path / "t.parquet", row_group_size=1000)
    table.to_feather(tmp_path / "t.feather", chunksize=1000)
    for data in (
        *tmp_path.iterdir(),
        gzip.open(io.BytesIO(gzip.compress(text))),  # noqa: SIM115
        pd.read_csv(io.BytesIO(text), chunksize=1000),
        pl.from_pandas(table),
        pl.from_pandas(table).lazy(),
        pa.concat_tables(pa.table(part) for part in (table[:1700], table[1700:])),
        table.astype({"x": "float32", "y": "float32"}),
        sales.pivot_table(["x", "y"], sales.index % 7, aggfunc="sum", margins=True),
    ):
        with pytest.raises(DataError, match=REFUSAL):
            gf.lm("y ~ x", data)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("faulty", range(3))
def test_each_of_several_files_has_its_own_totals(sales, tmp_path, suffix, faulty):
    for number in range(3):
        table = sales[number::3]
        table = with_totals(table) if number == faulty else table
        getattr(table, f"to_{suffix}")(tmp_path / f"{number}.{suffix}", index=False)
    with pytest.raises(DataError, match=rf"{faulty}\.{suffix}, (line 1002|row 1000): {REFUSAL}"):
        gf.lm("y ~ x", tmp_path)


@pytest.mark.parametrize("row", [0, 699_999])
def test_totals_of_many_parts(tmp_path, row):
    table = np.random.default_rng(0).normal(size=(700_000, 3))
    table[row] = table.sum(axis=0) - table[row]
    np.save(tmp_path / "t.npy", table)
    with pytest.raises(DataError, match=f"row {row}: {REFUSAL}"):
        gf.fit(table[:, 1:], table[:, 0])
    with pytest.raises(DataError, match=f"row {row}: {REFUSAL}"):
        gf.lm("x0 ~ x1 + x2", tmp_path / "t.npy")
    table[row] *= 1.001
    assert gf.fit(table[:, 1:], table[:, 0]).n == len(table)


@pytest.mark.parametrize("rows", [20, 5000])
def test_totals_of_a_wide_table(rows):
    table = np.random.default_rng(0).normal(size=(rows, 100))
    assert gf.fit(table[:, 1:], table[:, 0]).n == rows
    table[-1] = table[:-1].sum(axis=0)
    with pytest.raises(DataError, match=f"row {rows - 1}: {REFUSAL}"):
        gf.fit(table[:, 1:], table[:, 0])
