"""Marginal effects and means.

R's figures are those of marginaleffects 0.32 on `make_table()`, with numderiv=list("fdcenter",
eps=1). That is exact for a linear model, where the default step leaves errors with few digits.
"""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gramfit as gf
from gramfit.plan.derivatives import FUNCTION_RULES
from support import close, make_table, same_bits

FORMULA = "y ~ g*a + I(a^2) + log(b)*h + ns(c, 3)"
ROWS = make_table()
MODEL = gf.lm(FORMULA, ROWS)


def same_figures(table, estimates, errors, digits=9):
    close(table["estimate"], estimates, digits)
    close(table["se"], errors, digits)


def by_hand(model, design):
    """The estimate and error of an average row."""
    row = np.nanmean(design, axis=0)
    return row @ model.coef, np.sqrt(row @ model.cov @ row)


def numerical_slope(model, rows, name, step=1e-6):
    above, below = (model.predict(rows.assign(**{name: rows[name] + x})) for x in (step, -step))
    return np.nanmean(above - below) / (2 * step)


def test_slopes_equal_r():
    # avg_slopes(m, variables=c("a", "b", "c"), eps=1e-5)
    table = MODEL.marginal_effects(["a", "b", "c"], ROWS)
    assert list(table) == ["term", "estimate", "se", "t", "p", "low", "high"]
    close(table["estimate"], [2.266141937141, -1.109789959663, 0.277233112109], 8)
    close(table["se"], [0.0837843790377, 0.2146234954597, 0.1834547408943], 8)


def test_levels_equal_r():
    # avg_predictions(m, variables="g") and avg_comparisons(m, variables="g")
    means, effects = MODEL.marginal_means("g", ROWS), MODEL.marginal_effects("g", ROWS)
    assert means.labels + effects.labels == ["g[u]", "g[v]", "g[w]", "g[v] - g[u]", "g[w] - g[u]"]
    estimates = [8.54594359842, 12.78200610003, 7.91029450097]
    same_figures(means, estimates, [0.238890308745, 0.307195405640, 0.386851184211])
    same_figures(effects, [4.236062501605, -0.635649097449], [0.390014996108, 0.454391432719])


def test_pairs_are_adjusted():
    # p.adjust(avg_comparisons(m, variables=list(g="pairwise"), df=287)$p.value, "holm")
    table = MODEL.marginal_effects("g", ROWS, pairwise=True)
    assert table.labels[2] == "g[w] - g[v]"
    close(table["p"], [9.02105444491e-23, 1.62922104267e-01, 1.91168351737e-19], 8)
    close(table["high"] - table["estimate"], stats.t.isf(0.025 / 3, 287) * table["se"])


def test_robust_errors_groups_and_weights_equal_r():
    # avg_slopes(m, variables="a", by="h", vcov="HC3", eps=1e-5)
    for by in ("h", ROWS.h.to_numpy()):
        table = gf.lm(FORMULA, ROWS, cov="HC3").marginal_effects("a", ROWS, by=by)
        assert table.labels == [("p", "a"), ("q", "a")]
        same_figures(table, [2.28375446147, 2.23897685724], [0.0749454371010, 0.0754212300338])
    # avg_predictions(m, variables=list(a=c(3, 7)), wts="w", vcov=vcovCL(m, ~firm, type="HC1"))
    table = gf.lm(FORMULA, ROWS, cluster="firm").marginal_means("a", ROWS, at=[3, 7], weights="w")
    same_figures(table, [5.41041001377, 14.51651861139], [0.288059713425, 0.285608195520])
    close(table["p"], 2 * stats.t.sf(table["t"], 19))


@pytest.mark.parametrize(
    "terms",
    [
        *(f"{name}(b / 5 + {int(name == 'acosh')})" for name in FUNCTION_RULES),
        "I(b^c) + I(2^b / (a - b^2 - 40)) + log(b, 3) + log(7, b + 1) + I(-b %% 0.7)",
        "pmin(b, 2) + pmax(c, b - 2) + ifelse(c > 0, log(c * b), b^2) + I(pmax(b - 3, 0)^0.5)",
        "bs(b, 6) + bs(log(b), degree=1, df=3):g + offset(b^3)",
        "poly(b, c, degree=3) + scale(b):h",
        "gauss(b, c, 3) + sigmoid(b, 3)",
        "fourier(b, 2) + wavelet(b, 2, 'ricker')",
    ],
)
def test_every_term_has_its_slope(terms):
    model = gf.lm(f"y ~ {terms}", ROWS)
    close(model.marginal_effects("b", ROWS)["estimate"], numerical_slope(model, ROWS, "b"), 6)


def test_a_basis_of_ones_own_on_arrays():
    x = ROWS.b.to_numpy()
    model = gf.fit(x, ROWS.y.to_numpy(), basis=lambda rows: np.hstack((rows, np.sin(rows))))
    expected = model.coef[1] + model.coef[2] * np.cos(x).mean()
    close(model.marginal_effects("x0", x)["estimate"], expected, 8)


def test_jumps_are_no_slope():
    rows = ROWS.assign(years=ROWS.a.round())
    model = gf.lm("y ~ years + I(years >= 5) + floor(b)", rows)
    table = model.marginal_effects("years", rows)
    same_figures(table, model.coef[1], model.se[1], 14)
    assert "leaves out the jumps" in table.notes[0]
    step = model.marginal_effects("years", rows, at=[4, 5])
    close(step["estimate"], model.coef[1] + model.coef[2])
    close(model.marginal_effects("I(years >= 5)", rows)["estimate"], model.coef[2])
    assert not gf.lm("floor(a) ~ b", rows, where="b > 2").marginal_effects("b", rows).notes
    with pytest.raises(gf.DataError, match="only jumps"):
        model.marginal_effects("b", rows)


@pytest.mark.parametrize(
    ("formula", "name", "values"),
    [
        ("y ~ g*h + I(g == 'v'):a + offset(c)", "g", ["u", "v", "w"]),
        ("y ~ C(count) + count:a + g - 1", "count", [1, 2, 3]),
        ("y ~ flag*a + I(flag * b)", "flag", [False, True]),
        ("y ~ C(firm)*c + g", "firm", range(20)),
    ],
)
def test_a_variable_is_set_wherever_it_is_used(formula, name, values):
    rows = ROWS.assign(flag=ROWS.c > 0.3, a=ROWS.a.mask(ROWS.index % 7 == 0))
    model = gf.lm(formula, rows)
    expected = [np.nanmean(model.predict(rows.assign(**{name: each}))) for each in values]
    means = model.marginal_means(name, rows)
    close(means["estimate"], expected)
    close(means["se"][1], by_hand(model, model.design(rows.assign(**{name: values[1]})))[1])
    close(model.marginal_effects(name, rows)["estimate"], np.subtract(expected, expected[0])[1:])


def test_an_empty_cell_determines_nothing():
    rows = ROWS[(ROWS.g != "u") | (ROWS.h != "q")]
    model = gf.lm("y ~ g*h + a", rows)
    table = model.marginal_means("g", rows)
    assert np.isnan(table["estimate"]).tolist() == [True, False, False]
    assert "cannot determine" in table.notes[0]
    close(table["estimate"][1], model.predict(rows.assign(g="v")).mean())
    within = model.marginal_means("g", rows, where="h == 'p'")
    close(within["estimate"][0], model.predict(rows[rows.h == "p"].assign(g="u")).mean())


def test_powers_far_from_zero_keep_their_digits():
    near = gf.lm("y ~ k + I(k^2) + I(k^3) + g", rows := ROWS.assign(k=ROWS.firm))
    far = gf.lm("y ~ k + I(k^2) + I(k^3) + g", shifted := ROWS.assign(k=ROWS.firm + 20_000))
    for method, name in ((gf.Model.marginal_effects, "k"), (gf.Model.marginal_means, "g")):
        expected = method(near, name, rows)
        same_figures(method(far, name, shifted), expected["estimate"], expected["se"], 9)


def test_frequencies_repeat_rows():
    model = gf.lm("y ~ g * log(b)", ROWS, weights="count", weight_kind="frequency")
    repeated = ROWS.loc[ROWS.index.repeat(ROWS["count"])]
    expected = gf.lm("y ~ g * log(b)", repeated).marginal_effects(["b", "g"], repeated)
    same_figures(model.marginal_effects(["b", "g"], ROWS), expected["estimate"], expected["se"], 11)


def test_each_group_has_its_own_model():
    rows = ROWS[(ROWS.g != "w") | (ROWS.h != "q")]
    groups = gf.lm("y ~ g * log(b)", rows, by="h", cov="HC1")
    table = groups.marginal_effects(["b", "g"], rows).to_pandas()
    for key, model in groups.items():
        own = model.marginal_effects(["b", "g"], rows[rows.h == key]).to_pandas()
        close(table.loc[key].loc[own.index], own)
    assert np.isnan(table.loc[("q", "g[w] - g[u]"), "estimate"])


def test_ridge_has_estimates_alone():
    model = gf.lm("y ~ g * a", ROWS, alpha=30)
    table = model.marginal_effects("a", ROWS)
    assert list(table) == ["term", "estimate"]
    close(table["estimate"], numerical_slope(model, ROWS, "a"), 7)


def test_threads_files_and_copies_agree(tmp_path):
    rows = pd.concat([ROWS] * 400, ignore_index=True)
    one, two = (MODEL.marginal_means("g", rows, by="firm", threads=count) for count in (1, 2))
    same_bits(one["estimate"], two["estimate"])
    ROWS.to_csv(tmp_path / "rows.csv")
    copy = pickle.loads(pickle.dumps(MODEL))
    table = copy.marginal_means("g", tmp_path / "rows.csv", by="firm")
    assert table.labels == one.labels
    same_figures(table, one["estimate"], one["se"], 12)


def test_parts_on_dask_are_merged():
    frame = pytest.importorskip("dask.dataframe").from_pandas(ROWS, npartitions=3)
    for by in (None, "firm"):
        expected = MODEL.marginal_means("h", ROWS, by=by)
        table = MODEL.marginal_means("h", frame, by=by)
        same_figures(table, expected["estimate"], expected["se"], 12)


def test_the_variable_comes_first():
    with pytest.raises(TypeError, match="and then the data"):
        MODEL.marginal_effects(ROWS, "a")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MODEL.marginal_effects("w", ROWS), "no variable 'w'"),
        (lambda: MODEL.marginal_means("a", ROWS), "at="),
        (lambda: MODEL.marginal_effects("a", ROWS, pairwise=True), "two values"),
        (lambda: MODEL.marginal_means("g", ROWS, at=["z"]), "no level 'z'"),
        (lambda: MODEL.marginal_means("a", ROWS, at=[np.nan]), "finite"),
        (lambda: MODEL.marginal_effects("a", ROWS.assign(g="z")), "level 'z' of 'g'"),
        (lambda: MODEL.marginal_effects("a", ROWS, where="a > 99"), "no rows"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
