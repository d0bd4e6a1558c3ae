"""What a model with absorbed effects can do, and the ways in which its rows may come."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

import gramfit as gf
from gramfit.cli import main
from panels import panel
from support import close, same_bits, same_fit

FORMULA = "y ~ x1 + x2 + shift | worker + state^year"


@pytest.fixture(scope="module")
def rows():
    return panel(kept=0.6)


@pytest.fixture(scope="module")
def model(rows):
    return gf.lm(FORMULA, rows, weights="w")


@pytest.mark.parametrize("shape", [{}, {"islands": 3}])
def test_the_effects_and_slopes_give_the_predictions(shape):
    rows = panel(kept=0.5, **shape)
    model = gf.lm("y ~ x1 + offset(x2) | firm + worker + shift^year", rows)
    effects = {
        name: dict(zip(x["level"], x["effect"], strict=True))
        for name, x in model.fixed_effects.items()
    }
    fit = model.coef[0] * rows.x1 + rows.x2 + rows.firm.map(effects["firm"])
    fit += rows.worker.map(effects["worker"])
    fit += [effects["shift^year"][key] for key in zip(rows["shift"], rows.year, strict=True)]
    close(model.predict(rows), fit, absolute=1e-10)
    close(model.residuals(rows), rows.y - fit, absolute=1e-10)
    assert list(effects["firm"]) == sorted(set(rows.firm))
    assert effects["shift^year"]["day", 2010] == 0
    assert sum(value == 0 for value in effects["worker"].values()) == shape.get("islands", 1)


def test_rows_that_the_effects_do_not_determine():
    rows = panel(islands=2).query("not (shift == 'day' and year == 2010)")
    model = gf.lm("y ~ x1 | worker + firm + shift^year", rows)
    known = {"x1": 1, "worker": 0, "firm": 3, "shift": "late", "year": 2010}
    for change, message in (
        ({"worker": 999}, "did not have the level .999. of .worker."),
        ({"year": 1}, "did not have the level .1. of .year."),
        ({"shift": "day"}, "no such combination"),
        ({"firm": 20}, "no such combination"),
    ):
        with pytest.raises(gf.DataError, match=message):
            model.predict(known | change)
        new = pd.DataFrame([known, known | change, known | {"firm": None}])
        assert np.isnan(model.predict(new, unseen="nan")).tolist() == [False, True, True]


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: "id" + x.astype(str),
        lambda x: x.astype("category"),
        lambda x: x * 10**15 - 7,
        lambda x: x / 3,
        lambda x: pd.Timestamp("2020-01-01") + pd.to_timedelta(x, "D"),
    ],
    ids=["text", "category", "large", "fraction", "date"],
)
def test_any_kind_of_column_is_a_factor(convert, rows, model):
    changed = rows.assign(worker=convert(rows.worker), year=convert(rows.year))
    other = gf.lm(FORMULA, changed, weights="w")
    same_fit(other, model)
    close(other.predict(changed), model.predict(rows), absolute=1e-10)
    assert len(other.fixed_effects["worker"]) == rows.worker.nunique()


def test_an_expression_is_a_factor(rows):
    model = gf.lm("y ~ x1 | cut(x2, c(-99, 0, 99)) + I(year > 2012) + round(w)", rows)
    columns = rows.assign(a=rows.x2 > 0, b=rows.year > 2012, c=rows.w.round())
    same_fit(model, gf.lm("y ~ x1 | a + b + c", columns))
    assert list(next(iter(model.fixed_effects.values()))["level"]) == ["(-99,0]", "(0,99]"]


def test_the_levels_of_an_expression_have_its_kind(rows, tmp_path):
    rows = rows.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(rows.year % 2, "D"))
    model = gf.lm("y ~ x1 | I(x2 > 0) + I(w > 1)^I(year %% 2) + I(day + 1)", rows)
    model.save(tmp_path / "model.json")
    for each in (model, gf.load(tmp_path / "model.json")):
        flags, pairs, days = (list(map(str, x["level"])) for x in each.fixed_effects.values())
        assert flags == ["False", "True"]
        assert pairs == ["(False, 0)", "(False, 1)", "(True, 0)", "(True, 1)"]
        assert days == ["2024-01-02", "2024-01-03"]


def test_missing_values_and_conditions_leave_no_level_behind(rows):
    holes = rows.assign(x1=rows.x1.where(rows.worker > 5), state=rows.state.where(rows.x2 < 3))
    model = gf.lm(FORMULA, holes, where="year != 2012")
    same_fit(model, gf.lm(FORMULA, holes.dropna().query("year != 2012")))
    assert model.fixed_effects["worker"]["level"][0] == 6


def test_a_dot_and_no_slopes(rows):
    assert gf.lm("y ~ . | firm", rows[["y", "x1", "firm"]]).names == ["x1"]
    model = gf.lm("y ~ 1 | firm", rows, cluster="state")
    close(model.predict(rows), rows.groupby("firm").y.transform("mean"))
    assert model.r2_within == 0
    assert "firm" in model.summary()


@pytest.mark.parametrize("responses", [2, 17])
def test_several_responses(rows, responses):
    wide = rows.assign(**{f"r{j}": np.sin(rows.y + j) for j in range(responses)})
    left = f"cbind({', '.join(f'r{j}' for j in range(responses))})"
    models = gf.lm(FORMULA.replace("y", left, 1), wide, cov="HC1")
    same_fit(models["r1"], gf.lm(FORMULA.replace("y", "r1", 1), wide, cov="HC1"))


@pytest.mark.parametrize("options", [{}, {"cov": "HC1"}, {"cluster": "firm"}])
def test_each_group_has_its_own_effects(options, tmp_path):
    rows = panel(workers=200, kept=0.9).assign(arm=lambda x: np.arange(len(x)) % 2)
    rows = pd.concat((rows.query("arm == 0 or shift != 'day'"), rows[:1].assign(arm=2)))
    gf.lm(FORMULA, rows, by="arm", **options).save(tmp_path / "groups.json")
    groups = gf.load(tmp_path / "groups.json")
    assert list(groups) == [0, 1]
    assert f"{groups[0].n_singletons + groups[1].n_singletons} singletons" in groups.summary()
    fits = groups.predict(rows, unseen="nan")
    for arm in groups:
        expected = gf.lm(FORMULA, rows[rows.arm == arm], **options)
        same_fit(groups[arm], expected)
        close(fits[rows.arm == arm], expected.predict(rows[rows.arm == arm]), absolute=1e-9)


def test_streams_accumulators_and_merges(rows, model):
    pieces = [rows[::-1][start : start + 50] for start in range(0, len(rows), 50)]
    same_fit(gf.lm(FORMULA, iter(pieces), weights="w"), model)
    parts = [gf.Accumulator(FORMULA, weights="w").update(piece) for piece in pieces]
    parts[1::2] = [pickle.loads(pickle.dumps(part)) for part in parts[1::2]]
    same_fit(sum(parts).fit(), model)
    first = gf.lm(FORMULA, rows[:300], weights="w", cluster="firm")
    before = first.predict(rows[:300])
    same_fit(first.accumulator().update(rows[300:]).fit(cov="classical"), model)
    same_bits(first.predict(rows[:300]), before)


def test_a_pair_may_have_more_rows_than_32_bits_count():
    rows = panel(workers=5, firms=3)
    sums = gf.Accumulator("y ~ x1 | worker + firm").update(rows)
    expected = sums.fit()
    for _ in range(34):
        sums = sums + pickle.loads(pickle.dumps(sums))
    assert sums.fit().n == len(rows) * 2**34
    close(sums.fit().coef, expected.coef, 12)


@pytest.mark.parametrize("options", [{}, {"weights": "w", "cluster": "firm"}])
def test_saving_and_pickling(rows, options, tmp_path):
    model = gf.lm(FORMULA, rows, **options)
    model.save(tmp_path / "model.json")
    for other in (gf.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        same_bits(other.predict(rows), model.predict(rows))
        same_fit(other, model)
        assert other.summary() == model.summary()


def test_tests_refits_and_tables_by_term(rows):
    rows = rows[rows.duplicated("worker", keep=False)].rename(columns={"shift": "turn"})
    model = gf.lm("y ~ x1 + x2 + turn | worker + firm", rows)
    effects = "y ~ C(worker) + C(firm)"
    fits = [smf.ols(effects + terms, rows).fit() for terms in ("", "+x1", "+x1+x2", "+x1+x2+turn")]
    close(model.test("x1 + x2 = 0.5").p, fits[3].t_test("x1 + x2 = 0.5").pvalue)
    close(model.f, fits[3].compare_f_test(fits[0])[0])
    close(model.anova(type=1)["ss"][:3], anova_lm(*fits).ss_diff[1:])
    close(model.anova(type=3)["ss"][2], fits[2].ssr - fits[3].ssr)
    close(model.anova()["ss"], [fits[0].ess, fits[0].ssr - model.sse, fits[3].ssr, model.sst])
    for formula in ("y ~ x1 | worker + firm", ". ~ . - x2 - turn", "y ~ x1"):
        small = model.refit(formula)
        assert small.formula == "y ~ x1 | worker + firm"
        close(small.se, fits[1].bse["x1"])
    close(gf.compare(small, model)["f"][1], fits[3].compare_f_test(fits[1])[0])
    fewer = gf.lm("y ~ x1 | worker", rows)
    expected = fits[3].compare_f_test(smf.ols("y ~ x1 + C(worker)", rows).fit())[0]
    close(gf.compare(fewer, model)["f"][1], expected)
    assert np.isnan(gf.compare(gf.lm("y ~ x1 | year", rows), model)["f"][1])
    within = [smf.ols(f"{x} ~ C(worker) + C(firm)", rows).fit().resid for x in ("x1", "x2")]
    two = model.refit("y ~ x1 + x2")
    close([two.vif(), two.vif(terms=True)["vif"]], 1 / (1 - np.corrcoef(within)[0, 1] ** 2))


@pytest.mark.parametrize(
    ("absorbed", "dummies"),
    [
        ("firm + state^year", "C(firm) + state:C(year)"),
        ("state", "C(state, ref='c')"),
        ("I(w > 1) + round(w / 9)", "(w > 1) + C(round(w / 9))"),
    ],
)
def test_absorbed_effects_are_compared_with_their_dummies(absorbed, dummies):
    rows = panel(firms=5).assign(firm=lambda x: x.worker % 7, w=lambda x: x.w.clip(0, 6))
    forms = f"y ~ {{}} | {absorbed}", f"y ~ {{}} + {dummies}"
    same = gf.compare(*(gf.lm(form.format("x1"), rows) for form in forms))
    assert same["df"][1] == 0
    assert np.isnan(same["f"][1])
    for small, large in (forms, forms[::-1]):
        for cov in ("classical", "HC1"):
            full = gf.lm(large.format("x1 + x2"), rows, cov=cov)
            table = gf.compare(gf.lm(small.format("x1"), rows), full)
            close([table["df"][1], table["f"][1]], [1, full["x2"].t ** 2])


def test_the_dummies_that_absorbed_effects_lack_are_tested():
    rows = panel().rename(columns={"shift": "turn"})
    fits = [smf.ols(f"y ~ x1 + state{x}", rows).fit() for x in ("", " + turn")]
    fewer, more = gf.lm("y ~ x1 + state", rows), gf.lm("y ~ x1 | state + turn", rows)
    close(gf.compare(fewer, more)["f"][1], fits[1].compare_f_test(fits[0])[0])
    robust = gf.lm("y ~ x1 + state + turn", rows, cov="HC1")
    expected = fits[1].get_robustcov_results("HC1").f_test("turn[T.late] = turn[T.night] = 0")
    close(gf.compare(gf.lm("y ~ x1 | state", rows), robust)["f"][1], expected.fvalue)
    # Effects have no robust covariance.
    assert np.isnan(gf.compare(fewer, gf.lm(more.formula, rows, cov="HC1"))["f"][1])
    assert np.isnan(gf.compare(gf.lm("y ~ x1 | year", rows), robust)["f"][1])


def test_diagnostics_leave_out_singletons():
    rows = panel(kept=0.4)
    model = gf.lm("y ~ x1 + shift | worker", rows)
    kept = rows[rows.duplicated("worker", keep=False)]
    found = model.diagnose(rows)
    expected = gf.lm("y ~ x1 + shift + C(worker)", kept).diagnose(kept)
    assert found.are_fitted_rows
    assert found.n == len(kept)
    close(found.jarque_bera.statistic, expected.jarque_bera.statistic)
    close(found.leverage["leverage"], expected.leverage["leverage"])
    assert found.breusch_pagan.df == 3
    assert len(model.plot(rows).axes) == 4


def test_the_summary_and_the_command_line(rows, model, tmp_path, capsys):
    summary = model.summary()
    assert f"within R² = {model.r2_within:.4f}" in summary
    assert f"{model.n_singletons} singletons" in summary
    lines = [line.split() for line in summary.splitlines()]
    assert ["state^year", "30"] in lines
    assert ["worker", str(rows.worker.nunique() - model.n_singletons)] in lines
    rows.to_csv(tmp_path / "rows.csv", index=False)
    assert main(["fit", FORMULA, str(tmp_path / "rows.csv"), "--weights", "w", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    close([printed["r2_within"], printed["n_singletons"]], [model.r2_within, model.n_singletons])


@pytest.mark.parametrize("options", [{"cov": "HC3"}, {"alpha": 1.0}, {"folds": 5}], ids=str)
def test_what_means_nothing_is_refused_before_any_row_is_read(rows, options):
    with pytest.raises(ValueError, match="absorbed effects"):
        gf.lm(FORMULA, rows.assign(x1=np.inf), **options)


def test_what_a_model_refuses(rows, model):
    for call in (lambda: model.predict(rows, "confidence"), lambda: model.influence(rows)):
        with pytest.raises(gf.DataError, match="effects are not among its coefficients"):
            call()
    with pytest.raises(gf.FormulaError, match="a refit keeps the absorbed effects"):
        model.refit("y ~ x1 | worker")
    with pytest.raises(gf.DataError, match="absorbed effects"):
        model.accumulator().decay(0.5)
    plain = gf.lm("y ~ x1", rows)
    assert (plain.fixed_effects, plain.n_singletons, plain.r2_within) == ({}, 0, plain.r2)


def test_accumulators_are_equal_only_with_the_same_sums_by_level():
    rows = {"y": [1, 2, 4, 8], "a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}
    first = gf.Accumulator("y ~ 1 | a + b").update(rows)
    assert first == pickle.loads(pickle.dumps(first))
    assert first != gf.Accumulator("y ~ 1 | a + b").update({**rows, "b": [0, 1, 1, 0]})


def test_absorbed_intervals_are_listed_in_their_own_order():
    rows = {"y": [1, 3, 5, 7, 10, 14], "age": [1, 2, 5, 6, 20, 30]}
    (table,) = gf.lm("y ~ 1 | cut(age, c(0, 2, 10, 50))", rows).fixed_effects.values()
    assert table["level"].tolist() == ["(0,2]", "(2,10]", "(10,50]"]
    close(table["effect"], [2, 6, 12])
