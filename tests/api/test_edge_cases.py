"""Small inputs that regression tools get wrong, through every interface and both solvers."""

import itertools

import numpy as np
import pytest

import gramfit as gf
from support import WEIGHTS5, X5, Y5, close

NAN = np.nan


def prose(model):
    return " ".join(model.summary().split())


def is_the_plain_fit(model):
    close(model.coef, [0.6, 0.8])
    close(model.se, [1.148912529, 0.3464101615])
    close([model.sse, model.r2, model.f, model.f_p], [3.6, 0.64, 5.333333333, 0.1040880387])
    assert (model.n, model.df_resid) == (5, 3)


def test_plain(fit):
    is_the_plain_fit(fit(x=X5, y=Y5))


def test_units_do_not_decide_the_rank(fit):
    model = fit(
        a=1e4 * np.array([1, -1, 1, -1]), b=1e-4 * np.array([1, 1, -1, -1]), y=[2, 0, 0, -2]
    )
    close(model.coef[1:], [1e-4, 1e4])


def test_float32_is_not_summed_in_float32(fit):
    x = (100_000 + np.arange(100_000) % 100).astype(np.float32)
    model = fit(x=x, y=3 * x + 7)
    close(model.coef, [7, 3])


def test_large_offset(fit):
    model = fit(x=np.add(X5, 1_700_000_000), y=Y5)
    close([model.coef[1], model.se[1], model.r2], [0.8, 0.3464101615, 0.64])


def test_leverage_far_from_zero(fit):
    x = np.add(X5, 1_700_000_000)
    model = fit(x=x, y=Y5)
    fitted, _, high = model.predict(fit.new_rows(x=x), "confidence").T
    leverage = ((high - fitted) / 3.182446305284263 / model.sigma) ** 2
    close(leverage, [0.6, 0.3, 0.2, 0.3, 0.6])


@pytest.mark.parametrize(
    "order", [*itertools.permutations([slice(0, 2), slice(2, 2), slice(2, 5)])]
)
def test_merging_in_any_order(order, solver):
    x, y = np.array(X5), np.array(Y5)
    is_the_plain_fit(sum(gf.Accumulator(solver=solver).update(x[s], y[s]) for s in order).fit())
    parts = (gf.Accumulator("y ~ x", solver=solver).update({"x": x[s], "y": y[s]}) for s in order)
    is_the_plain_fit(sum(parts).fit())


def test_redundant_column(fit):
    model = fit(a=[1, 1, 0, 0, 0], b=[0, 0, 1, 1, 1], y=Y5)
    assert model.aliased == model.names[2:]
    close(model.coef, [11 / 3, -5 / 3, NAN])
    assert model.df_resid == 3
    for values in (model.se, model.t, model.p, model.cov[0], model.conf_int()[:, 0]):
        assert np.isnan(values).tolist() == [False, False, True]
    assert "Aliased" in prose(model)


def test_constant_predictor(fit):
    model = fit(x=[0.1] * 3, y=[1, 2, 6])
    close(model.coef, [3, NAN])
    close([model.r2, model.f, model.df_model], [0, NAN, 0])


def test_constant_response(fit):
    model = fit(x=[1, 2, 4], y=[0.1] * 3)
    close(model.coef, [0.1, 0])
    assert np.isnan([model.r2, model.r2_adj, model.f, *model.t]).all()
    assert "The response is constant" in prose(model)


def test_exact_fit(fit):
    model = fit(x=[0.1, 0.2, 0.4, 0.7], y=[1.3, 1.6, 2.2, 3.1])
    assert (model.sse, model.r2, model.f, model.f_p, *model.se) == (0, 1, np.inf, 0, 0, 0)
    assert np.isnan([*model.t, *model.p]).all()
    assert "The fit is exact" in prose(model)


def test_no_residual_degrees_of_freedom(fit):
    model = fit(x=[1, 3], y=[2, 8])
    close(model.coef, [-1, 3])
    assert np.isnan([*model.se, *model.p, *model.conf_int().flat, model.sigma, model.f]).all()
    close(model.predict(fit.new_rows(x=[2]), "prediction"), [[5, NAN, NAN]])
    assert "no residual degrees of freedom" in prose(model)


def test_no_rows_left(fit):
    with pytest.raises(gf.DataError, match=r"(3|6) read, (3|6) dropped .*'y1?' in (3|6)"):
        fit(x=[1, 2, 3], y=[NAN] * 3, missing="drop")


def test_header_alone(tmp_path):
    (tmp_path / "empty.csv").write_text("x,y\n")
    with pytest.raises(gf.DataError, match="'y': 0 read, 0 dropped"):
        gf.lm("y ~ x", tmp_path / "empty.csv")


def test_weighted_r2(fit):
    model = fit(x=X5, y=np.add(Y5, 100), w=[1, 1, 1, 1, 16])
    close([*model.coef, model.r2], [100.96, 0.62, 0.6989090909])


def test_zero_weight(fit):
    is_the_plain_fit(fit(x=[*X5, 6], y=[*Y5, 99], w=[1, 1, 1, 1, 1, 0]))


def test_zero_weight_in_robust_errors(fit_twice):
    model = fit_twice(x=[*X5, 6], y=[*Y5, 99], w=[1, 1, 1, 1, 1, 0], cov="HC1")
    close(model.se[1], 0.2633122354)


def test_negative_weight(fit):
    with pytest.raises(gf.DataError, match="weight is -1"):
        fit(x=X5, y=Y5, w=[1, 1, -1, 1, 1])


@pytest.mark.parametrize(
    ("kind", "df", "se"), [("frequency", 7, 0.2014059927), ("precision", 3, 0.3076527357)]
)
def test_kinds_of_weight(fit, kind, df, se):
    model = fit(x=X5, y=Y5, w=WEIGHTS5, weight_kind=kind)
    close([model.df_resid, model.se[1]], [df, se])


@pytest.mark.parametrize(("kind", "se"), [("frequency", 0.1283000598), ("precision", 0.154526612)])
def test_kinds_of_weight_in_robust_errors(fit_twice, kind, se):
    close(fit_twice(x=X5, y=Y5, w=WEIGHTS5, weight_kind=kind, cov="HC1").se[1], se)


def test_weight_of_a_new_row(fit):
    model, row = fit(x=X5, y=Y5, w=WEIGHTS5), fit.new_rows(x=[6])
    close(model.predict(row, "prediction")[0, 1:], [-0.2725519204, 10.27255192])
    for weights in (4, [4]):
        close(model.predict(row, "prediction", weights=weights)[0, 1:], [1.145325461, 8.854674539])


def test_intercept_is_not_penalised(fit):
    model = fit(x=X5, y=np.add(Y5, 100), alpha=10)
    close(model.coef, [101.8, 0.4])
    close(model.df_model, 0.5)
    assert np.isnan([*model.se, *model.p, model.f, model.f_p]).all()
    assert "no standard errors" in prose(model)
    assert not {"SE", "t", "p", "F"} & set(model.summary().split())
    for call in (model.conf_int, lambda: model.test("Intercept = 0"), lambda: model.anova(type=1)):
        with pytest.raises(gf.DataError, match="ridge"):
            call()


def test_no_intercept(fit):
    model = fit(x=X5, y=Y5, intercept=False)
    close([*model.coef, model.r2], [53 / 55, 0.9285950413])
    assert "uncentred R²" in prose(model)


def test_dropped_row_does_not_set_the_shift(fit):
    model = fit(x=[1e9, *X5], y=[NAN, *Y5], missing="drop")
    is_the_plain_fit(model)
    assert model.n_dropped == 1


def test_nan_is_dropped_or_refused(fit):
    model = fit(x=X5, y=[1, 3, NAN, 5, 4], missing="drop")
    close([*model.coef, model.n], [0.85, 0.8, 4])
    with pytest.raises(gf.DataError, match=r"(row|line) \d.*'y1?'"):
        fit(x=X5, y=[1, 3, NAN, 5, 4], missing="raise")


def test_infinity_is_refused(fit):
    with pytest.raises(gf.DataError, match=r"(row|line) \d.*'y1?'"):
        fit(x=X5, y=[1, 3, np.inf, 5, 4], missing="drop")


def test_integers_do_not_overflow(fit_formula):
    x = np.array([100, 200, 300, 400], np.int16)
    model = fit_formula("y ~ x + I(x^2)", x=x, y=[1, 4, 9, 16])
    close(model.coef, [0, 0, 1e-4], absolute=1e-14)


def test_anova_counts_degrees_of_freedom_by_rank(fit_formula):
    columns = {"A": list("aaaabbbb"), "B": list("ppqqrrss"), "y": [1, 2, 4, 6, 3, 5, 9, 10]}
    table = fit_formula("y ~ A + A:B", **columns).anova(type=1)
    assert table.labels == ["A", "A:B", "Error"]
    close([table["df"], table["ss"]], [[1, 2, 4], [24.5, 42.5, 5]])


def test_anova_keeps_the_order_of_terms(fit_formula):
    table = fit_formula("y ~ x + g", x=X5, g=list("uuvvv"), y=Y5).anova(type=1)
    close(table["ss"][:2], [6.4, 8 / 15])


def test_unseen_level(fit_formula):
    model = fit_formula(g=list("aabb"), y=[1, 3, 5, 7])
    with pytest.raises(gf.DataError, match="'z'"):
        model.predict({"g": list("bza")})
    close(model.predict({"g": list("bza")}, unseen="nan"), [6, NAN, 2])


def test_empty_cell_is_like_an_unseen_level(fit_formula):
    model = fit_formula("y ~ g * h", g=list("aabbaa"), h=list("ppppqq"), y=[1, 3, 5, 7, 2, 4])
    rows = {"g": ["a", "b"], "h": ["q", "q"]}
    with pytest.raises(gf.DataError):
        model.predict(rows)
    close(model.predict(rows, unseen="nan"), [3, NAN])


def test_late_level(fit_formula):
    model = fit_formula(g=list("bbccaacc"), y=[3, 5, 7, 9, 1, 3, 7, 9])
    assert model.names == ["Intercept", "g[T.b]", "g[T.c]"]
    close(model.coef, [2, 2, 6])


def test_level_only_in_dropped_rows(fit_formula):
    model = fit_formula(g=list("abbcc"), y=[NAN, 3, 5, 7, 9])
    assert model.names == ["Intercept", "g[T.c]"]
    close(model.coef, [4, 4])


def test_transform_that_makes_nan(fit_formula):
    with pytest.raises(gf.DataError, match=r"(row|line) \d.*sqrt\(x\)|sqrt\(x\).*(row|line) \d"):
        fit_formula("y ~ sqrt(x)", x=[1, 2, 3, -4, 5], y=Y5)


@pytest.mark.parametrize("cov", [None, "HC1"])
@pytest.mark.parametrize("y_unit", [1e-120, 1, 1e120])
@pytest.mark.parametrize("x_unit", [1e-120, 1e120])
def test_extreme_units(x_unit, y_unit, cov, solver):
    model = gf.fit(np.multiply(X5, x_unit), np.multiply(Y5, y_unit), cov=cov, solver=solver)
    se = 0.2633122354 if cov else 0.3464101615
    close([model.coef[1], model.se[1]], np.multiply([0.8, se], y_unit / x_unit))
    close([model.r2, model.f, model.test("x0 = 0").statistic], [0.64, (0.8 / se) ** 2, 0.8 / se])
    if x_unit * y_unit == pytest.approx(1):
        with pytest.raises(gf.DataError, match="range of float64"):
            _ = model.cov
    else:
        close(np.sqrt(np.diag(model.cov)), model.se)


@pytest.mark.parametrize("unit", [1e-300, 1e-150, 1e150, 1e300])
def test_units_out_of_range_are_refused(unit, solver):
    for x, y in ((np.multiply(X5, unit), Y5), (X5, np.multiply(Y5, unit))):
        with pytest.raises(gf.DataError, match="Change their unit"):
            gf.fit(x, y, solver=solver)
