"""Four booleans or more are summed as 0/1 columns, and must still behave as factors."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import gramfit as gf

FLAGS = list("abcde")
FORMULA = "y ~ a + b + c + d + e + g + x"
AS_FACTORS = "y ~ C(a) + C(b) + C(c) + C(d) + C(e) + g + x"


@pytest.fixture
def frame():
    random = np.random.default_rng(3)
    data = pd.DataFrame(random.random((240, 5)) < [0.5, 0.1, 0.3, 0.8, 0.4], columns=FLAGS)
    data["g"] = random.choice(["p", "q", "r"], 240)
    data["x"] = random.normal(size=240)
    data["y"] = data[FLAGS] @ np.arange(5.0) + data.x + random.normal(size=240)
    return data


@pytest.mark.parametrize("extra", ["", " - 1", " + a:x"])
def test_agrees_with_statsmodels(frame, extra):
    model, peer = gf.lm(FORMULA + extra, frame), smf.ols(FORMULA + extra, frame).fit()
    assert sorted(model.names) == sorted(peer.params.index)
    assert_allclose(model.coef, peer.params[model.names])
    assert_allclose(model.se, peer.bse[model.names])
    assert_allclose(model.predict(frame), peer.fittedvalues)


def test_every_source_gives_the_same_model(frame, tmp_path):
    frame = frame.astype({"b": "boolean"})
    frame.loc[[3, 50], "b"] = pd.NA
    peer = smf.ols(FORMULA, frame.dropna().astype({"b": bool})).fit()
    frame.to_csv(tmp_path / "rows.csv", index=False)
    frame.to_parquet(tmp_path / "rows.parquet")
    models = [gf.lm(FORMULA, x) for x in (frame, tmp_path / "rows.csv", tmp_path / "rows.parquet")]
    for model in (*models, gf.fit(frame, "y", missing="drop")):
        assert model.names == list(peer.params.index)
        assert_allclose(model.coef, peer.params)
        assert "2 dropped for missing values (2 in b)" in str(model.summary())
        assert np.flatnonzero(np.isnan(model.predict(frame))).tolist() == [3, 50]


@pytest.mark.parametrize("extra", ["", " - 1", " + g:x"])
@pytest.mark.parametrize("kind", [1, 2, 3])
def test_tables_are_those_of_factors(frame, extra, kind):
    model, factors = gf.lm(FORMULA + extra, frame), gf.lm(AS_FACTORS + extra, frame)
    assert_allclose(model.anova(type=kind)["ss"], factors.anova(type=kind)["ss"])
    assert_allclose(model.vif(terms=True)["vif"], factors.vif(terms=True)["vif"])


@pytest.mark.parametrize("intercept", [True, False])
def test_hundreds_of_booleans(intercept):
    random = np.random.default_rng(0)
    X, y = random.random((900, 400)) < 0.3, random.normal(size=900)
    model = gf.fit(pd.DataFrame(X).add_prefix("f"), y, intercept=intercept)
    design = np.column_stack([np.ones(900) if intercept else ~X[:, 0], X]).astype(float)
    assert_allclose(model.coef, np.linalg.lstsq(design, y)[0], atol=1e-11)
    assert model.names[-1] == "f399[T.True]"


@pytest.mark.parametrize("value", [False, True])
def test_a_constant_boolean_is_aliased(frame, value):
    model = gf.lm(FORMULA, frame[frame.c == value])
    assert model.aliased == ["c[T.True]"]
    with pytest.raises(gf.DataError, match="cannot determine this row"):
        model.predict(frame)
    assert_allclose(np.isnan(model.predict(frame, unseen="nan")), frame.c != value)


@pytest.mark.parametrize("value", [False, True])
def test_a_boolean_that_is_constant_in_a_group(frame, value):
    is_absent = (frame.g == "q") & (frame.c != value)
    models = gf.lm("y ~ a + b + c + d + e", frame[~is_absent], by="g")
    assert (models["p"].aliased, models["q"].aliased) == ([], ["c[T.True]"])
    with pytest.raises(gf.DataError, match="cannot determine this row"):
        models.predict(frame)
    assert_allclose(np.isnan(models.predict(frame, unseen="nan")), is_absent)


def test_ridge(frame):
    model, factors = gf.lm(FORMULA, frame, alpha=2.0), gf.lm(AS_FACTORS, frame, alpha=2.0)
    assert_allclose(model.coef, factors.coef)
    assert gf.lm(FORMULA, frame[frame.c], alpha=2.0).coef[3] == 0


def test_other_values_are_refused(frame):
    model = gf.lm(FORMULA, frame)
    assert_allclose(model.predict(frame.astype({"a": int})), model.predict(frame))
    with pytest.raises(gf.DataError, match="row 0: column 'a' holds numbers"):
        model.predict(frame.assign(a=2))


def test_a_late_word_is_refused(frame, tmp_path):
    rows = pd.concat([frame] * 400 + [frame.head(1).assign(c="maybe")])
    rows.to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(gf.DataError, match="maybe"):
        gf.lm(FORMULA, tmp_path / "rows.csv")


def test_refits(frame):
    model = gf.lm("y ~ g + a + b + c + d + e", frame)
    for formula in ("y ~ b + d", "y ~ g + a + b - 1"):
        refit, peer = model.refit(formula), smf.ols(formula, frame).fit()
        assert refit.names == list(peer.params.index)
        assert_allclose(refit.coef, peer.params)
    with pytest.raises(gf.FormulaError, match="without an intercept a needs a column for False"):
        model.refit("y ~ a + b - 1")


def test_a_model_of_few_booleans_is_nested_in_one_of_many(frame):
    table = gf.compare(gf.lm("y ~ a + b", frame), gf.lm(FORMULA, frame))
    small, large = (smf.ols(formula, frame).fit() for formula in ("y ~ a + b", FORMULA))
    assert_allclose(table["f"][1], large.compare_f_test(small)[0])


def test_saving_and_merging(frame, tmp_path):
    gf.lm(FORMULA, frame[:100]).save(tmp_path / "model.json")
    sums = gf.load(tmp_path / "model.json").accumulator()
    merged = sums + gf.lm(FORMULA, frame[100:]).accumulator()
    assert_allclose(merged.fit().coef, smf.ols(FORMULA, frame).fit().params)


def test_a_plot_shows_both_values(frame):
    pytest.importorskip("matplotlib")
    model = gf.lm(FORMULA, frame)
    assert model.plot(frame, kind="fit").axes[0].get_xlabel() == "x"
    axes = model.plot(frame, kind="fit", x="c").axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["False", "True"]
