"""Marginal effects, tests, tables and SQL with each estimator and covariance."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

import gramfit as gf
from support import close, make_table

ROWS = make_table().assign(
    year=lambda rows: 2000 + rows.index % 4,
    size=lambda rows: np.sqrt(rows.firm),
    d=lambda rows: rows.c + rows.w,
)
FITS = {
    "lasso": ("y ~ g * a + log(b) + c", {"penalty": "lasso", "alpha": 0.2}),
    "non-negative": ("y ~ g * a + log(b) + I(2 * a)", {"positive": True}),
    "instruments": ("y ~ g * a | d + d:a ~ w + w:a + c", {"cov": "HC1"}),
    "event study": ("y ~ g + i(year, a, ref=c(2000, 2001))", {"cluster": ["firm", "year"]}),
    "intervals": ("y ~ g * a + cut(b, 3):a", {"cov": "HAC", "lags": 3}),
    "absorbed": ("y ~ g * a + size | firm + year^h", {"cluster": "firm"}),
    "absorbed instruments": ("y ~ g * a | firm | d ~ w", {}),
}


def in_sqlite(model, rows):
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("t", database)
        found = database.execute(f"SELECT {model.to_sql('sqlite')} FROM t").fetchall()
    return np.array(found, float)[:, 0]


@pytest.fixture(params=FITS, scope="module")
def model(request):
    formula, options = FITS[request.param]
    return gf.lm(formula, ROWS, **options)


def test_margins_are_average_predictions(model):
    means = [model.predict(ROWS.assign(g=level)).mean() for level in "uvw"]
    close(model.marginal_means("g", ROWS)["estimate"], means)
    table = model.marginal_effects("a", ROWS)
    close(
        table["estimate"], np.mean(model.predict(ROWS.assign(a=ROWS.a + 1)) - model.predict(ROWS))
    )
    if "se" in table.columns:
        row = np.mean(model.design(ROWS.assign(a=ROWS.a + 1)) - model.design(ROWS), axis=0)
        error = np.sqrt(row @ np.nan_to_num(model.cov) @ row)
        close([table["se"][0], model.test(row).se], error)
        close(table["p"], model.test(row).p)


def test_sql_predicts(model):
    rows = ROWS.assign(firm=ROWS.firm + (ROWS.index < 30), a=1.1 * ROWS.a)
    close(in_sqlite(model, rows), model.predict(rows, unseen="nan"))


def test_the_table_has_its_figures(model):
    figures = gf.regression_table(model).to_pandas()["(1)"]
    assert figures["g[T.v]", "estimate"] == model["g[T.v]"].coef
    assert figures["n", "value"] == model.n


def test_absorbing_changes_no_margin():
    absorbed, listed = (gf.lm(f"y ~ g * log(b) {x}", ROWS) for x in ("| firm", "+ C(firm)"))
    for by in (None, ["h", "year"]):
        one, other = (x.marginal_effects(["g", "b"], ROWS, by=by) for x in (absorbed, listed))
        close(one.to_pandas(), other.to_pandas(), 8)
    assert one.labels[0] == (("p", 2000), "g[v] - g[u]")
    assert "no standard errors" in absorbed.marginal_means("g", ROWS).notes[0]
    with pytest.raises(gf.DataError, match="absorbed"):
        absorbed.marginal_means("firm", ROWS)


def test_levels_that_no_rows_connect():
    rows = ROWS.assign(year=ROWS.year + 10 * (ROWS.firm < 8))
    model = gf.lm("y ~ g | h + firm + year", rows)
    moved = rows.assign(year=ROWS.year)
    assert np.isnan(in_sqlite(model, moved)).tolist() == (ROWS.firm < 8).tolist()
    assert np.isnan(model.marginal_means("g", moved)["estimate"]).all()
    close(model.marginal_means("g", rows)["estimate"][0], model.predict(rows.assign(g="u")).mean())


def test_the_foot_of_a_table():
    models = [gf.lm(formula, ROWS, **options) for formula, options in FITS.values()]
    table = gf.regression_table(*models, gf.lm("y ~ C(firm)", ROWS), drop="g")

    def row(label):
        return list(table.row((label, "value")).values())

    assert row("Estimator")[:4] == ["lasso", "non-negative least squares", "2SLS", "OLS"]
    assert row("Errors")[:6] == [None, None, "HC1", "by firm and year", "HAC", "by firm"]
    assert row("firm effects") == ["No"] * 5 + ["Yes"] * 3
    close(row("First-stage F: d")[6], gf.lm("d ~ g * a + w | firm", ROWS)["w"].t ** 2)
    assert row("Within R²") == [None] * 5 + [models[5].r2_within, models[6].r2_within, None]


def test_a_computed_factor_is_set_by_its_name():
    model = gf.lm("y ~ cut(b, c(1, 2, 3, 4)) * a + C(floor(c))", ROWS)
    expected = [model.predict(ROWS.assign(b=b)).mean() for b in (1.5, 2.5, 3.5)]
    close(model.marginal_means("cut(b, c(1, 2, 3, 4))", ROWS)["estimate"], expected)
    close(model.marginal_means("b", ROWS, at=[1.5, 2.5, 3.5])["estimate"], expected)
    merged = gf.lm("y ~ i(year, ref=c(2000, 2001))", ROWS)
    close(merged.marginal_effects("year", ROWS)["estimate"], merged.coef[1:])


def test_groups_of_several_columns_with_their_own_bases():
    groups = gf.lm("y ~ g + ns(a, 2)", ROWS, by=["h", "count"])
    table = groups.marginal_effects("a", ROWS)
    own, rows = groups["q", 2], ROWS[(ROWS.h == "q") & (ROWS["count"] == 2)]
    close(table.row((("q", 2), "a"))["se"], own.marginal_effects("a", rows)["se"])
    regrouped = own.marginal_effects("a", rows, by=["year", "g"])
    assert regrouped.labels[0] == ((2000, "u"), "a")
    close(groups.test("g[T.v]").row(("q", 2))["t"], own["g[T.v]"].t)
    close(in_sqlite(groups, ROWS), groups.predict(ROWS))
