"""Newey-West and Driscoll-Kraay errors."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.api as sm

import gramfit as gf
from dependent_errors import hac, make_panel
from support import close, same_bits

PANEL = make_panel()


# se(feols(y ~ x + z, panel, vcov = NW(5) ~ row)), DK(3) ~ year and the like, from fixest 0.14.2.
# sandwich's NeweyWest(prewhite = FALSE, adjust = TRUE) gives the first too. Its vcovPL gives the
# third, after fixest's small-sample factor.
@pytest.mark.parametrize(
    ("options", "errors"),
    [
        ({"lags": 5}, [0.151037235712, 0.163484666586, 0.0438141209552]),
        ({"lags": 3, "weights": "w"}, [0.182743428536, 0.18139515348, 0.0520279247006]),
        ({"lags": 3, "time": "year"}, [1.26967611954, 0.343448284024, 0.0259832861086]),
        ({"time": "year"}, [0.992774717778, 0.371908884405, 0.0316178628181]),
        (
            {"lags": 2, "time": "year", "weights": "w"},
            [1.17921751378, 0.371570834702, 0.0478187237188],
        ),
    ],
)
def test_agrees_with_r(options, errors):
    model = gf.lm("y ~ x + z", PANEL, cov="HAC", **options)
    close(model.se, errors, 10)
    assert (model.cov_type, model.n_clusters) == ("HAC", None)
    assert model.df_test == (11 if "time" in options else 399)


@pytest.mark.parametrize("lags", [0, 1, 7, 8, 300, 399, 1000])
def test_agrees_with_statsmodels(lags):
    X = PANEL[["x", "z"]].to_numpy()
    theirs = sm.OLS(PANEL.y.to_numpy(), sm.add_constant(X)).fit(
        cov_type="HAC", cov_kwds={"maxlags": lags, "use_correction": True}
    )
    close(gf.fit(X, PANEL.y, cov="HAC", lags=lags).cov, theirs.cov_params())


def test_the_default_lags_and_saving(tmp_path):
    for options, note in (
        ({}, "rows, 4 lags), and tests have 399 df"),
        ({"time": "year", "lags": 2}, "Driscoll-Kraay by year, 12 periods, 2 lags"),
    ):
        fitted = gf.lm("y ~ x", PANEL, cov="HAC", **options)
        fitted.save(tmp_path / "model.json")
        time = PANEL.year if options else None
        for model in (fitted, gf.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
            close(model.cov, hac(model.design(PANEL), PANEL.y, options.get("lags", 4), time))
            assert any(note in each for each in model.notes)
            assert model.predict({"x": [1.0]}, "confidence").shape == (1, 3)


@pytest.mark.parametrize("formula", ["y ~ x * g", "y ~ x + g - 1", "y ~ x + C(firm)"])
@pytest.mark.parametrize("time", [None, "year"])
def test_factors(formula, time):
    panel = make_panel(3000, 280, 30)
    model = gf.lm(formula, panel, cov="HAC", lags=6, time=time, weights="w")
    expected = hac(model.design(panel), panel.y, 6, time and panel[time], panel.w)
    close(model.cov, expected, 8, 1e-12)


@pytest.mark.parametrize("lags", [0, 3, 700])
@pytest.mark.parametrize("options", [{}, {"time": "year"}, {"by": "g"}, {"folds": 3}])
def test_parts_and_threads_change_nothing(lags, options, tmp_path):
    """Some parts are shorter than the lags. Rows that are left out leave no gap."""
    panel = make_panel(6000)
    panel.loc[panel.z > 5, "x"] = np.nan
    paths = [tmp_path / f"{number}.parquet" for number in range(6)]
    for path, rows in zip(paths, np.split(np.arange(6000), [1, 3, 2500, 2502, 5990]), strict=True):
        panel.iloc[rows].to_parquet(path)
    options = {"cov": "HAC", "lags": lags, "where": "firm != 3", **options}
    one, two = (gf.lm("y ~ x + z", paths, threads=n, **options) for n in (1, 2))
    rows = panel.dropna().query("firm != 3")
    if "by" in options:
        one, two, rows = one["b"], two["b"], rows[rows.g == "b"]
    same_bits(one.cov, two.cov)
    close(one.cov, hac(one.design(rows), rows.y, lags, rows.year if "time" in options else None))


def test_a_group_with_two_codes_keeps_its_order():
    codes = pa.array(np.arange(400, dtype=np.int32) % 3)
    table = pa.table(
        {"x": PANEL.x, "y": PANEL.y, "k": pa.DictionaryArray.from_arrays(codes, list("aba"))}
    )
    model, rows = gf.lm("y ~ x", table, cov="HAC", lags=3, by="k")["a"], PANEL[PANEL.index % 3 != 1]
    close(model.cov, hac(model.design(rows), rows.y, 3))


def test_times_are_ordered_by_value(tmp_path):
    expected = gf.lm("y ~ x", PANEL, cov="HAC", lags=3, time="year").se
    number = PANEL.year - 2001
    stamps = pd.Timestamp("1969-12-30") + pd.to_timedelta(7 * number, "h")
    for time in (number * 3, number / 3, number * 1e30, number + 2**60, stamps):
        close(gf.lm("y ~ x", PANEL, cov="HAC", lags=3, time=time).se, expected)
    PANEL.assign(day=stamps).to_csv(tmp_path / "rows.csv")
    close(gf.lm("y ~ x", tmp_path / "rows.csv", cov="HAC", lags=3, time="day").se, expected)


def test_a_time_for_each_row_only_sorts_them():
    shuffled = PANEL.assign(row=np.arange(400)).sample(frac=1, random_state=1)
    model, expected = (
        gf.lm("y ~ x", shuffled, cov="HAC", time="row"),
        gf.lm("y ~ x", PANEL, cov="HAC"),
    )
    close([model.se, model.p], [expected.se, expected.p])


def test_each_group_has_its_own_periods():
    panel = make_panel(900, years=90)
    panel = panel[(panel.g != "a") | (panel.year < 2008)]
    groups = gf.lm("y ~ x", panel, cov="HAC", time="year", by="g")
    for (key, rows), lags in zip(panel.groupby("g"), (1, 3, 3), strict=True):
        close(groups[key].cov, hac(groups[key].design(rows), rows.y, lags, rows.year))


def test_frequency_weights_are_repeated_rows_of_one_time():
    count, options = PANEL.firm % 3, {"cov": "HAC", "time": "year"}
    weighted = gf.lm("y ~ x", PANEL, weights=count, weight_kind="frequency", **options)
    close(weighted.cov, gf.lm("y ~ x", PANEL.loc[PANEL.index.repeat(count)], **options).cov)


def test_offsets_and_near_collinearity_cost_no_digits():
    x = (PANEL.x * 64).round()
    plain = gf.lm("y ~ x + z", PANEL.assign(x=x), cov="HAC")
    close(gf.lm("y ~ x + z", PANEL.assign(x=x + 1.7e9), cov="HAC").se[1:], plain.se[1:])
    near = gf.lm("y ~ x + near", PANEL.assign(x=x, near=x + PANEL.z * 2.0**-26), cov="HAC")
    close(near.se[2], plain.se[2] * 2.0**26, 7)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"cov": None, "lags": 2}, ValueError, "lags= applies only to cov='HAC'"),
        ({"cov": "HC1", "time": "year"}, ValueError, "time= applies only to cov='HAC'"),
        ({"cluster": "firm"}, ValueError, "leave out cov= or cluster="),
        ({"lags": -1}, ValueError, "lags must be a whole number"),
        ({"time": "g"}, gf.DataError, "no order in time"),
        ({"time": np.ones(400)}, gf.DataError, "two times or more"),
        ({"time": np.r_[np.inf, :399]}, gf.DataError, "no date or finite number"),
        ({"weights": "firm", "weight_kind": "frequency"}, ValueError, "needs time="),
        ({"alpha": 1.0}, ValueError, "no standard errors"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        gf.lm("y ~ x", PANEL, **{"cov": "HAC", **options})


def test_sums_alone_give_no_hac_errors():
    model = gf.lm("y ~ x + z", PANEL, cov="HAC", time="year")
    with pytest.raises(gf.DataError, match="second pass"):
        model.refit("y ~ x")
    with pytest.raises(ValueError, match="applies only"):
        gf.Accumulator("y ~ x", lags=3)
    assert model.accumulator().update(PANEL[["y", "x", "z"]]).fit(cov="classical").n == 800
