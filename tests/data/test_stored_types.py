"""Types that a format stores as something else are read as what they stand for."""

import datetime
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

import gramfit as gf
from gramfit.data import open_data
from gramfit.plan import Input
from text_files import read_inputs

Y = [1.0, 3.0, 2.0, 5.0, 4.0]
GROWN = ["Intercept", "g[T.mid]", "g[T.high]", "g[T.extreme]"]


def mean_day(data):
    return gf.lm("t ~ 1", data).coef[0]


@pytest.mark.parametrize(("day", "number"), [((9999, 12, 31), 2_932_896), ((1, 1, 1), -719_162)])
def test_int96_times_far_from_today(day, number, tmp_path):
    table = pa.table({"t": [datetime.datetime(*day)] * 2})
    pq.write_table(table, tmp_path / "a", use_deprecated_int96_timestamps=True, store_schema=False)
    assert mean_day(tmp_path / "a") == number


def open_dataset(path, **options):
    return ds.dataset(path, format=ds.ParquetFileFormat(**options)).filter(ds.field("y") > 0)


@pytest.mark.parametrize("open_file", [open_dataset, pq.ParquetFile])
def test_int96_times_that_pyarrow_would_wrap_are_refused(open_file, tmp_path):
    far, near = datetime.datetime(9999, 12, 31), datetime.datetime(1970, 1, 3)
    for name, day in (("far", far), ("near", near)):
        table = pa.table({"t": [near, day], "y": [1, 3]})
        pq.write_table(table, tmp_path / name, use_deprecated_int96_timestamps=True)
    with pytest.raises(gf.DataError, match=r"'t'.*coerce_int96_timestamp_unit='us'"):
        mean_day(open_file(tmp_path / "far"))
    assert mean_day(open_file(tmp_path / "far", coerce_int96_timestamp_unit="us")) == 1_466_449
    assert gf.lm("y ~ 1", open_file(tmp_path / "far")).coef[0] == 2
    assert mean_day(open_file(tmp_path / "near")) == 2
    pq.write_table(pa.table({"t": np.array([1, 1], "M8[ns]"), "y": [1, 3]}), tmp_path / "int64")
    assert_allclose(mean_day(open_file(tmp_path / "int64")), 1 / 86_400e9)


@pytest.mark.parametrize("as_arrow", [False, True])
def test_categorical_durations_are_the_same_levels_in_any_unit(as_arrow):
    def table(unit):
        g = pd.Categorical(np.array([90_000, 500, 90_000], "m8[ms]").astype(f"m8[{unit}]"))
        frame = pd.DataFrame({"g": g, "y": [4, 1, 6]})
        return pa.table(frame) if as_arrow else frame

    model = gf.lm("y ~ g", [table("ms"), table("ns")])
    assert list(model.names) == ["Intercept", "g[T.90 seconds]"]
    assert_allclose(model.predict(table("us")), [5, 1, 5])


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
@pytest.mark.parametrize(
    ("freq", "start"),
    [("M", "2024-02-01"), ("Q", "2024-01-01"), ("Y-JUN", "2023-07-01"), ("W", "2024-02-12")],
)
def test_a_period_is_its_first_day(freq, start, write, tmp_path):
    frame = pd.DataFrame({"t": pd.PeriodIndex(["2024-02-14", None, "2024-02-14"], freq=freq)})
    write(frame, tmp_path / "a")
    for data in (frame, tmp_path / "a", pa.table(frame)):
        assert mean_day(data) == np.datetime64(start).astype(int)


@pytest.mark.parametrize(
    "stored", [pa.decimal128(18, 4), pa.decimal128(12, -2), pa.decimal256(70, 30)], ids=str
)
def test_decimals_as_numbers_and_with_all_their_digits(stored):
    integers = [0, 7, -7, -(2**32), 10**stored.precision - 1, 1 - 10**stored.precision]
    values = [Decimal(f"{each}e{-stored.scale}") for each in integers]
    data = open_data(pa.table({"x": pa.array([*values, None], stored)}))
    numbers, texts = read_inputs(data, [Input("x"), Input("x", "text", "verbatim")])
    assert numbers == [*map(float, values), None]
    assert texts == [*(f"{value:f}" for value in values), None]


def test_booleans_stored_as_bytes():
    flags = pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, 2, 0, 1, 1], pa.int8()))
    model = gf.lm("y ~ g", pa.table({"g": flags, "y": Y}))
    assert dict(zip(model.names, model.coef, strict=True)) == {"Intercept": 1.5, "g[T.True]": 2.5}


def test_a_null_folder_is_missing(tmp_path):
    for key, y in (("a", 1), ("b", 3), ("NULL", 50)):
        (tmp_path / f"g={key}").mkdir()
        pq.write_table(pa.table({"y": [y, y + 2]}), tmp_path / f"g={key}" / "data_0.parquet")
    model = gf.lm("y ~ g", tmp_path)
    assert_allclose(model.coef, [2, 2])
    assert model.n_dropped == 2


@pytest.mark.filterwarnings("ignore:Arrow output on a DB-API result")
def test_the_enum_of_a_cursor_keeps_its_order():
    query = "select unnest(['high', 'low', 'low'])::enum('low', 'high') g, unnest([5, 1, 3]) y"
    model = gf.lm("y ~ g", duckdb.connect().execute(query))
    assert list(model.names) == ["Intercept", "g[T.high]"]


def batches():
    for levels in (["low", "high"], ["low", "mid", "high"], ["low", "mid", "high", "extreme"]):
        codes = pa.array(range(len(levels)), pa.int8())
        g = pa.DictionaryArray.from_arrays(codes, levels, ordered=True)
        yield pa.record_batch({"g": g, "y": [float(len(level)) for level in levels]})


def test_an_ordered_dictionary_may_grow(tmp_path):
    table = pa.Table.from_batches(batches())
    with (
        pq.ParquetWriter(tmp_path / "a", table.schema) as parquet,
        pa.ipc.new_stream(tmp_path / "b", table.schema) as stream,
    ):
        for batch in batches():
            parquet.write_batch(batch)
            stream.write_batch(batch)
    for data in (table, table.to_reader(), list(batches()), batches(), *tmp_path.iterdir()):
        model = gf.lm("y ~ g", data)
        assert list(model.names) == GROWN
        assert_allclose(model.coef, [3, 0, 1, 4], atol=1e-14)
    assert gf.lm("y ~ C(g, levels='high')", table).names[1].endswith("[T.extreme]")


def test_an_accumulator_follows_a_growing_dictionary():
    total = gf.Accumulator("y ~ g")
    for batch in batches():
        total.update(batch)
    assert list(total.fit().names) == GROWN


def test_an_old_library_is_told_the_version_needed(monkeypatch):
    monkeypatch.delattr(pl.LazyFrame, "collect_batches")
    with pytest.raises(ImportError, match=r'pip install "polars>=1\.34"'):
        gf.lm("y ~ 1", pl.LazyFrame({"y": Y}))
