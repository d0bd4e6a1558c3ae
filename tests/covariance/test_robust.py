import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import gramfit as gf
from gramfit.estimators.least_squares import LeastSquares
from support import close

FORMULA = "y ~ g + a + g:a + b"
KINDS = ["HC0", "HC1", "HC2", "HC3", "cluster"]


def option(kind):
    return {"cluster": "firm"} if kind == "cluster" else {"cov": kind}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("formula", [FORMULA, "y ~ a + b", "y ~ a + b - 1"])
def test_agrees_with_statsmodels(table, formula, kind, weights, solver):
    model = gf.lm(formula, table, weights=weights, solver=solver, **option(kind))
    design = smf.ols(formula, table).data.orig_exog[model.names].to_numpy()
    keywords = {"groups": table.firm} if kind == "cluster" else {}
    theirs = sm.WLS(table.y.values, design, table.w.values if weights else 1.0).fit(
        cov_type=kind, cov_kwds=keywords, use_t=True
    )
    close(model.se, theirs.bse, 10)
    close(model.cov, theirs.cov_params())
    close([model.t, model.p], [theirs.tvalues, theirs.pvalues])
    close(model.conf_int(), theirs.conf_int())
    close([model.f, model.f_p], [theirs.fvalue, theirs.f_pvalue])
    theirs.model.data.xnames = model.names
    close(model.test("a = 2, b = -1").p, theirs.f_test("a = 2, b = -1").pvalue)
    close(model.test("a = -2*b").p, theirs.t_test("a = -2*b").pvalue)
    variance = np.einsum("ij,jk,ik->i", design, theirs.cov_params(), design)
    fitted, _, high = model.predict(table, "confidence").T
    close(high - fitted, model.test("a = 0").critical() * np.sqrt(variance))


def test_real_file(shared_data):
    import pandas as pd

    path, formula = shared_data / "real" / "diamonds.csv", "price ~ cut + carat + depth"
    frame = pd.read_csv(path)
    theirs = smf.ols(formula, frame)
    close(gf.lm(formula, path, cov="HC1").se, theirs.fit(cov_type="HC1").bse)
    clustered = theirs.fit(cov_type="cluster", cov_kwds={"groups": frame.clarity.factorize()[0]})
    model = gf.lm(formula, path, cluster="clarity")
    close(model.se, clustered.bse)
    assert (model.n_clusters, model.df_test) == (8, 7)


@pytest.mark.parametrize("kind", KINDS)
def test_frequency_weights_are_repeated_rows(table, kind):
    weighted = gf.lm(FORMULA, table, weights="count", weight_kind="frequency", **option(kind))
    repeated = gf.lm(FORMULA, table.loc[table.index.repeat(table["count"])], **option(kind))
    close([weighted.se, weighted.p], [repeated.se, repeated.p])


@pytest.mark.parametrize("kind", KINDS)
def test_offsets_and_aliases_cost_no_digits(table, kind):
    table["a"] = (table.a * 64).round()
    plain = gf.lm("y ~ a + b", table, **option(kind))
    moved = gf.lm(
        "y ~ a + twice + b", table.assign(a=table.a + 1.7e9, twice=2 * table.a), **option(kind)
    )
    close(moved.se[1:], [plain.se[1], np.nan, plain.se[2]])
    close(moved.f, plain.f)


def test_clusters_as_an_array_and_several_responses(table):
    models = gf.fit(table[["a", "b"]].values, table[["y", "c"]], cluster=table.firm.values)
    for name, model in models.items():
        close(model.se, gf.lm(f"{name} ~ a + b", table, cluster="firm").se)


def test_clusters_of_dropped_rows_do_not_count(table):
    table.loc[table.firm == 3, "y"] = np.nan
    model = gf.lm("y ~ a", table, cluster="firm")
    assert model.n_clusters == 19
    close(model.se, gf.lm("y ~ a", table.dropna(), cluster="firm").se)


def test_too_few_clusters(table):
    with pytest.raises(gf.DataError, match="two clusters or more"):
        gf.lm("y ~ a", table.assign(firm=1), cluster="firm")
    model = gf.lm("y ~ a + b + c", table, cluster="h")
    assert np.isnan(model.f)
    assert "too few clusters" in model.summary()


def test_exact_fit(table):
    model = gf.lm("y ~ a", table.assign(y=0.1 + 0.3 * table.a), cov="HC1")
    assert (*model.se, model.f) == (0, 0, np.inf)


def test_stream_is_refused_before_it_is_read(table):
    taken = []

    def pieces():
        for start in range(0, 300, 10):
            taken.append(start)
            yield table[start : start + 10]

    with pytest.raises(gf.DataError, match="read only once"):
        gf.lm("y ~ a", pieces(), cov="HC1")
    assert len(taken) <= 1


def test_file_that_changes_between_the_passes(table, tmp_path, monkeypatch):
    path = tmp_path / "rows.csv"
    table.to_csv(path)
    solve = LeastSquares.solve

    def change_and_solve(*arguments):
        table.assign(y=-table.y).to_csv(path)
        return solve(*arguments)

    monkeypatch.setattr(LeastSquares, "solve", change_and_solve)
    with pytest.raises(gf.DataError, match=r"rows\.csv.* changed"):
        gf.lm("y ~ a", path, cov="HC1")


def test_sums_alone_never_fall_back_to_classical_errors(table):
    model = gf.lm("y ~ a + b", table, cluster=table.firm.values)
    for call in (
        lambda: gf.Accumulator("y ~ a", cov="HC1"),
        lambda: gf.Accumulator("y ~ a").update(table).fit(cluster="firm"),
        lambda: model.refit("y ~ a"),
        lambda: model.accumulator().update(table).fit(),
    ):
        with pytest.raises(gf.DataError, match="second pass"):
            call()
    close(model.refit("y ~ a", cov="classical").se, gf.lm("y ~ a", table).se)
    assert model.accumulator().update(table).fit(cov="classical").n == 600


@pytest.mark.parametrize("kind", ["HC1", "cluster"])
def test_a_factor_of_many_levels(kind):
    random = np.random.default_rng(0)
    firm, x = np.tile(np.arange(600), 3), random.normal(size=1800)
    data = {"firm": firm, "x": x, "y": x * random.normal(size=1800)}
    model = gf.lm("y ~ x + C(firm)", data, **option(kind))
    design = np.column_stack([np.ones(1800), x, np.eye(600)[firm, 1:]])
    keywords = {"groups": firm} if kind == "cluster" else {}
    theirs = sm.OLS(data["y"], design).fit("qr", cov_type=kind, cov_kwds=keywords)
    np.testing.assert_allclose(model.se, theirs.bse, rtol=1e-7)
    assert np.isnan(model.f) == (kind == "cluster")


@pytest.mark.parametrize("kind", ["HC1", "cluster"])
def test_too_many_coefficients_are_refused_before_the_second_pass(kind):
    data = {"firm": np.arange(40_000) // 2, "y": np.arange(40_000) % 3}
    with pytest.raises(gf.DataError, match=r"20,000 coefficients.*12,000"):
        gf.lm("y ~ C(firm)", data, **option(kind))
