import io
import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import durbin_watson, jarque_bera

import gramfit as gf

FORMULA = "y ~ x + z + g + x:g"
B = np.arange(1.0, 6), np.array([1.0, 3, 2, 5, 4])


def table(rows=300):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.lognormal(size=rows), "z": rng.normal(size=rows)})
    frame["g"] = rng.choice(list("abc"), rows)
    frame["w"] = rng.integers(0, 4, rows)
    frame["y"] = frame.x + (frame.g == "b") + rng.standard_t(6, rows) * np.exp(frame.z / 8)
    frame.loc[[0, 17], "x"] = frame.loc[40, "y"] = frame.loc[41, "g"] = np.nan
    return frame


def assert_equals_statsmodels(found, fit, row_of=None):
    residuals, design = np.asarray(fit.wresid), fit.model.wexog
    jb = jarque_bera(residuals)
    assert_allclose([*found.jarque_bera[:2], found.skewness, found.kurtosis], jb, rtol=1e-8)
    with_constant = sm.add_constant(fit.model.exog)
    assert_allclose(found.breusch_pagan[:2], het_breuschpagan(residuals, with_constant)[:2])
    assert_allclose(found.durbin_watson.statistic, durbin_watson(residuals))
    assert_allclose(found.quantiles, np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1]))
    assert (found.n, found.are_fitted_rows) == (len(residuals), True)
    leverage = (np.linalg.qr(design)[0] ** 2).sum(1)
    standardized = residuals / np.sqrt(fit.scale * (1 - leverage))
    distance = standardized**2 * leverage / (1 - leverage) / design.shape[1]
    row_of = np.asarray(fit.resid.index if row_of is None else row_of)
    _, first_copies = np.unique(row_of, return_index=True)
    for name, values in (("leverage", leverage), ("cooks_distance", distance)):
        listed, top = getattr(found, name), first_copies[np.argsort(-values[first_copies])[:10]]
        assert_array_equal(listed["row"], row_of[top])
        assert_allclose(listed[name], values[top])
        assert_allclose(listed["standardized"], standardized[top])
        assert_allclose(listed["residual"], fit.resid.iloc[top])


def summary_of(found):
    return [*found.quantiles, *found.table()["statistic"], *found.cooks_distance["cooks_distance"]]


@pytest.mark.parametrize("formula", [FORMULA, "y ~ x + z - 1", "np.abs(y) ~ np.log(x) + C(w)"])
@pytest.mark.parametrize("rows", [300, 150_000])
def test_equals_statsmodels(formula, rows):
    frame = table(rows)
    assert_equals_statsmodels(gf.lm(formula, frame).diagnose(frame), smf.ols(formula, frame).fit())


def test_precision_weights_and_a_condition():
    frame = table()
    found = gf.lm(FORMULA, frame, weights="w", where="z < 1").diagnose(frame)
    kept = frame[(frame.w > 0) & (frame.z < 1)].dropna()
    assert_equals_statsmodels(found, smf.wls(FORMULA, kept, weights=kept.w).fit())


def test_frequency_weights_equal_repeated_rows():
    frame = table()
    found = gf.lm(FORMULA, frame, weights="w", weight_kind="frequency").diagnose(frame)
    repeated = smf.ols(FORMULA, frame.loc[frame.index.repeat(frame.w)].reset_index()).fit()
    assert_equals_statsmodels(found, repeated, frame.index.repeat(frame.w)[repeated.resid.index])


def test_weights_as_an_array_equal_r():
    # m <- lm(y ~ x, weights = c(2, 1, 3, 1, 2)); hatvalues(m); cooks.distance(m); rstandard(m)
    w = [2, 1, 3, 1, 2]
    model = gf.fit(*B, weights=w)
    found = model.diagnose(*B, weights=w).leverage.to_pandas().sort_index()
    assert_allclose(
        found["leverage"], [0.6666666667, 0.1666666667, 0.3333333333, 0.1666666667, 0.6666666667]
    )
    assert_allclose(
        found["cooks_distance"],
        [0.04347826087, 0.08695652174, 0.2934782609, 0.1704347826, 0.1739130435],
    )
    assert_allclose(
        found["standardized"],
        [-0.2085144141, 0.9325048082, -1.083472678, 1.305506732, -0.4170288281],
    )
    with pytest.raises(gf.DataError, match="give it here too"):
        model.diagnose(*B)
    with pytest.raises(gf.DataError, match="were not 'w'"):
        model.diagnose(*B, weights="w")
    with pytest.raises(gf.DataError, match="had no weights"):
        gf.fit(*B).diagnose(*B, weights=w)


def test_leverage_far_from_zero():
    x, y = B[0] + 1_700_000_000, B[1]
    found = gf.fit(x, y).diagnose(x, y).leverage.to_pandas().sort_index()
    assert_allclose(found["leverage"], [0.6, 0.3, 0.2, 0.3, 0.6], rtol=1e-12)


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_the_units_of_the_response_do_not_matter(scale):
    x, y = B
    plain, scaled = (gf.fit(x, values).diagnose(x, values) for values in (y, y * scale))
    assert_allclose(summary_of(scaled)[5:], summary_of(plain)[5:])


def test_every_source_gives_the_same_in_one_pass(tmp_path):
    frame = table()
    frame.to_csv(tmp_path / "rows.csv", index=False)
    frame.to_parquet(tmp_path / "rows.parquet", row_group_size=70)
    model = gf.lm(FORMULA, frame, weights="w")
    expected = model.diagnose(frame)
    pieces = (frame[at : at + 1] if at < 3 else frame[at:] for at in range(4))
    text = io.BytesIO((tmp_path / "rows.csv").read_bytes())
    for source in (tmp_path / "rows.csv", tmp_path / "rows.parquet", pieces, text):
        found = model.diagnose(source)
        assert_allclose(summary_of(found), summary_of(expected), rtol=1e-10)
        assert_array_equal(found.leverage["row"], expected.leverage["row"])


def test_a_refit_a_group_and_one_of_several_responses_keep_their_rows():
    frame = table()
    refitted = gf.lm(FORMULA, frame).refit("y ~ z").diagnose(frame)
    assert_equals_statsmodels(refitted, smf.ols("y ~ z", frame.dropna()).fit())
    group = gf.lm("y ~ x", frame, by="g", where="z < 1")["b"].diagnose(frame)
    assert_equals_statsmodels(group, smf.ols("y ~ x", frame.query("g == 'b' and z < 1")).fit())
    kept = frame.dropna().reset_index()
    second = gf.fit(kept[["x"]], kept[["z", "y"]])["y"].diagnose(kept[["x"]], kept.y)
    assert_equals_statsmodels(second, smf.ols("y ~ x", kept).fit())
    clustered = gf.lm("y ~ x", frame, cluster="g").diagnose(frame)
    assert_equals_statsmodels(clustered, smf.ols("y ~ x", frame.dropna()).fit())


def test_ridge_leverage_is_the_diagonal_of_its_hat_matrix():
    found = gf.fit(*B, alpha=10).diagnose(*B).leverage.to_pandas().sort_index()
    assert_allclose(found["leverage"], 1 / 5 + (B[0] - 3) ** 2 / 20)


def test_other_rows_are_pointed_out():
    frame = table()
    model = gf.lm(FORMULA, frame)
    assert model.diagnose(frame[:100]).findings[0].startswith("These are not exactly the rows")
    assert not model.diagnose(frame.assign(y=frame.y + 1)).are_fitted_rows
    with pytest.raises(gf.DataError, match=r"'new'.*Give the rows"):
        model.diagnose(frame.assign(g="new"))
    with pytest.raises(gf.DataError, match="none of the 300 rows"):
        model.diagnose(frame.assign(y=np.nan))


def test_fits_that_leave_nothing_to_test():
    x = np.arange(6.0)
    for model, y in ((gf.fit(x, 0.1 * x), 0.1 * x), (gf.fit(x[:2], x[:2] + 1), x[:2] + 1)):
        found = model.diagnose(x[: len(y)], y)
        assert np.isnan(found.table()["p"]).all()
        assert "cannot be tested" in repr(found)
    frame = {"g": list("aaabbc"), "y": [1, 2, 4, 5, 7, 9]}
    found = gf.lm("y ~ g", frame).diagnose(frame)
    assert found.leverage["row"][0] == 5
    assert 5 not in found.cooks_distance["row"]
    assert np.isnan(gf.lm("y ~ 1", frame).diagnose(frame).breusch_pagan.p)


@pytest.mark.parametrize(
    ("spoil", "sentence"),
    [
        (lambda x, e: (x, e), "consistent with a normal"),
        (lambda x, e: (x, np.exp(e)), "skewed to the right"),
        (lambda x, e: (x, e * x), "Classical standard errors may be off"),
        (lambda x, e: (x, e + np.roll(e, 1)), "may be too small"),
        (lambda x, e: (np.r_[x[:-1], 40], e), "Leverage is high in row 399"),
        (lambda x, e: (np.r_[x[:-1], 9], np.r_[e[:-1], 30]), "Leaving out row 399"),
    ],
)
def test_findings(spoil, sentence):
    rng = np.random.default_rng(1)
    x, errors = spoil(rng.uniform(size=400), rng.normal(size=400))
    found = gf.fit(x, x + errors).diagnose(x, x + errors)
    assert sentence in " ".join(found.findings)
    assert max(map(len, repr(found).splitlines())) <= 80


def test_the_result_serialises():
    found = pickle.loads(pickle.dumps(gf.fit(*B).diagnose(*B)))
    members = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert members["durbin_watson"]["statistic"] == pytest.approx(12.76 / 3.6)
    assert "<li>" in found._repr_html_()


def test_many_rows_take_constant_memory_and_keep_close_quantiles():
    rng = np.random.default_rng(0)
    x = rng.random(4_400_000, dtype=np.float32)
    y = x + rng.standard_exponential(len(x), dtype=np.float32)
    y[5] = 1e7
    model = gf.fit(x, y)
    model.diagnose(x[:100], y[:100])
    peaks = []
    for rows in (len(x) // 3, len(x)):
        tracemalloc.start()
        found = model.diagnose(x[:rows], y[:rows])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
    expected = np.quantile(model.residuals(x, y), [0, 0.25, 0.5, 0.75, 1])
    assert_allclose(found.quantiles, expected, rtol=2**-13)
    assert found.quantiles[[0, -1]].tolist() == expected[[0, -1]].tolist()
