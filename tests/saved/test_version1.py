"""The files in version1/ are never written again. Each comment is the call that made one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

import gramfit as gf
from support import WEIGHTS5, X5, Y5, close

FIXTURES = Path(__file__).with_name("version1")
NUMERIC_CODES = ["007", "012", "0389", "02501", "010", "007"]


@pytest.fixture(params=["as it is", "saved again"])
def load(request, tmp_path):
    def saved_again(name):
        gf.load(FIXTURES / name).save(tmp_path / name)
        return gf.load(tmp_path / name)

    return saved_again if request.param == "saved again" else lambda name: gf.load(FIXTURES / name)


def panel(levels, rows_each=4):
    i = np.arange(levels * rows_each)
    g = i * 7 % levels
    return pd.DataFrame({"x": i * i % 17, "g": g, "y": i**3 % 101, "k": i % 13, "z": g % 5})


def coded(codes):
    i = np.arange(18)
    return pd.DataFrame({"code": codes * 3, "x": i % 5, "y": i**2 % 7})


def with_intervals(reference, rows=None):
    """statsmodels' own intervals do not take their degrees of freedom from the clusters."""
    predicted = reference.get_prediction(rows)
    df = getattr(reference, "df_resid_inference", reference.df_resid)
    margins = np.outer(stats.t.ppf(0.975, df) * predicted.se_mean, [0, -1, 1])
    return predicted.predicted_mean[:, None] + margins


def agree(model, reference, rows):
    """Coefficients and errors by name, and predictions with their intervals."""
    names = list(reference.params.index)
    order = [model.names.index(name) for name in names]
    assert len(order) == model.rank
    close(model.coef[order], reference.params, absolute=1e-9)
    close(model.se[order], reference.bse)
    close(model.predict(rows, "confidence"), with_intervals(reference, rows), absolute=1e-8)


def by_k(rows):
    return {"cov_type": "cluster", "cov_kwds": {"groups": rows.k}, "use_t": True}


def test_model(load):
    # gf.lm("y ~ x", {"x": X5, "y": Y5, "w": WEIGHTS5}, weights="w", cov="HC1")
    model = load("model.json")
    close([model.se[1], model.refit(cov="classical").se[1]], [0.154526612, 0.3076527357], 8)
    close(model.coef[::-1], np.polyfit(X5, Y5, 1, w=np.sqrt(WEIGHTS5)))
    close(model.predict({"x": 6}), [5])


@pytest.mark.parametrize("name", ["accumulator.json", "accumulator_qr.json"])
def test_accumulator(load, name):
    # gf.Accumulator("log(y) ~ g", solver=...)
    #     .update({"g": list("bbcc"), "y": np.exp([3, 5, 7, 9])})
    model = load(name).update({"g": list("aacc"), "y": np.exp([1, 3, 7, 9])}).fit()
    close([*model.coef, model.sse], [2, 2, 6, 8])


def test_robust_errors_with_a_large_factor(load):
    # gf.lm("y ~ x + C(g)", rows, cov="HC0")
    i = np.arange(260)
    rows = {"x": i * i % 17, "g": i * 7 % 52, "y": i**3 % 101}
    design = np.column_stack((np.ones(260), rows["x"], np.eye(52)[rows["g"], 1:]))
    inverse = np.linalg.pinv(design)
    residuals = rows["y"] - design @ inverse @ rows["y"]
    close(load("absorbed.json").se, np.linalg.norm(inverse * residuals, axis=1))


def test_groups(load):
    # gf.lm("y ~ poly(x, 1)", {"x": X5 * 2, "y": Y5 + X5, "k": [1] * 5 + [2] * 5}, by="k")
    close(load("groups.json").predict({"x": 6, "k": [1, 2]}), [5.4, 6])


@pytest.mark.parametrize(
    ("name", "levels", "numbers", "cov", "redundant"),
    [
        ("hc1_50_levels.json", 50, ["x"], "HC1", 0),
        ("clustered_51_levels.json", 51, ["x"], "cluster", 1),
        ("hc3_redundant_levels.json", 51, ["z", "x"], "HC3", 2),
    ],
)
def test_robust_errors_around_50_levels(load, name, levels, numbers, cov, redundant):
    # gf.lm("y ~ NUMBERS + C(g)", panel(levels), ...). With 51 levels, g determines x and z.
    rows, model = panel(levels), load(name)
    design = np.column_stack((np.ones(len(rows)), rows[numbers], np.eye(levels)[rows.g, 1:]))
    ranks = [np.linalg.matrix_rank(design[:, : j + 1]) for j in range(design.shape[1])]
    kept = np.diff(ranks, prepend=0) > 0
    assert (np.isnan(model.coef).tolist(), sum(~kept)) == ((~kept).tolist(), redundant)
    options = by_k(rows) if cov == "cluster" else {"cov_type": cov, "use_t": True}
    reference = sm.OLS(rows.y, design[:, kept]).fit(**options)
    close(model.coef[kept], reference.params, absolute=1e-9)
    close(model.se[kept], reference.bse)
    close(model.predict(rows, "confidence"), with_intervals(reference), absolute=1e-8)


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("codes_text.json", ["007", "7", "038.9", "250.10", "250.1", "007"]),
        ("codes_csv.json", list(map(int, NUMERIC_CODES))),
    ],
)
def test_codes_with_leading_zeros(load, name, codes):
    # gf.lm("y ~ x + C(code)", coded(codes)), the last from a CSV file with NUMERIC_CODES
    rows = coded(codes)
    agree(load(name), smf.ols("y ~ x + C(code)", rows).fit(), rows)


def test_numerals_among_words_keep_their_levels(load):
    # gf.lm("y ~ x + C(code)", rows), which labelled the numerals by their values
    rows, model = coded(["007", "012", "038.9", "250.10", "V10", "007"]), load("codes_mixed.json")
    labels = ["7", "12", "38.9", "250.1", "V10"]
    relabelled = rows.assign(code=pd.Categorical([*labels, "7"] * 3, labels))
    reference = smf.ols("y ~ x + C(code)", relabelled).fit()
    close([model.coef, model.se], [reference.params[model.names], reference.bse[model.names]])
    close(model.predict(rows, "confidence"), with_intervals(reference))


def test_an_accumulator_knows_its_files_and_takes_new_ones(load, tmp_path):
    # gf.Accumulator("y ~ x + C(code)").update("codes.csv")
    accumulator, rows = load("accumulator_files.json"), coded(NUMERIC_CODES)
    old, new = tmp_path / "codes.csv", tmp_path / "more.csv"
    rows.to_csv(old, index=False, lineterminator="\n")
    assert accumulator.files == ["codes.csv"]
    with pytest.raises(gf.DataError, match="added already"):
        accumulator.update(old)
    more = rows.assign(y=rows.y * rows.x)
    more.to_csv(old, index=False, header=False, mode="a")
    with pytest.raises(gf.DataError, match="has grown"):
        accumulator.update(old)
    more.to_csv(new, index=False)
    both = pd.concat((rows, more), ignore_index=True).astype({"code": int})
    reference = smf.ols("y ~ x + C(code)", both).fit()
    model = accumulator.update(new).fit()
    agree(model, reference, both)
    close(model.predict(new), reference.fittedvalues[18:])


def test_an_empty_accumulator(load):
    # gf.Accumulator("y ~ x", weights="w", where="x > 0")
    rows = panel(5, 8).assign(w=lambda rows: rows.g + 1)
    kept = rows[rows.x > 0]
    model = load("accumulator_empty.json").update(rows).fit()
    agree(model, smf.wls("y ~ x", kept, weights=kept.w).fit(), rows)


def ridge(predictors, y, penalties):
    design = np.column_stack((np.ones(len(y)), predictors))
    coef = np.linalg.solve(design.T @ design + np.diag([0, *penalties]), design.T @ y)
    return coef, design @ coef


def test_ridge(load):
    # gf.lm("y ~ x + C(g)", panel(5, 8), alpha="gcv", standardize=True)
    rows, model, alpha = panel(5, 8), load("ridge.json"), 54338.63603062533
    predictors = np.column_stack((rows.x, np.eye(5)[rows.g, 1:]))
    coef, fitted = ridge(predictors, rows.y, alpha * predictors.var(axis=0))
    assert (model.alpha, model.ridge_options["alpha"]) == (alpha, "gcv")
    close(model.coef, coef)
    close(model.predict(rows), fitted)


def test_ridge_by_group(load):
    # gf.lm("y ~ x + k", panel(5, 8), alpha=2.0, by="g")
    groups = load("ridge_groups.json")
    for key, rows in panel(5, 8).groupby("g"):
        coef, fitted = ridge(rows[["x", "k"]], rows.y, [2, 2])
        close(groups[key].coef, coef)
        close(groups.predict(rows), fitted)


def test_clustered_errors_by_group(load):
    # gf.lm("y ~ x", panel(5, 8), cluster="k", by="g")
    groups = load("clustered_groups.json")
    for key, rows in panel(5, 8).groupby("g"):
        agree(groups[key], smf.ols("y ~ x", rows).fit(**by_k(rows)), rows)


def test_a_refit_keeps_the_sums_of_the_terms_that_it_left_out(load):
    # gf.lm("y ~ ns(x, 2) + k + C(g)", panel(5, 8), folds=3).refit("y ~ ns(x, 2)")
    rows, model = panel(5, 8), load("refit.json")
    # patsy's natural spline spans the same curves, with other coefficients.
    spline = f"y ~ 0 + cr(x, knots=[{rows.x.median()}])"
    reference = smf.ols(spline, rows).fit()
    close(model.predict(rows, "confidence"), with_intervals(reference, rows))
    at_zero = reference.get_prediction(rows[:1])
    close([model.coef[0], model.se[0]], [*at_zero.predicted_mean, *at_zero.se_mean])
    agree(
        model.accumulator().fit().refit("y ~ k + C(g)"), smf.ols("y ~ k + C(g)", rows).fit(), rows
    )


def test_arrays(load):
    # gf.fit(np.column_stack((x, k)), y, weights=g + 1, cov="HC2"), from panel(5, 8)
    rows, model = panel(5, 8), load("arrays.json")
    reference = smf.wls("y ~ x + k", rows, weights=rows.g + 1).fit(cov_type="HC2")
    close([model.coef, model.se], [reference.params, reference.bse])
    close(model.predict(rows[["x", "k"]].to_numpy()), reference.fittedvalues)


def test_booleans_stay_factors(load):
    # gf.lm("y ~ a + b + c + d", rows[:40])
    i, formula = np.arange(60), "y ~ a + b + c + d"
    moduli = {"a": 7, "b": 11, "c": 13, "d": 17}
    rows = pd.DataFrame({name: i * i % m < m / 2 for name, m in moduli.items()})
    rows["y"] = i**3 % 101
    model = load("booleans.json")
    agree(model, smf.ols(formula, rows[:40]).fit(), rows)
    sums, new = model.accumulator(), gf.lm(formula, rows[40:]).accumulator()
    for left, right in ((sums, new), (new, sums)):
        with pytest.raises(gf.DataError, match=r"hold 'a' as a factor.*with update"):
            left + right
    sums.update(rows[40:])
    agree(sums.fit(), smf.ols(formula, rows).fit(), rows)


def test_a_fit_that_was_wrongly_called_exact(load):
    # gf.lm("y ~ arm * dose", a trial whose placebo arm has dose 0, cov="HC1")
    model = load("zero_column.json")
    close([model.sse, model.coef[2]], [33.95640429, 1.527713088], 8)
    assert np.isnan([*model.se, model.f, model.test("dose = 0").p]).all()
    assert np.isnan(model.anova(type=2)["f"]).all()
    assert np.isnan(model.predict({"arm": "drug", "dose": 2}, "confidence")[0, 1:]).all()
    assert any("Fit the rows again" in note for note in model.notes)
    close(model.refit(cov="classical").se[2], 0.7515637244, 8)
