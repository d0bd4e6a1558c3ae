"""Rows, predictions and models in S3, and in fsspec's other stores."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramfit as gf
from gramfit.cli import main

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame({"x": RANDOM.normal(size=600), "y": RANDOM.normal(size=600)})
TABLE["year"] = np.repeat([2021, 2022, 2024], 200)
PLANE = np.linalg.lstsq(np.c_[np.ones(600), TABLE.x, TABLE.year], TABLE.y)[0]


def csv(rows):
    return rows.to_csv(index=False).encode()


@pytest.fixture
def sales(bucket):
    for year, rows in TABLE.groupby("year"):
        bucket.put(f"sales/year={year}/part.parquet", rows.drop(columns="year").to_parquet())
    for other in ("_SUCCESS", "README.md", "_temporary/0/part.parquet", "year=2021/.part.crc"):
        bucket.put(f"sales/{other}", b"x,y\n1,100\n")
    bucket.put("sales_old/part.csv", b"x,y\n1,100\n")
    return f"{bucket.url}/sales"


@pytest.mark.parametrize("ending", ["", "/", "/*", "/*/*.parquet", "/**", "/year=202?"])
def test_a_folder_or_a_glob(sales, keys, ending):
    model = gf.lm("y ~ .", sales + ending, storage_options=keys)
    assert (model.n, model.names) == (600, ["Intercept", "x", "year"])
    assert_allclose(model.coef, PLANE)


def test_dasks_workers_read_and_write(sales, bucket, keys):
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        model = gf.lm("y ~ x + year", sales, storage_options=keys, client=client)
        model.predict(sales, out=f"{bucket.url}/fits/", storage_options=keys, client=client)
    assert_allclose(model.coef, PLANE)
    names = [name for name in bucket.names() if name.startswith("fits/")]
    assert names == [f"fits/part-00000{number}.parquet" for number in range(3)]
    fits = pd.concat(pd.read_parquet(io.BytesIO(bucket.get(name))) for name in names)
    assert_allclose(fits.fit, model.predict(TABLE))
    with pytest.raises(gf.DataError, match="already holds part-000000"):
        model.predict(TABLE, out=f"{bucket.url}/fits/", storage_options=keys)


def test_refusals(sales, bucket, keys):
    def refused(data, message):
        with pytest.raises(gf.DataError, match=message):
            gf.lm("y ~ x", data, storage_options=keys)

    refused(f"{bucket.url}/nothing/", "no data file at")
    refused([sales, f"{sales}/year=2021/part.parquet"], "named twice")
    bucket.put("sales/_delta_log/0.json", b"{}")
    refused(sales, "is a Delta table")
    refused(f"{sales}/year=2021/", "is a Delta table")


def test_an_object_that_changes_after_the_listing(sales, bucket, keys):
    def rewrite(values):
        bucket.put("sales/year=2021/part.parquet", TABLE[:199].to_parquet())
        return values

    with pytest.raises(gf.DataError, match=r"year=2021/part\.parquet changed"):
        gf.fit(sales, "y", basis=gf.basis.Custom(rewrite, ["a", "b"]), storage_options=keys)


def test_a_model_is_saved_without_its_keys(sales, bucket, keys):
    accumulator = gf.Accumulator("y ~ x + year", storage_options=keys)
    accumulator.save(f"{bucket.url}/empty.json")
    accumulator.update(f"{sales}/year=2021").update(f"{sales}/year=202[24]")
    accumulator.fit().save(f"{bucket.url}/m.json", storage_options=keys)
    assert_allclose(gf.load(f"{bucket.url}/m.json", storage_options=keys).coef, PLANE)
    kept = bucket.get("m.json") + bucket.get("empty.json") + pickle.dumps(accumulator)
    assert b"dummy" not in kept
    with pytest.raises(gf.DataError, match="has been added already"):
        accumulator.update(f"{sales}/year=2022")


def test_a_failed_write_leaves_the_old_object_and_inputs_are_kept(bucket, keys):
    model, out = gf.lm("y ~ x", TABLE), f"{bucket.url}/fit.csv"
    model.predict(TABLE, out=out, storage_options=keys)
    before = bucket.get("fit.csv")
    assert_allclose(pd.read_csv(io.BytesIO(before)).fit, model.predict(TABLE))
    with pytest.raises(gf.DataError, match="infinite"):
        model.predict(iter([TABLE, {"x": [np.inf]}]), out=out, storage_options=keys)
    assert bucket.get("fit.csv") == before
    bucket.put("rows", csv(TABLE))
    rows = f"{bucket.url}/rows"
    for data in (rows, rows.replace("s3:", "s3a:"), TABLE):
        with pytest.raises(gf.DataError, match="would be lost"):
            model.predict(data, out=rows, storage_options=keys)
    with pytest.raises(gf.DataError, match="would be lost"):
        model.save(rows, storage_options=keys)
    assert bucket.get("rows") == csv(TABLE)


def test_nothing_is_written_in_place_of_a_folder(sales, bucket, keys):
    model, before = gf.lm("y ~ x", TABLE), bucket.names()
    for out in (sales, f"{sales}/year=2021", bucket.url):
        with pytest.raises(gf.DataError, match="already holds"):
            model.predict(sales, out=out, storage_options=keys)
    with pytest.raises(gf.DataError, match="is a folder"):
        model.save(sales, storage_options=keys)
    assert bucket.names() == before


def test_two_updates_lose_no_rows(bucket, keys):
    url = f"{bucket.url}/sums.json"
    gf.Accumulator("y ~ x").update(TABLE[:100]).save(url, storage_options=keys)
    first, second = (gf.load(url, storage_options=keys) for _ in range(2))
    first.update(TABLE[100:300]).save(url, storage_options=keys)
    first.update(TABLE[300:400]).save(url, storage_options=keys)
    with pytest.raises(gf.DataError, match="changed by another program"):
        second.update(TABLE[400:]).save(url, storage_options=keys)
    assert gf.load(url, storage_options=keys).n == 400


@pytest.mark.parametrize("exists", [False, True])
def test_the_store_itself_refuses_a_late_write(bucket, keys, exists):
    url, model = f"{bucket.url}/m.json", gf.lm("y ~ x", TABLE)
    if exists:
        model.save(url, storage_options=keys)
    with gf.locked(url, storage_options=keys):
        bucket.put("m.json", b'{"from": "another job"}')
        with pytest.raises(gf.DataError, match="changed by another program"):
            model.save(url, storage_options=keys)
    assert b"another job" in bucket.get("m.json")


def test_the_command_line(sales, bucket, keys, capsys):
    given = [x for k, v in keys.items() for x in ("--storage-options", f"{k}={json.dumps(v)}")]
    saved = f"{bucket.url}/sums.json"
    assert main(["update", saved, f"{sales}/year=2021", "--formula", "y ~ x + year", *given]) == 0
    assert main(["update", saved, sales, "--skip-repeats", *given]) == 0
    assert main(["predict", saved, sales, "-o", f"{bucket.url}/fit.csv", *given]) == 0
    assert main(["summary", saved, *given]) == 0
    assert main(["ridge-path", saved, *given]) == 0
    assert "dummy" not in "".join(capsys.readouterr())
    fits = pd.read_csv(io.BytesIO(bucket.get("fit.csv"))).fit
    assert_allclose(fits, np.c_[np.ones(600), TABLE.x, TABLE.year] @ PLANE)


def test_other_stores(tmp_path):
    import fsspec

    folder = f"memory://{tmp_path.name}"
    fsspec.filesystem("memory").pipe_file(f"{folder}/rows/a b.csv", csv(TABLE))
    (tmp_path / "t.csv").write_bytes(csv(TABLE))
    for data in (f"{folder}/rows", (tmp_path / "t.csv").as_uri()):
        gf.lm("y ~ x + year", data).accumulator().save(f"{folder}/m.json")
        loaded = gf.load(f"{folder}/m.json")
        assert_allclose(loaded.fit().coef, PLANE)
    with pytest.raises(gf.DataError, match="cannot be updated in place"):
        loaded.save(f"{folder}/m.json")
    with pytest.raises(gf.DataError, match="Protocol not known"):
        gf.lm("y ~ x", "nosuch://a/b")
