import datetime
import decimal
import subprocess
import sys
import tracemalloc

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gramfit as gf
from tables import FORMULA, least_squares, sales

X, Y = [1, 2, 3, 4, 5], [1.0, 3.0, 2.0, 5.0, 4.0]
SIZES = ["low", "high", "mid", "low", "mid"]
ORDER = ["low", "mid", "unused", "high"]


def through_parquet(write, path):
    write(path / "a.parquet")
    return path / "a.parquet"


def pandas_sizes():
    return pd.DataFrame({"y": Y, "g": pd.Categorical(SIZES, ORDER)})


def polars_sizes():
    return pl.DataFrame({"y": Y, "g": pl.Series(SIZES, dtype=pl.Enum(ORDER))})


@pytest.mark.parametrize(
    "make",
    [
        lambda _: pandas_sizes(),
        lambda _: polars_sizes(),
        lambda _: polars_sizes().lazy(),
        lambda _: pa.table(pandas_sizes()),
        lambda _: duckdb.connect().from_df(pandas_sizes()),
        lambda path: through_parquet(pandas_sizes().to_parquet, path),
        lambda path: through_parquet(polars_sizes().write_parquet, path),
    ],
)
def test_a_declared_order_of_levels_is_kept(make, tmp_path):
    model = gf.lm("y ~ g", make(tmp_path))
    assert list(model.names) == ["Intercept", "g[T.mid]", "g[T.high]"]
    np.testing.assert_allclose(model.coef, [3, 0, 0], atol=1e-14)


def test_a_dictionary_in_order_of_arrival_declares_nothing():
    model = gf.lm("y ~ g", pa.table({"y": Y, "g": pa.array(SIZES).dictionary_encode()}))
    assert list(model.names) == ["Intercept", "g[T.low]", "g[T.mid]"]


@pytest.mark.parametrize("column", [pd.Categorical([2, 10, 2, 10, 2]), ["2", "10", "2", "10", "2"]])
def test_numerals_that_were_made_categories_or_text_are_a_factor(column):
    model = gf.lm("y ~ g", pd.DataFrame({"y": Y, "g": column}))
    assert len(model.names) == 2
    assert model.names[1].startswith("g[T.")


def test_numbers_that_a_reader_left_as_text():
    frame = pd.DataFrame({"y": [*Y, 9], "x": [*map(str, X), "?"]})
    model = gf.lm("y ~ x", frame)
    np.testing.assert_allclose(model.coef, [0.6, 0.8])
    assert model.n_dropped == 1
    frame.loc[5, "x"] = "oops"
    with pytest.raises(gf.DataError, match=r"row 5.*'x'.*'oops'"):
        gf.lm("y ~ x", frame)


DAYS = np.datetime64("1970-01-01") + np.array(X).astype("m8[D]")


@pytest.mark.parametrize(
    "column",
    [
        *(pa.array(X, dtype) for dtype in ("int8", "uint16", "int32", "uint64", "float32")),
        pa.array(np.array(X, np.float16)),
        pa.array(X).dictionary_encode().cast(pa.int64()),
        pa.array([decimal.Decimal(x) for x in X], pa.decimal128(30, 20)),
        pa.array([decimal.Decimal(x) for x in X], pa.decimal256(50, 2)),
        pa.array(DAYS),
        pa.array(DAYS).cast(pa.date64()),
        pa.array(DAYS.astype("M8[s]")).cast(pa.timestamp("ns", "Asia/Tokyo")),
        *(DAYS.astype(f"M8[{unit}]") for unit in ("D", "h", "s", "ms", "us", "ns")),
        np.array(X, "m8[D]").astype("m8[s]"),
        np.array(X, ">i4"),
        [datetime.date(1970, 1, 1 + x) for x in X],
        [decimal.Decimal(x) for x in X],
        [f"1970-01-0{1 + x}" for x in X],
        pd.Series(pd.period_range("1970-01-02", periods=5)),
        pd.Series(X, dtype=pd.SparseDtype(float)),
        pl.Series(X, dtype=pl.Decimal(10, 3)),
    ],
    ids=lambda column: str(getattr(column, "type", getattr(column, "dtype", "list"))),
)
def test_every_type_of_number_and_date(column):
    np.testing.assert_allclose(gf.lm("y ~ x", {"x": column, "y": Y}).coef, [0.6, 0.8], rtol=1e-13)


def test_negative_decimals():
    column = pa.array([decimal.Decimal(-x) for x in X], pa.decimal128(38, 25))
    np.testing.assert_allclose(gf.lm("y ~ x", {"x": column, "y": Y}).coef, [0.6, -0.8], rtol=1e-13)


def test_text_that_is_not_unicode():
    assert gf.lm("y ~ g", {"g": ["é", "\udc80"] * 2 + ["é"], "y": Y}).coef[1] == pytest.approx(
        -5 / 3
    )


def test_a_masked_value_is_missing():
    masked = np.ma.masked_equal([*X, -999], -999)
    np.testing.assert_allclose(gf.lm("y ~ x", {"x": masked, "y": [*Y, 7]}).coef, [0.6, 0.8])


def test_text_dates_are_read_one_way_throughout():
    days = pd.to_datetime(["2024-03-25"] + ["2024-01-02", "2024-02-01", "2024-03-04"] * 70_000)
    frame = pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "y": days.day_of_year})
    np.testing.assert_allclose(gf.lm("y ~ day", frame).coef[1], 1)
    with pytest.raises(gf.DataError, match="date_format"):
        gf.lm("y ~ day", frame[1:100])
    np.testing.assert_allclose(gf.lm("y ~ day", frame[1:], date_format="%d/%m/%Y").coef[1], 1)


def test_large_integers_with_gaps_stay_distinct_levels():
    ids = pd.array([2**60, 2**60 + 1, None, 2**60, 2**60 + 1], "Int64")
    assert gf.lm("y ~ C(id)", {"y": Y, "id": ids}).names[1].endswith(f"[T.{2**60 + 1}]")


def test_unusable_columns_matter_only_when_used():
    table = pa.table({"x": X, "y": Y, "tags": [[1]] * 5})
    np.testing.assert_allclose(gf.lm("y ~ x", table).coef, [0.6, 0.8])
    with pytest.raises(ValueError, match="tags"):
        gf.lm("y ~ tags", table)


def test_a_column_that_changes_kind_is_refused():
    with pytest.raises(gf.DataError, match=r"table 1, row 0.*'x' holds dates"):
        gf.lm("y ~ x", [{"x": X, "y": Y}, {"x": DAYS, "y": Y}])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": X, "y": Y[1:]}, "equally long"),
        (pd.DataFrame([[1, 2, 3]], columns=["x", "y", "x"]), "named 'x'"),
        ([], "empty list"),
        (iter([]), "no tables"),
        (5, "must be a path"),
        (pd.Series(X), "must be a path"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises(ValueError, match=message):
        gf.lm("y ~ x", data)


def test_a_generator_may_reuse_its_arrays():
    random = np.random.default_rng(0)
    values = random.normal(size=(20, 2, 5000))

    def pieces():
        buffer = np.empty((2, 5000))
        for piece in values:
            buffer[:] = piece
            yield {"x": buffer[0], "y": buffer[1]}

    expected = least_squares(values[:, 0].ravel(), values[:, 1].ravel())
    np.testing.assert_allclose(gf.lm("y ~ x", pieces(), threads=2).coef, expected)


def test_an_arrow_stream_may_reuse_its_arrays():
    random = np.random.default_rng(0)
    values = random.normal(size=(20, 2, 5000))
    codes = random.integers(2, size=(20, 5000), dtype=np.int32)
    schema = pa.schema(
        {"x": pa.float64(), "y": pa.float64(), "g": pa.dictionary(pa.int32(), pa.string())}
    )

    def batches():
        buffer, indices = np.empty((2, 5000)), np.empty(5000, np.int32)
        for buffer[:], indices[:] in zip(values, codes, strict=True):
            levels = pa.DictionaryArray.from_arrays(indices, ["a", "b"])
            yield pa.record_batch([*buffer, levels], schema=schema)

    design = np.column_stack((np.ones(codes.size), values[:, 0].ravel(), codes.ravel()))
    expected = np.linalg.lstsq(design, values[:, 1].ravel())[0]
    model = gf.lm("y ~ x + g", pa.RecordBatchReader.from_batches(schema, batches()), threads=2)
    np.testing.assert_allclose(model.coef, expected)
    fits = model.predict(pa.RecordBatchReader.from_batches(schema, batches()), threads=2)
    np.testing.assert_allclose(fits, design @ expected, atol=1e-14)


def test_an_error_in_a_generator_reaches_the_caller():
    def pieces():
        yield sales()
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        gf.lm(FORMULA, pieces())


def test_a_stream_is_refused_a_second_pass_and_a_query_is_not():
    table = pa.table(sales())
    with pytest.raises(gf.DataError, match="only once"):
        gf.lm(FORMULA, table.to_reader(), cov="HC1")
    expected = gf.lm(FORMULA, table, cov="HC1").se
    for query in (pl.from_arrow(table).lazy(), duckdb.connect().from_arrow(table)):
        np.testing.assert_allclose(gf.lm(FORMULA, query, cov="HC1").se, expected, rtol=1e-9)


@pytest.mark.parametrize("dtype", ["float64", "Float64", "float64[pyarrow]"])
def test_a_frame_is_never_copied_whole(dtype):
    frame = pd.DataFrame(np.random.default_rng(0).random((3_000_000, 2)), columns=["x", "y"])
    frame.iloc[::100, 0] = np.nan
    frame = frame.astype(dtype)
    gf.lm("y ~ x", frame[:10])
    tracemalloc.start()
    gf.lm("y ~ x", frame, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(frame)


def test_polars_needs_no_pyarrow_and_parquet_says_what_to_install(tmp_path):
    code = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import polars, gramfit
        frame = polars.DataFrame({"g": ["a", "b", "b"], "y": [1, 2, 4]})
        print(gramfit.lm("y ~ g", frame).coef, gramfit.lm("y ~ g", frame.lazy()).coef)
        frame.write_parquet("a.parquet")
        gramfit.lm("y ~ g", "a.parquet")
    """
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "[1. 2.] [1. 2.]\n"
    assert 'pip install "gramfit[parquet]"' in done.stderr


@pytest.mark.parametrize("first", [1234567890123456789, 10**25 + 1])
@pytest.mark.parametrize(
    "store",
    [
        lambda keys: pa.array(keys, pa.decimal128(38, 0)),
        lambda keys: pa.array(keys, pa.decimal128(38, 2)),
        lambda keys: pd.Series(keys, dtype=object),
        lambda keys: pd.Series([key and decimal.Decimal(key) for key in keys]),
    ],
)
def test_long_keys_stay_apart(store, first):
    data = {"key": store([first, first, first + 1, None, first + 1]), "y": Y}
    groups = gf.lm("y ~ 1", data, by="key")
    assert {key: model.coef[0] for key, model in groups.items()} == {first: 2, first + 1: 3}


def test_a_category_of_numbers_is_looked_up_by_number():
    data = {"year": pd.Categorical([2023, 2023, 2024, 2024, 2024]), "y": Y}
    assert gf.lm("y ~ 1", data, by="year")[2023].coef == pytest.approx([2])
