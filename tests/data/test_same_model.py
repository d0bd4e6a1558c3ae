"""The same table gives the same model, whatever holds it."""

import io

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

import gramfit as gf
from tables import FORMULA, assert_fits, design, sales

pytestmark = pytest.mark.filterwarnings("ignore:Arrow output on a DB-API result")


class Pipe:
    """Can only be read, and gives a few bytes at first."""

    def __init__(self, content):
        self._file = io.BytesIO(content)

    def read(self, size):
        return self._file.read(min(size, 3) if self._file.tell() < 9 else size)


def write_stream(frame, path):
    table = pa.table(frame)
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=77)


def write_records(frame, path):
    frame = frame.assign(city=frame["city"].fillna("?"))
    np.save(path, frame.to_records(index=False, column_dtypes={"city": "U4"}))


def thirds(frame):
    return [frame.iloc[:100], frame.iloc[100:100], frame.iloc[100:, ::-1]]


def dates_as_text(frame):
    return frame.assign(day=frame["day"].dt.strftime("%Y-%m-%d"))


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "parquet, short groups": lambda frame, path: frame.to_parquet(path, row_group_size=37),
    "parquet from polars": lambda frame, path: pl.from_pandas(frame).write_parquet(path),
    "parquet, text dates": lambda frame, path: dates_as_text(frame).to_parquet(path),
    "feather": lambda frame, path: feather.write_feather(frame, path, chunksize=150),
    "ipc from polars": lambda frame, path: pl.from_pandas(frame).write_ipc(path),
    "ipc stream": write_stream,
}
HOLDERS = {
    "pandas": lambda frame: frame,
    "pandas, nullable": lambda frame: frame.convert_dtypes(),
    "pandas, arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "pandas, objects": lambda frame: frame.astype(object),
    "pandas, categorical": lambda frame: frame.astype({"city": "category"}),
    "pandas, text dates": dates_as_text,
    "pandas, zoned": lambda frame: frame.assign(day=frame["day"].dt.tz_localize("UTC")),
    "pandas, named index": lambda frame: frame.set_index("day"),
    "polars": pl.from_pandas,
    "polars, lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "polars, categorical": lambda frame: pl.from_pandas(frame).cast({"city": pl.Categorical}),
    "polars, dates": lambda frame: pl.from_pandas(frame).cast({"day": pl.Date}),
    "arrow": pa.table,
    "arrow, chunked": lambda frame: pa.Table.from_batches(pa.table(frame).to_batches(999)),
    "arrow, sliced": lambda frame: pa.table(pd.concat([frame[:3], frame])).slice(3),
    "arrow batch": pa.record_batch,
    "arrow stream": lambda frame: pa.table(frame).to_reader(99),
    "arrow dataset": lambda frame: pyarrow.dataset.dataset(pa.table(frame)),
    "arrow scanner": lambda frame: pyarrow.dataset.dataset(pa.table(frame)).scanner(),
    "parquet reader": lambda frame: pq.ParquetFile(io.BytesIO(frame.to_parquet())),
    "duckdb relation": lambda frame: duckdb.connect().from_arrow(pa.table(frame)),
    "duckdb cursor": lambda frame: duckdb.connect().register("t", frame).execute("from t"),
    "dict of arrays": lambda frame: {name: frame[name].to_numpy() for name in frame},
    "dict of lists": lambda frame: frame.to_dict("list"),
    "dict of series": lambda frame: pl.from_pandas(frame).to_dict(),
    "list of frames": thirds,
    "generator": lambda frame: (piece for piece in thirds(frame)),
    "pandas chunks": lambda frame: pd.read_csv(io.StringIO(frame.to_csv()), chunksize=3000),
}


@pytest.mark.parametrize("rows", [500, 20_000])
@pytest.mark.parametrize("holder", HOLDERS)
def test_in_memory(holder, rows):
    frame = sales(rows)
    assert_fits(gf.lm(FORMULA, HOLDERS[holder](frame)), frame)


@pytest.mark.parametrize("writer", WRITERS)
def test_as_a_path_a_file_and_a_pipe(writer, tmp_path):
    frame, path = sales(), tmp_path / "no suffix"
    WRITERS[writer](frame, path)
    assert_fits(gf.lm(FORMULA, path), frame)
    assert_fits(gf.lm(FORMULA, Pipe(path.read_bytes())), frame)
    with path.open("rb") as file:
        assert_fits(gf.lm(FORMULA, file), frame)
        assert not file.closed


def test_npy_records(tmp_path):
    frame = sales()
    write_records(frame, tmp_path / "a.npy")
    assert_fits(gf.lm(FORMULA, tmp_path / "a.npy", na_values="?"), frame)


def test_a_mixture_of_formats(tmp_path):
    frame = sales()
    frame[:100].to_csv(tmp_path / "a.csv", index=False)
    pq.write_table(pa.table(frame.iloc[100:300, ::-1]), tmp_path / "b.parquet")
    assert_fits(gf.lm(FORMULA, [tmp_path, pl.from_pandas(frame[300:])]), frame)


@pytest.mark.parametrize("holder", HOLDERS)
def test_predictions_keep_the_order_of_the_rows(holder):
    frame = sales(9000)
    model = gf.lm(FORMULA, frame)
    expected = np.where(frame["city"].isna(), np.nan, design(frame) @ model.coef)
    np.testing.assert_allclose(model.predict(HOLDERS[holder](frame)), expected, atol=1e-10)


@pytest.mark.parametrize("writer", WRITERS)
def test_an_array_of_weights_beside_a_file(writer, tmp_path):
    frame, path = sales(), tmp_path / "data"
    WRITERS[writer](frame, path)
    weights = np.arange(len(frame)) % 3
    model = gf.lm(FORMULA, path, weights=weights, weight_kind="frequency")
    expected = gf.lm(FORMULA, frame.loc[frame.index.repeat(weights)])
    np.testing.assert_allclose(model.coef, expected.coef, rtol=1e-10)
    for wrong in (weights[1:], np.append(weights, 1)):
        with pytest.raises(gf.DataError, match=r"equally long|one value for each row"):
            gf.lm(FORMULA, path, weights=wrong)


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("Advertising.csv", "Sales ~ ."),
        ("Auto.csv", "mpg ~ horsepower + weight + C(origin)"),
        ("penguins.csv", "body_mass_g ~ species * sex + flipper_length_mm"),
        ("diamonds.csv", "log(price) ~ ."),
    ],
)
def test_real_files_through_other_readers(shared_data, tmp_path, name, formula):
    path = shared_data / "real" / name
    expected = gf.lm(formula, path)
    frame = pd.read_csv(path)
    frame.to_parquet(tmp_path / "a.parquet")
    scanned = pl.scan_csv(path, null_values="NA", infer_schema_length=None)
    for data in (frame, tmp_path / "a.parquet", scanned):
        model = gf.lm(formula, data)
        assert (model.names, model.n) == (expected.names, expected.n)
        np.testing.assert_allclose(model.coef, expected.coef, rtol=1e-10)
