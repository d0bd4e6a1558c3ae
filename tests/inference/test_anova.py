"""What the stored sums answer: ANOVA by term, hypotheses, refits, VIF and comparisons."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.outliers_influence import variance_inflation_factor

import gramfit as gf
from support import close, same_fit

PENGUINS = "body_mass_g ~ flipper_length_mm + species * sex"


@pytest.fixture
def penguins(shared_data, solver):
    return gf.lm(PENGUINS, shared_data / "real" / "penguins.csv", solver=solver)


def test_types_agree_with_r(penguins):
    # anova(m)
    close(penguins.anova(type=1)["ss"][:3], [164047703.186232, 5368818.365941, 17189576.396959])
    close(penguins.anova(type=1)["p"][2:], [7.662030875004e-37, 3.674672823620e-05, np.nan])
    # drop1(m), and drop1 of the model without the interaction
    second = [4389048.887579, 13141805.682675, 17189576.396959, 1739988.569633, 26913579.397151]
    close(penguins.anova(type=2)["ss"], second)
    # drop1(m, ~.) with contr.sum
    third = [4389048.887579, 12626072.618727, 12747945.104762, 1739988.569633, 26913579.397151]
    close(penguins.anova(type=3)["ss"], third)


@pytest.mark.parametrize("kind", [2, 3])
@pytest.mark.parametrize("cov", [None, "HC3"])
@pytest.mark.parametrize("terms", ["a + b + c", "g * h", "g * a + b", "g * h * a"])
def test_types_agree_with_statsmodels(table, terms, kind, cov):
    ours = gf.lm(f"y ~ {terms}", table, cov=cov).anova(type=kind).to_pandas()[:-1]
    summed = terms.replace("g", "C(g, Sum)").replace("h", "C(h, Sum)")
    theirs = anova_lm(smf.ols(f"y ~ {summed}", table).fit(), typ=kind, robust=cov and "hc3")
    theirs = theirs.rename(lambda name: name.replace("C(", "").replace(", Sum)", ""))
    theirs = theirs.loc[ours.index]
    close(ours[["df", "f", "p"]], theirs[["df", "F", "PR(>F)"]])


def test_sequential_sums_add_up_without_an_intercept(table):
    model = gf.lm("y ~ g + a + g:a - 1", table, weights="w")
    rows = model.anova(type=1)
    assert rows["df"].tolist() == [3, 1, 2, 294]
    close(rows["ss"].sum(), (table.w * table.y**2).sum())
    close(rows["ss"][0], gf.lm("y ~ g - 1", table, weights="w").ssr)


def test_terms_that_repeat_each_other(table):
    model = gf.lm("y ~ a + twice + b", table.assign(twice=2 * table.a))
    assert model.anova(type=1)["df"].tolist() == [1, 0, 1, 297]
    for kind in (2, 3):
        rows = model.anova(type=kind)
        assert rows["df"].tolist() == [0, 0, 1, 297]
        close(rows["f"][2], model.t[3] ** 2)


def test_a_tiny_term_keeps_its_digits(table):
    table["y"] += 1e7 * table.a
    model = gf.lm("y ~ a + b + c", table)
    for kind in (1, 2, 3):
        close(model.anova(type=kind)["f"][2], model.t[3] ** 2)


@pytest.mark.parametrize("cov", [None, "HC1"])
@pytest.mark.parametrize("kind", [1, 2, 3])
def test_a_redundant_column_changes_no_other_test(table, kind, cov):
    plain = gf.lm("y ~ a + g * h", table, cov=cov).anova(type=kind)
    padded = gf.lm("y ~ a + one + g * h", table.assign(one=1), cov=cov).anova(type=kind)
    close(np.delete(padded["f"], 1), plain["f"])


def test_many_terms_and_wide_terms():
    random = np.random.default_rng(0)
    rows = {f"x{j}": random.normal(size=1500) for j in range(20)}
    rows |= {"x5": rows["x1"] + rows["x2"], "y": random.normal(size=1500) + rows["x3"]}
    rows = pd.DataFrame(rows)
    rows["g"] = random.integers(0, 250, 1500).astype(str)
    for terms, checked in (([f"x{j}" for j in range(20)], (1, 5, 19)), (["x3", "g", "x4"], (1, 2))):
        sums = gf.lm("y ~ " + " + ".join(terms), rows).anova(type=1)
        for j in checked:
            small, large = (smf.ols("y ~ " + " + ".join(terms[:k]), rows) for k in (j, j + 1))
            errors = [np.linalg.lstsq(m.exog, m.endog) for m in (small, large)]
            sse = [
                np.sum((m.endog - m.exog @ e[0]) ** 2)
                for m, e in zip((small, large), errors, strict=True)
            ]
            close(
                [sums["ss"][j], sums["df"][j]],
                [sse[0] - sse[1], errors[1][2] - errors[0][2]],
                9,
                1e-11,
            )


def test_intercept_alone(table):
    model = gf.lm("y ~ 1", table)
    close([*model.coef, *model.se], [table.y.mean(), table.y.sem()])
    assert all(model.anova(type=kind).labels == ["Error"] for kind in (1, 2, 3))
    assert len(model.vif(terms=True)) == 0
    close(model.predict(table), np.full(300, table.y.mean()))


def test_hypotheses_agree_with_statsmodels(table, solver):
    model, theirs = (
        gf.lm("y ~ g + a + b", table, solver=solver),
        smf.ols("y ~ g + a + b", table).fit(),
    )
    for text in ("a = 2", "a + 2*b = 0.5", "g[T.v] = g[T.w]", "Intercept = 1"):
        ours, expected = model.test(text), theirs.t_test(text)
        close([ours.statistic, ours.p], [expected.tvalue.item(), expected.pvalue.item()])
    ours, expected = model.test("a = -2*b, g[T.w] = 0"), theirs.f_test("a = -2*b, g[T.w] = 0")
    close([ours.statistic, ours.p], [expected.fvalue, expected.pvalue])
    assert repr(ours).startswith("a = -2*b, g[T.w] = 0: F(2, 295) = ")


def test_joint_hypothesis_far_from_zero():
    x, y = 1.7e9 + np.arange(5), np.array([1, 3, 2, 5, 4])
    model = gf.fit(x, y)
    for text in ("Intercept = 0, x0 = 0", "Intercept + x0 = 0, Intercept - x0 = 0"):
        close(model.test(text).statistic, (y @ y - 3.6) / 2 / 1.2, 10)


def test_one_sided_tests(table):
    model = gf.lm("y ~ a + b", table)
    less, greater = (model.test("b = -1", alternative=side) for side in ("less", "greater"))
    close([less.p, greater.p], [stats.t.cdf(less.statistic, 297), stats.t.sf(less.statistic, 297)])
    close([less.critical(), greater.critical()], stats.t.ppf([0.05, 0.95], 297))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("twice = 0", "aliased"),
        ("a = 1, 2*a = 3", "contradicts"),
        ("nothing = 0", "no coefficient"),
    ],
)
def test_hypotheses_that_cannot_be_tested(table, text, message):
    with pytest.raises(gf.FormulaError, match=message):
        gf.lm("y ~ a + twice", table.assign(twice=2 * table.a)).test(text)


@pytest.mark.parametrize("terms", ["a", "h + g", "a:g", "g + a - 1", "1", "g * a"])
def test_refit_equals_a_new_fit(table, terms, solver):
    refitted = gf.lm("y ~ g * a + h + log(b)", table, solver=solver).refit(f"y ~ {terms}")
    fresh = gf.lm(refitted.formula, table)
    same_fit(refitted, fresh)
    needed = table[[name for name in "agh" if name in terms] or ["c"]]
    close(refitted.predict(needed, "prediction"), fresh.predict(table, "prediction"))


def test_refit_of_arrays_takes_the_same_arrays(table):
    X = table[["a", "b", "c"]].to_numpy()
    refitted = gf.fit(X, table.y).refit("~ . - x1")
    assert refitted.names == ["Intercept", "x0", "x2"]
    close(refitted.predict(X), gf.fit(X[:, ::2], table.y).predict(X[:, ::2]))


def test_refit_keeps_the_rows_and_cannot_add_terms(table):
    table.loc[:9, "b"] = np.nan
    model = gf.lm("y ~ a + b", table)
    assert model.refit("y ~ a").n == 290
    with pytest.raises(gf.FormulaError, match="only leave terms out"):
        model.refit("y ~ a + c")


def test_vif(table, penguins):
    table["c"] += table.a
    model = gf.lm("y ~ a + b + c", table)
    design = model.design(table)
    close(model.vif(), [np.nan, *(variance_inflation_factor(design, j) for j in (1, 2, 3))])
    close(model.vif(terms=True)["vif"], model.vif()[1:])
    # det(R[i, i]) * det(R[-i, -i]) / det(R), for R <- cor(model.matrix(m)[, -1])
    by_term = penguins.refit("~ . - species:sex").vif(terms=True)
    close(by_term["vif"], [6.045956641094, 5.653122592056, 1.362259635110])


def test_compare_agrees_with_r(shared_data):
    # anova(lm(Sales ~ TV), lm(Sales ~ TV + Radio), lm(Sales ~ TV * Radio + Newspaper))
    terms = ("TV", "TV + Radio", "TV * Radio + Newspaper")
    models = [gf.lm(f"Sales ~ {each}", shared_data / "real" / "Advertising.csv") for each in terms]
    rows = gf.compare(*models)
    close(rows["f"], [np.nan, 1729.0592012503, 214.0058545671])
    close(rows["p"], [np.nan, 7.021010084377e-99, 6.531218696151e-50])
    for name in ("r2_adj", "aic", "bic"):
        close(rows[name], [getattr(model, name) for model in models])


@pytest.mark.parametrize(
    ("small", "large", "is_nested"),
    [
        ("a", "poly(a, 2)", True),
        ("poly(a, 2)", "poly(a, 4)", True),
        ("g", "C(g, 'v') + a", True),
        ("g", "g:h", True),
        ("a", "g:a", True),
        ("a - 1", "a", True),
        ("1", "g - 1", True),
        ("a", "log(b) + a:b + c", False),
        ("h", "g + a", False),
        ("b", "a + b + c - 1", False),
    ],
)
def test_compare_finds_nesting(table, small, large, is_nested):
    small, large = (gf.lm(f"y ~ {terms}", table) for terms in (small, large))
    expected = (small.sse - large.sse) / (large.rank - small.rank) / large.sigma**2
    for pair in ((small, large), (large, small)):
        close(gf.compare(*pair)["f"][1], expected if is_nested else np.nan)


def test_compare_knows_array_columns_by_their_values(table):
    X, y = table[["a", "b", "c"]].to_numpy(), table.y
    assert np.isnan(gf.compare(gf.fit(X[:, 2], y), gf.fit(X[:, :2], y))["f"][1])
    large = gf.fit(X, y)
    close(gf.compare(gf.fit(X[:, 1:], y), large)["f"][1], large.t[1] ** 2)


def test_compare_can_be_told_of_nesting(table):
    small, large = gf.lm("y ~ I(a + b)", table), gf.lm("y ~ a + b", table)
    close(gf.compare(small, large, nested=True)["p"][1], large.test("a = b").p)


def test_compare_uses_robust_errors(table):
    small, large = (gf.lm(formula, table, cov="HC1") for formula in ("y ~ a", "y ~ a + b + c"))
    close(gf.compare(small, large)["p"][1], large.test("b = 0, c = 0").p)


def test_compare_refuses_unlike_models(table):
    model = gf.lm("y ~ a", table[1:])
    for other, message in (
        (gf.lm("y ~ a + b", table), "299 and 300 rows"),
        (gf.lm("y ~ a + b", table[:-1]), "their rows"),
        (gf.lm("c ~ a + b", table[1:]), "'y' and 'c'"),
        (gf.lm("y ~ a + b", table[1:], weights="w"), "weights differ"),
    ):
        with pytest.raises(gf.DataError, match=message):
            gf.compare(model, other)
