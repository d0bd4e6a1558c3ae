import csv
import datetime
import decimal
import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gramfit as gf
from gramfit.data.files.writing import atomic_write
from tables import FORMULA, sales


@pytest.fixture(scope="module")
def line():
    """y = 1 + 2x."""
    return gf.lm("y ~ x", {"x": [1, 2, 4], "y": [3, 5, 9]})


def rows_of(model, data, **options):
    file = io.BytesIO()
    model.predict(data, out=file, **options)
    return list(csv.reader(io.StringIO(file.getvalue().decode(), newline="")))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.csv.gz", "a.csv.xz", "a.parquet"])
def test_a_row_out_for_each_row_in_to_the_last_bit(tmp_path, name):
    frame, path = sales(9000).reset_index(), tmp_path / name
    model = gf.lm(FORMULA, frame)
    model.predict(frame, "prediction", out=path, keep=["index", "city"])
    if name.endswith("parquet"):
        written = pd.read_parquet(path)
    else:
        written = pd.read_csv(path, sep="\t" if "tsv" in name else ",")
    pd.testing.assert_frame_equal(written[["index", "city"]], frame[["index", "city"]])
    np.testing.assert_array_equal(
        written[["fit", "low", "high"]], model.predict(frame, "prediction")
    )


def test_a_lone_missing_prediction_is_not_a_blank_line(line):
    assert rows_of(line, {"x": [1, None, 0.25]}) == [["fit"], ["3.0"], ["NaN"], ["1.5"]]


def test_no_rows_give_a_header(line, tmp_path):
    assert rows_of(line, {"x": np.zeros(0)}) == [["fit"]]
    line.predict({"x": np.zeros(0)}, out=tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet").shape == (0, 1)


def test_text_stays_text_in_a_spreadsheet(line):
    formulas = ["=1+1", "@SUM(A1)", "+A1", "-A1", "\t=1", " =1"]
    plain = ["-1.5e3", "007", 'say "a,b"', "two\nlines", "a;=1"]
    keys = formulas + plain
    header, *rows = rows_of(line, {"=k": keys, "x": [0] * len(keys)}, keep="=k")
    assert header == ["'=k", "fit"]
    assert [row[0] for row in rows] == [f"'{key}" for key in formulas] + plain


def test_keys_from_a_text_file_keep_their_spelling(line, tmp_path):
    (tmp_path / "a.csv").write_text("id,x\n007,1.50\n12345678901234567890,2\n")
    rows = rows_of(line, tmp_path / "a.csv", keep=["id", "x"])
    assert rows[1:] == [["007", "1.50", "4.0"], ["12345678901234567890", "2", "5.0"]]


@pytest.mark.parametrize(
    "key",
    [
        pa.array([2**63 - 1, None]),
        pa.array([2**64 - 1, None], pa.uint64()),
        pa.array([0.1, None], pa.float32()),
        pa.array([1e300, None]),
        pa.array([True, None]),
        pa.array(["=1", None]),
        pa.array([datetime.date(2024, 2, 29), None]),
        pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns", "Europe/Rome")),
        pa.array([1_700_000_000_123, None], pa.timestamp("ms")),
        pa.array([datetime.time(1, 2, 3, 4), None]),
        pa.array([90, None], pa.duration("ms")),
        pa.array([decimal.Decimal("-12345678901234567890.10"), None]),
    ],
    ids=lambda key: str(key.type),
)
def test_keys_keep_their_type_in_parquet(line, tmp_path, key):
    pq.write_table(pa.table({"key": key, "x": [1, 2]}), tmp_path / "in.parquet")
    line.predict(tmp_path / "in.parquet", out=tmp_path / "out.parquet", keep="key")
    assert pq.read_table(tmp_path / "out.parquet")["key"].combine_chunks().equals(key)


def test_refusals(line, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("x,fit\n1,2\n")
    with pytest.raises(gf.DataError, match="is an input"):
        line.predict(tmp_path, out=path)
    with pytest.raises(gf.DataError, match="two columns named 'fit'"):
        line.predict(path, out=tmp_path / "b.csv", keep="fit")
    with pytest.raises(gf.DataError, match=r"\.xlsx"):
        line.predict(path, out=tmp_path / "b.xlsx")
    assert os.listdir(tmp_path) == ["a.csv"]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_late_error_leaves_the_old_file(line, tmp_path, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(gf.DataError):
        line.predict([{"x": np.ones(300_000)}, {"z": [1]}], out=tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_full_disk_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    code = f"""if True:
        import resource, numpy, gramfit
        x = numpy.random.default_rng(0).random(50_000)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        gramfit.fit(x, x * x).predict(x, out="{name}")
    """
    command = [sys.executable, "-B", "-c", code]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr.endswith(f"File too large: '{name}'\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name != "posix", reason="links and modes")
def test_links_and_permissions_survive(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    with atomic_write(link) as file:
        file.write(b"new")
        assert real.read_text() == "old"
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o640,
    )


def test_wide_rows_are_written_to_parquet_in_short_groups(tmp_path):
    rows = {f"x{j}": np.zeros(10_000, np.int8) for j in range(200)} | {"y": np.arange(10_000.0)}
    groups = np.arange(50_000)
    gf.rolling("y ~ . - x0", [rows] * 5, 500, by=groups, out=tmp_path / "fits.parquet")
    written = pq.read_metadata(tmp_path / "fits.parquet")
    assert (written.num_rows, written.num_columns) == (50_000, 403)
    assert written.row_group(0).num_rows <= 30_000
