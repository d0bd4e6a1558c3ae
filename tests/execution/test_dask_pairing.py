"""Columns beside a Dask collection meet the right rows, and keep what they were."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramfit as gf

N = 600
RANDOM = np.random.default_rng(0)
LEFT = pd.DataFrame({"key": RANDOM.permutation(N), "x": RANDOM.normal(size=N)})
WHOLE = LEFT.assign(
    y=1 + 2 * LEFT.x + RANDOM.normal(size=N),
    w=RANDOM.uniform(0.5, 2, N),
    g=RANDOM.choice(list("abcde"), N),
)
RIGHT = WHOLE.drop(columns="x").sort_values("key")


def merged():
    return dd.from_pandas(LEFT, 3).merge(dd.from_pandas(RIGHT, 4), on="key", broadcast=False)


@pytest.fixture(params=["merge", "filtered merge", "parquet"])
def lazy_and_local(request, tmp_path):
    if request.param == "parquet":
        dd.from_pandas(WHOLE.assign(note="long text " * 20), 8).to_parquet(tmp_path)
        return dd.read_parquet(tmp_path), WHOLE
    lazy = merged()
    return (lazy, WHOLE) if request.param == "merge" else (lazy[lazy.w > 1], WHOLE[WHOLE.w > 1])


def test_columns_of_one_frame(lazy_and_local):
    d, local = lazy_and_local
    model = gf.fit(d[["x"]], d["y"], weights=d["w"], cluster=d["g"])
    expected = gf.lm("y ~ x", local, weights="w", cluster="g")
    assert_allclose([model.coef, model.se], [expected.coef, expected.se], rtol=1e-10)
    slope, intercept = np.polyfit(local.x, 2 * local.y, 1)
    assert_allclose(gf.fit(d["x"], 2 * d["y"]).coef, [intercept, slope], rtol=1e-10)

    errors = local.y - model.coef[0] - model.coef[1] * local.x
    score = model.score(d[["x"]], d["y"], weights=d["w"])
    assert score.mse == pytest.approx(np.average(errors**2, weights=local.w), rel=1e-10)
    assert_allclose(np.sort(model.residuals(d[["x"]], d["y"])), np.sort(errors), atol=1e-12)


def test_groups_and_folds_of_one_frame(lazy_and_local):
    d, local = lazy_and_local
    groups = gf.fit(d[["x"]], d["y"], by=d["g"])
    for name, rows in local.groupby("g"):
        assert_allclose(groups[name].coef, np.polyfit(rows.x, rows.y, 1)[::-1], rtol=1e-10)
    options = {"alpha": "cv", "alphas": np.geomspace(1e-2, 1e2, 100)}
    model = gf.fit(d[["x"]], d["y"], folds=d["g"], **options)
    assert model.alpha == gf.lm("y ~ x", local, folds="g", **options).alpha


def test_lazy_predictions_meet_their_rows(lazy_and_local):
    d, local = lazy_and_local
    model = gf.lm("y ~ x", local)
    result = d.assign(fit=model.predict(d, lazy=True))[["key", "x", "fit"]].compute()
    assert sorted(result.key) == sorted(local.key)
    assert_allclose(result.fit, model.coef[0] + model.coef[1] * result.x, atol=1e-12)


def test_a_shuffle_on_a_cluster(client):
    with client.as_current():
        d = merged()
        model = gf.fit(d[["x"]], d["y"], cov="HC1", client=client)
        with pytest.raises(gf.DataError, match="persist"):
            gf.fit(d[["x"]], np.zeros(N), client=client)
    assert_allclose(model.se, gf.lm("y ~ x", WHOLE, cov="HC1").se, rtol=1e-10)


@pytest.mark.parametrize(
    "pair",
    [
        lambda d: (d[["x"]], d["y"].compute().to_numpy()),
        lambda d: (d[["x"]].to_dask_array(), d["y"]),
        lambda d: (d[["x"]].to_dask_array(lengths=True), d["y"].to_dask_array(lengths=True)),
        lambda d: (d[["x"]], d["y"].to_dask_array(lengths=True)),
        lambda d: (d[["x"]].compute(), d["y"]),
        lambda d: (d[["x"]].compute().to_numpy(), d["y"].to_dask_array(lengths=True)),
    ],
)
def test_rows_in_no_fixed_order_are_refused_until_persisted(pair):
    with pytest.raises(gf.DataError, match="persist"):
        gf.fit(*pair(merged()))
    model = gf.fit(*pair(merged().persist()))
    assert_allclose(model.coef, np.polyfit(WHOLE.x, WHOLE.y, 1)[::-1], rtol=1e-10)


def test_a_column_that_is_shuffled_alone_is_refused():
    d = dd.from_pandas(WHOLE, 3)
    with pytest.raises(gf.DataError, match="persist"):
        gf.fit(d[["x"]], d.shuffle("g")["y"])


def test_rows_pair_by_position_and_not_by_index(tmp_path):
    d, expected = dd.from_pandas(WHOLE, 6), np.polyfit(WHOLE.x, WHOLE.y, 1)[::-1]
    assert_allclose(gf.fit(d[["x"]].reset_index(drop=True), d["y"]).coef, expected)
    assert_allclose(gf.fit(d[["x"]], dd.from_pandas(WHOLE.y, 4)).coef, expected)
    d.assign(note="long text " * 20).to_parquet(tmp_path)
    assert_allclose(gf.fit(dd.read_parquet(tmp_path)[["x"]], WHOLE.y.to_numpy()).coef, expected)


@pytest.mark.parametrize("lazy", ["X", "frame", "y", "both"])
@pytest.mark.parametrize("masked", ["X", "y", "weights"])
def test_masked_values_are_missing(lazy, masked):
    gone = np.arange(N) % 7 == 0
    given = {"X": WHOLE.x.to_numpy(), "y": WHOLE.y.to_numpy(), "weights": np.ones(N)}
    given[masked] = np.ma.array(np.where(gone, 999, given[masked]), mask=gone)
    if lazy == "frame":
        given["X"] = dd.from_pandas(pd.DataFrame({"x": given["X"]}), 4)
    for name in {"X": ["X"], "frame": [], "y": ["y", "weights"], "both": given}[lazy]:
        given[name] = da.from_array(given[name], 170 if name == "X" else 250)
    model = gf.fit(given["X"], given["y"], weights=given["weights"], missing="drop")
    assert model.n_dropped == gone.sum()
    assert_allclose(model.coef, np.polyfit(WHOLE.x[~gone], WHOLE.y[~gone], 1)[::-1])


def test_nullable_and_categorical_columns_in_memory():
    y = WHOLE.y.astype("Float64").mask(WHOLE.w > 1.9)
    by = WHOLE.g.astype("category").mask(WHOLE.w < 0.6)
    groups = gf.fit(da.from_array(WHOLE[["x"]].to_numpy(), 170), y, by=by, missing="drop")
    assert list(groups) == list("abcde")
    rows = WHOLE[(WHOLE.g == "c") & WHOLE.w.between(0.6, 1.9)]
    assert_allclose(groups["c"].coef, np.polyfit(rows.x, rows.y, 1)[::-1])
