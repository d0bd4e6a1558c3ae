"""Predictions never replace a file that they were made from."""

from pathlib import Path

import dask.dataframe as dd
import duckdb
import pandas as pd
import polars as pl
import pyarrow.dataset as ds
import pytest

import gramfit as gf

ROWS = {"x": [1, 2, 3, 4, 5], "y": [1, 3, 2, 5, 4]}
WAYS_IN = {
    "generator": lambda path, file: (each for each in [ROWS, path]),
    "glob": lambda path, file: path.parent.glob("in.*"),
    "open file": lambda path, file: file,
    "list": lambda path, file: [ROWS, file],
    "chunks": lambda path, file: pd.read_csv(file, chunksize=2),
    "lazy frame": lambda path, file: pl.scan_csv(path),
    "computed columns": lambda path, file: pl.scan_csv(path).select(x=pl.col("y")),
    "dataset": lambda path, file: ds.dataset(path, format="csv"),
    "relation": lambda path, file: duckdb.read_csv(str(path)),
    "dask": lambda path, file: dd.read_csv(path),
}


@pytest.fixture
def line():
    return gf.lm("y ~ x", ROWS)


@pytest.mark.parametrize("way", WAYS_IN)
def test_an_input_is_kept_and_an_earlier_output_replaced(line, tmp_path, way):
    path, out = tmp_path / "in.csv", tmp_path / "out.csv"
    pd.DataFrame(ROWS).to_csv(path, index=False)
    out.write_text("x,fit\n0,0\n")
    with open(path, "rb") as file, pytest.raises(gf.DataError, match="an input"):
        line.predict(WAYS_IN[way](path, file), out=path)
    assert pd.read_csv(path).to_dict("list") == ROWS
    with open(path, "rb") as file:
        line.predict(WAYS_IN[way](path, file), out=out)
    assert pd.read_csv(out).fit[0] == pytest.approx(1.4)


def test_an_earlier_output_that_is_now_the_input(line, tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("x,fit\n0,0\n")
    for data in (pl.scan_csv(path), iter([path]), iter([ROWS, path])):
        with pytest.raises(gf.DataError, match="an input"):
            line.predict(data, out=path)
    assert path.read_text() == "x,fit\n0,0\n"


def test_rows_whose_source_is_known_replace_any_other_file(line, tmp_path):
    pd.DataFrame(ROWS).to_csv(tmp_path / "in.csv")
    for data in (ROWS, tmp_path / "in.csv", [ROWS, tmp_path / "in.csv"]):
        (tmp_path / "out.csv").write_text("x,y\n0,0\n")
        line.predict(data, out=tmp_path / "out.csv")
        assert list(pd.read_csv(tmp_path / "out.csv")) == ["fit"]


def test_a_saved_model_is_kept(line, tmp_path):
    line.save(path := tmp_path / "model")
    with pytest.raises(gf.DataError, match="saved model"):
        line.predict(ROWS, out=path)
    assert gf.load(Path(path)).n == 5


@pytest.mark.parametrize("way", WAYS_IN)
def test_a_model_is_not_saved_over_its_rows(tmp_path, way):
    path = tmp_path / "in.csv"
    pd.DataFrame(ROWS).to_csv(path, index=False)
    with open(path, "rb") as file:
        model = gf.lm("x ~ 1", WAYS_IN[way](path, file))
    with pytest.raises(gf.DataError, match="would be lost"):
        model.save(path)
    assert pd.read_csv(path).to_dict("list") == ROWS


@pytest.mark.parametrize("method", ["to_csv", "to_latex", "to_markdown"])
def test_a_table_replaces_a_table_but_no_rows_or_model(method, tmp_path):
    rows, saved, out = tmp_path / "in.csv", tmp_path / "m.json", tmp_path / "out.csv"
    pd.DataFrame(ROWS).to_csv(rows, index=False)
    model = gf.lm("y ~ x", rows)
    model.save(saved)
    write = getattr(model.coef_table(), method)
    for path in (rows, saved):
        before = path.read_bytes()
        with pytest.raises(gf.DataError, match="would be lost"):
            write(path)
        assert path.read_bytes() == before
    getattr(model.refit("y ~ 1").coef_table(), method)(out)
    assert write(out) == out.read_text(encoding="utf-8")
