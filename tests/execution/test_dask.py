"""Each answer from a cluster of processes equals the one from this process."""

import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import gramfit as gf
from tables import FORMULA, assert_fits


@pytest.fixture
def no_local_pass(monkeypatch):
    """Call it once the local answer is known. From then on this process may sum no rows."""

    def forbid():
        monkeypatch.delattr("gramfit._core.accumulate")
        monkeypatch.delattr("gramfit._core.covariance.sum_clusters")

    return forbid


def assert_same(model, expected):
    assert (model.names, model.n, model.n_dropped) == (
        expected.names,
        expected.n,
        expected.n_dropped,
    )
    np.testing.assert_allclose(model.coef, expected.coef, rtol=1e-9)
    np.testing.assert_allclose(model.se, expected.se, rtol=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cov": "HC1"},
        {"cov": "HC3", "weights": "count"},
        {"cluster": "count"},
        {"cluster": ["count", "day"]},
        {"cov": "HAC", "lags": 280},
        {"cov": "HAC", "time": "day"},
        {"solver": "qr"},
        {"alpha": "cv", "alphas": np.geomspace(1e-2, 1e3, 200), "seed": 3},
        {"penalty": "lasso", "alpha": "cv", "alphas": np.geomspace(1e-4, 1, 20)},
    ],
    ids=lambda options: " ".join(options),
)
def test_files_and_frames(client, frame, folder, options, no_local_pass):
    expected = gf.lm(FORMULA, frame, **options)
    no_local_pass()
    for data in (folder, dd.from_pandas(frame, npartitions=11)):
        model = gf.lm(FORMULA, data, client=client, **options)
        assert_same(model, expected)
        assert model.alpha == expected.alpha


def test_groups_with_clustered_errors(client, frame, folder):
    options = {"by": "city", "cluster": "count"}
    expected = gf.lm("y ~ x + flag", frame, **options)
    groups = gf.lm("y ~ x + flag", folder, client=client, **options)
    assert list(groups) == list(expected)
    for city in groups:
        assert_same(groups[city], expected[city])


@pytest.mark.parametrize("options", [{}, {"cluster": "count", "weights": "count"}], ids=str)
def test_absorbed_effects(client, frame, folder, options):
    formula = "y ~ x + flag | day + count + city^flag"
    expected = gf.lm(formula, frame, **options)
    assert_same(gf.lm(formula, folder, client=client, **options), expected)


def test_hive_partitions(client, frame, tmp_path, no_local_pass):
    frame.to_parquet(tmp_path, partition_cols=["city"], index=False)
    no_local_pass()
    assert_fits(gf.lm(FORMULA, tmp_path, client=client), frame)


def test_a_large_file_is_shared_out(client, frame, tmp_path, monkeypatch):
    monkeypatch.setattr("gramfit.data.files.file._BYTES_PER_SHARD", 7000)
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=400)
    assert_fits(gf.lm(FORMULA, tmp_path / "a.parquet", client=client), frame)
    np.save(tmp_path / "a.npy", frame[["y", "x"]].to_numpy())
    options = {"alpha": "cv", "alphas": np.geomspace(1e-2, 1e3, 200)}
    model = gf.lm("x0 ~ x1", tmp_path / "a.npy", client=client, **options)
    assert_same(model, gf.lm("x0 ~ x1", tmp_path / "a.npy", **options))


@pytest.mark.parametrize("on_cluster", [False, True])
def test_arrays_however_they_are_cut(client, on_cluster):
    random = np.random.default_rng(0)
    X, y, weights = random.normal(size=(1000, 4)), random.normal(size=1000), random.random(1000)
    lazy = da.from_array(X, (300, 3))
    options = {"weights": weights, "cov": "HC2"}
    model = gf.fit(lazy, da.from_array(y, 170), client=client if on_cluster else None, **options)
    assert_same(model, gf.fit(X, y, **options))
    np.testing.assert_allclose(model.predict(lazy), model.predict(X), rtol=1e-12)
    kept = lazy[:, 0] > 0
    model = gf.fit(da.from_array(X, 300)[kept], da.from_array(y, 300)[kept])
    assert_same(model, gf.fit(X[X[:, 0] > 0], y[X[:, 0] > 0]))
    with pytest.raises(gf.DataError, match="equally long"):
        gf.fit(lazy, y[1:])


def test_a_frame_as_x_and_in_an_accumulator(frame):
    frame = frame.dropna()
    lazy = dd.from_pandas(frame, npartitions=3)
    columns = ["x", "count"]
    assert_same(gf.fit(lazy[columns], lazy["y"]), gf.fit(frame[columns], frame["y"]))
    np.testing.assert_allclose(gf.fit(lazy["x"], lazy["y"]).coef, gf.lm("y ~ x", frame).coef)
    model = gf.Accumulator(FORMULA).update(lazy.astype({"city": "category"})).fit()
    assert_fits(model, frame)
    assert model.score(lazy).mse == pytest.approx(model.sse / model.n)


def test_a_declared_order_and_a_basis(frame):
    frame = frame.astype({"city": pd.CategoricalDtype(["Rome", "Oslo", "Bern"])})
    formula = "y ~ city + poly(count, 2)"
    assert_same(gf.lm(formula, dd.from_pandas(frame, npartitions=3)), gf.lm(formula, frame))


def test_an_error_on_a_worker_says_where(client, tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n2,3\n")
    (tmp_path / "b.csv").write_text("x,y\n1,2\noops,3\n")
    with pytest.raises(gf.DataError, match=r"b\.csv, line 3.*oops"):
        gf.lm("y ~ x", tmp_path, client=client)


def test_the_command_line(client, frame, folder, capsys):
    from gramfit.cli import main

    assert main(["fit", FORMULA, str(folder), "--client", client.scheduler.address]) == 0
    assert capsys.readouterr().out == f"{gf.lm(FORMULA, folder).summary()}\n"


def test_a_worker_killed_midway_through_each_pass(client, frame, tmp_path):
    log, own = tmp_path / "reads", os.getpid()

    def load(number):
        if number == 7:
            with log.open("a") as file:
                file.write("x")
            if len(log.read_text()) in (1, 3) and os.getpid() != own:
                os.kill(os.getpid(), signal.SIGKILL)
        return frame[250 * number : 250 * (number + 1)]

    pieces = [dask.delayed(load)(number) for number in range(12)]
    lazy = dd.from_delayed(pieces, meta=frame[:0], verify_meta=False)
    before = set(client.nthreads())
    model = gf.lm(FORMULA, lazy, cov="HC1", client=client)
    assert before - set(client.nthreads())
    assert_same(model, gf.lm(FORMULA, frame, cov="HC1"))
    assert np.array_equal(model.se, gf.lm(FORMULA, lazy, cov="HC1", client=client).se)


def test_workers_report_the_lines_that_they_pass_over(client, tmp_path):
    (tmp_path / "a.csv").write_text("Sales in May\n\nx,y\n1,1\n2,3\n")
    (tmp_path / "b.csv").write_text("x,y\n3,2\n4,5\n\nSource: the shops\n")
    assert gf.lm("y ~ x", tmp_path, client=client).notes[1:] == [
        "In a.csv, 1 line above the header was passed over: 'Sales in May'.",
        "In b.csv, 1 line under the table was passed over: 'Source: the shops'.",
    ]
