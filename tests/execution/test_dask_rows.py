"""Every pass that applies a model runs on the workers, and gives what this process would."""

import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramfit as gf
from tables import FORMULA


@pytest.fixture(params=["files", "frame"])
def remote(request, frame, folder, monkeypatch):
    """Call it for the rows, once the local answer is known. This process may then read none."""

    def rows():
        for name in ("accumulate", "evaluate"):
            monkeypatch.delattr(f"gramfit._core.{name}")
        if request.param == "files":
            return folder
        return dd.concat([dd.from_pandas(frame[:0], 1), dd.from_pandas(frame, 10)])

    return rows


@pytest.fixture(params=[{"cov": "HC1"}, {"by": "city"}], ids=["model", "groups"])
def fitted(request, frame):
    return gf.lm("y ~ x + flag" if "by" in request.param else FORMULA, frame, **request.param)


def test_predictions_residuals_and_scores(client, frame, fitted, remote):
    def results(rows, **options):
        score = fitted.score(rows, weights="count", where="x > 0", **options)
        return [
            fitted.predict(rows, **options),
            fitted.predict(rows, "prediction", 0.9, weights="count", **options),
            fitted.residuals(rows, **options),
            list(score.to_dict().values()),
        ]

    expected = results(frame)
    for found, wanted in zip(results(remote(), client=client), expected, strict=True):
        assert isinstance(found, type(wanted))
        assert_allclose(found, wanted, rtol=1e-12, atol=1e-12)


def test_lazy_results(client, frame, fitted, remote):
    expected = fitted.predict(frame, "confidence"), fitted.residuals(frame)
    rows = remote()
    lazy = fitted.predict(rows, "confidence", lazy=True), fitted.residuals(rows, lazy=True)
    kinds = (dd.DataFrame, dd.Series) if isinstance(rows, dd.DataFrame) else (da.Array, da.Array)
    for each, wanted, kind in zip(lazy, expected, kinds, strict=True):
        assert isinstance(each, kind)
        assert_allclose(each.compute(scheduler=client), wanted, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("name", ["parts/", "parts/p-*.csv", "one.csv"])
def test_results_in_files(client, frame, remote, tmp_path, name):
    model = gf.lm(FORMULA, frame)
    expected = model.predict(frame)
    model.predict(remote(), out=f"{tmp_path}/{name}", keep="city", client=client)
    paths = sorted(path for path in tmp_path.rglob("*") if path.name != "parts")
    assert len(paths) == 1 if name == "one.csv" else len(paths) >= 10
    written = pd.concat(map(pd.read_csv if ".csv" in name else pd.read_parquet, paths))
    assert list(written.city.fillna("")) == list(frame.city.fillna(""))
    assert_allclose(written.fit.astype(float), expected, rtol=1e-12)


def test_diagnostics(client, frame, remote):
    model = gf.lm(FORMULA, frame, weights="count", weight_kind="frequency")
    expected = model.diagnose(frame)
    checks = model.diagnose(remote(), client=client)
    assert checks.are_fitted_rows
    for name in ("n", "quantiles", "skewness", "jarque_bera", "breusch_pagan", "durbin_watson"):
        assert_allclose(getattr(checks, name), getattr(expected, name), rtol=1e-8)
    for name in ("leverage", "cooks_distance"):
        assert_array_equal(getattr(checks, name)["row"], getattr(expected, name)["row"])


def test_the_points_of_plots(client, frame, remote, monkeypatch):
    def drawn(rows, **options):
        figure = model.plot(rows, kind="residuals", **options)
        (axes,) = figure.axes
        return [axes.collections[0].get_offsets(), *(line.get_xydata() for line in axes.lines)]

    monkeypatch.setattr("gramfit.report.plots.points._MOST_ROWS", 200)
    model = gf.lm(FORMULA, frame)
    expected = drawn(frame)
    assert len(expected[0]) == 200
    for found, wanted in zip(drawn(remote(), client=client), expected, strict=True):
        assert_allclose(found, wanted, atol=1e-10)


def test_knots_and_centres(client, frame, remote):
    formula = "y ~ ns(x, 4) + gauss(count, 2)"
    expected = gf.lm(formula, frame)
    assert_allclose(gf.lm(formula, remote(), client=client).coef, expected.coef, rtol=1e-9)


def test_no_partition_comes_to_the_caller(client, frame, tmp_path):
    numbers, own = frame[["x", "y"]].dropna(), os.getpid()

    def arrive():
        (tmp_path / str(os.getpid())).touch()
        return Tag()

    class Tag:
        """On a partition, it leaves a file for each process that gets a copy."""

        def __reduce__(self):
            return arrive, ()

    def load(start):
        assert os.getpid() != own
        partition = numbers[start : start + 1000].copy()
        partition.attrs["tag"] = Tag()
        return partition

    rows = dd.from_map(load, [0, 1000, 2000], meta=numbers[:0], enforce_metadata=False)
    with dask.config.set(scheduler=client):
        model = gf.lm("y ~ bs(x, 5)", rows)
        assert model.score(rows).mse == pytest.approx(model.sse / len(numbers))
        assert model.diagnose(rows).are_fitted_rows
        assert model.plot(rows, kind="qq").axes[0].get_title("left").endswith(f"{len(numbers):,}")
        assert model.predict(rows, lazy=True).mean().compute() == pytest.approx(numbers.y.mean())
        model.residuals(rows, out=f"{tmp_path}/out/")
        assert not (tmp_path / str(own)).exists()
        rows[["x"]].to_delayed()[0].compute()
        assert (tmp_path / str(own)).exists()
    assert np.square(pd.read_parquet(tmp_path / "out").residual).sum() == pytest.approx(model.sse)


def test_a_lazy_array_is_cut_like_its_input_and_computes_nothing():
    def fail(block):
        raise AssertionError("it was computed")

    X = np.random.default_rng(0).normal(size=(100, 2))
    model = gf.fit(X, X[:, 0] ** 2)
    lazy = da.from_array(X, (30, 1))
    unusable = lazy.map_blocks(fail, meta=X[:0])
    assert model.predict(unusable, lazy=True).chunks == ((30, 30, 30, 10),)
    assert_array_equal(model.design(lazy, lazy=True).compute(), np.c_[np.ones(100), X])
    with pytest.raises(ValueError, match="lazy=True needs"):
        model.predict(X, lazy=True)


def test_a_folder_gets_all_its_files_or_none(tmp_path):
    rows = pd.DataFrame({"g": list("aabbc"), "y": [1.0, 2, 3, 4, 5]})
    model = gf.lm("y ~ g", rows[:4])
    with pytest.raises(gf.DataError, match="level 'c'"):
        model.predict(dd.from_pandas(rows, 3), out=tmp_path)
    assert not list(tmp_path.iterdir())
    model.predict(rows[:4], out=tmp_path)
    with pytest.raises(gf.DataError, match="already holds part-000000"):
        model.predict(rows[:2], out=tmp_path)
    assert_allclose(pd.read_parquet(tmp_path).fit, [1.5, 1.5, 3.5, 3.5])
