"""What a model with instruments can do, and what it refuses."""

import pickle
import re

import numpy as np
import pytest

import gramfit as gf
from exact import ExactFit
from gramfit.cli import main
from support import close, same_bits, same_fit

FORMULA = "y ~ x + region | d + took ~ z1 + z2 + judge"
ABSORBED = "y ~ x + region | firm | d + took ~ z1 + z2 + judge"
both = pytest.mark.parametrize("formula", [FORMULA, ABSORBED])


@both
@pytest.mark.parametrize("options", [{}, {"cluster": "year", "weights": "w"}])
def test_a_first_stage_is_the_regression_on_all_instruments(formula, options, market):
    stages = gf.lm(formula.replace("x", "x + offset(e)"), market, **options).first_stage
    assert list(stages) == ["d", "took"]
    for name, stage in stages.items():
        written = f"{name} ~ x + region + z1 + z2 + judge" + " | firm" * (formula == ABSORBED)
        alone = gf.lm(written, market, **options)
        assert stage.formula == written
        same_fit(stage, alone)
        close(stage.residuals(market.drop(columns="y")), alone.residuals(market), absolute=1e-10)
        same_fit(*(x.refit(". ~ . - z2", cov="classical") for x in (stage, alone)))


@both
@pytest.mark.parametrize("options", [{}, {"cov": "HC1"}, {"cluster": "year"}])
def test_a_model_and_its_first_stage_survive_saving(formula, options, market, tmp_path):
    whole = gf.lm(formula, market, **options)
    for model in (whole, whole.first_stage["d"]):
        model.save(tmp_path / "model.json")
        for copy in (gf.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
            same_bits(copy.predict(market), model.predict(market))
            assert copy.summary() == model.summary()


@both
def test_the_rows_may_come_in_any_pieces(formula, market):
    pieces = (gf.Accumulator(formula).update(market[at]) for at in np.s_[100:, :7, 7:100])
    same_fit(sum(pieces).fit(), gf.lm(formula, market))


@both
def test_frequencies_are_repeated_rows(formula, market):
    counts = np.arange(len(market)) % 3
    weighted = gf.lm(formula, market, weights=counts, weight_kind="frequency", cov="HC1")
    repeated = gf.lm(formula, market.loc[market.index.repeat(counts)], cov="HC1")
    same_fit(weighted, repeated)
    close(weighted.iv_tests["statistic"], repeated.iv_tests["statistic"])


@both
@pytest.mark.parametrize("options", [{}, {"cov": "HC1"}, {"cluster": "year"}])
def test_each_group_and_response_has_its_own_fit(formula, options, market):
    data = market.assign(half=market.year % 2)
    data = data[(data.half == 0) | (data.judge != "q")]
    groups = gf.lm(formula.replace("y", "cbind(e, y)"), data, by="half", **options)["y"]
    for half in (0, 1):
        same_fit(groups[half], gf.lm(formula, data, where=f"half == {half}", **options))


def test_a_group_without_instruments_has_no_model(market):
    data = market.assign(z1=market.z1.where(market.region != "b", 1.0))
    groups = gf.lm("y ~ x | d ~ z1", data, by="region", cov="HC1")
    assert list(groups) == ["a", "c"]
    assert "too few instruments" in " ".join(groups.notes)


def test_a_missing_instrument_drops_its_row_but_not_its_prediction(market):
    data = market.assign(z1=market.z1.where(market.year > 0))
    model = gf.lm(FORMULA, data, cov="HC1")
    same_fit(model, gf.lm(FORMULA, data.dropna(), cov="HC1"))
    assert np.isfinite(model.predict(data)).all()


def test_factors_of_many_levels_serve_as_controls_and_as_instruments():
    random = np.random.default_rng(1)
    court, judge = random.integers(60, size=3000), random.integers(90, size=3000)
    shock, noise = random.normal(size=(2, 3000))
    d = judge % 7 + shock
    data = {"court": court, "judge": judge, "d": d, "y": d + court % 5 + shock + noise}
    X = np.column_stack([np.eye(60)[court], d])
    Z = np.column_stack([np.eye(60)[court], np.eye(90)[judge][:, 1:]])
    projected = Z @ np.linalg.lstsq(Z, X)[0]
    influence = np.linalg.pinv(projected)
    coef = influence @ data["y"]
    model = gf.lm("y ~ C(court) | d ~ C(judge)", data, cov="HC0")
    close(model["d"].coef, coef[-1])
    close(model["d"].se, np.linalg.norm(influence[-1] * (data["y"] - X @ coef)))


@pytest.mark.parametrize("options", [{}, {"cov": "HC1"}, {"cluster": "firm"}])
def test_large_offsets_cost_no_digits(options, market):
    whole = (market[["y", "x", "d", "z1", "firm"]] * 100).round()
    near, far = (
        gf.lm("y ~ x + region | d ~ z1", (whole + offset).assign(region=market.region), **options)
        for offset in (0, 1e13)
    )
    close(far.coef[1:], near.coef[1:], 11)
    close(far.se[1:], near.se[1:], 10)


def test_wu_hausman_when_the_first_stage_explains_nearly_all_of_the_error():
    z, v, noise = np.random.default_rng(0).normal(size=(3, 50))
    d = z + v
    y = d + v + 1e-6 * noise
    residuals = ExactFit(z, d).residuals
    plain, augmented = ExactFit(d, y), ExactFit(np.column_stack([d, residuals]), y)
    expected = float((plain.exact_sse - augmented.exact_sse) / augmented.mse)
    model = gf.lm("y ~ 1 | d ~ z", {"y": y, "d": d, "z": z})
    close(model.iv_tests.row("Wu-Hausman")["statistic"], expected)


def test_threads_change_no_bit(market):
    data = market.sample(60_000, replace=True, random_state=0)
    one, several = (gf.lm(FORMULA, data, cov="HC1", threads=count) for count in (1, 3))
    same_bits(one.cov, several.cov)


@pytest.mark.parametrize(
    ("refit", "formula"),
    [
        (". ~ . - region", "y ~ x | d + took ~ z1 + z2 + judge"),
        (". ~ . - took", "y ~ x + region | d ~ z1 + z2 + judge"),
        (". ~ . | d ~ z2", "y ~ x + region | d ~ z2"),
        ("y ~ z1 + took | d ~ z2 + x", "y ~ z1 + took | d ~ z2 + x"),
        ("y ~ x + d", "y ~ x + d"),
        (". ~ . - d - took + z1", "y ~ x + region + z1"),
    ],
)
def test_a_refit_may_drop_terms_or_change_their_roles(refit, formula, market):
    model = gf.lm(FORMULA, market).refit(refit)
    assert model.formula == formula
    same_fit(model, gf.lm(formula, market))


def test_a_column_of_a_factor_has_tests_but_no_first_stage(market):
    model = gf.lm("y ~ region | d:region ~ z1:region", market)
    by_hand = market.assign(own=market.d * (market.region == "b"))
    large = gf.lm("own ~ region + z1:region", by_hand)
    expected = gf.compare(large.refit("own ~ region"), large)["f"][1]
    close(model.iv_tests.row("First-stage F: d:region[b]")["statistic"], expected)
    with pytest.raises(KeyError, match="without a factor"):
        model.first_stage["d:region[b]"]


def test_an_instrument_has_no_marginal_effect(market):
    with pytest.raises(gf.FormulaError, match="no variable 'judge'"):
        gf.lm(FORMULA, market).marginal_effects("judge", market)


def test_a_dot_leaves_out_the_other_parts_and_controls_may_be_repeated(market):
    model = gf.lm("y ~ . | d ~ z1 + z2", market[["y", "x", "d", "z1", "z2"]])
    same_fit(model, gf.lm("y ~ x | d ~ x + z1 + z2", market))
    assert model.names == ["Intercept", "x", "d"]


def test_a_column_that_others_determine_is_aliased(market):
    model = gf.lm("y ~ x | d + I(2 * d + x) ~ z1 + z2", market.round(0))
    assert model.aliased == ["I(2 * d + x)"]
    close(model.se[:3], gf.lm("y ~ x | d ~ z1 + z2", market.round(0)).se)


def test_a_column_that_is_its_own_instrument_gives_least_squares(market):
    model = gf.lm("y ~ x | d ~ copy", market.assign(copy=2 * market.d), cov="HC1")
    close(model.cov, gf.lm("y ~ x + d", market, cov="HC1").cov)
    same_bits(model.iv_tests["statistic"], [np.inf, np.inf, np.nan, np.nan])


def test_the_summary_says_when_instruments_are_weak(market, tmp_path, capsys):
    assert "weak" not in gf.lm("y ~ x | d ~ z1", market).summary()
    # Each column has a strong instrument, but it is the same one.
    twins = gf.lm("y ~ x | d + twin ~ z1 + z3", market.assign(twin=market.d + market.w))
    assert min(twins.iv_tests["statistic"][:2]) > 10
    assert "weak for d" in " ".join(twins.notes)
    data = market.assign(z1=market.z3 + market.d * (market.region != "b"))
    assert "weak in 1 group (b)" in " ".join(gf.lm("y ~ x | d ~ z1", data, by="region").notes)
    market.to_csv(tmp_path / "market.csv", index=False)
    main(["fit", "y ~ x | d ~ z3", str(tmp_path / "market.csv")])
    printed = capsys.readouterr().out
    assert "First-stage F: d" in printed
    assert "The instruments are weak for d" in printed


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x | d + e ~ z1", "too few instruments: 1 for 2 endogenous columns"),
        ("y ~ x | d ~ x", "too few instruments: 0 for 1 endogenous column"),
        ("y ~ d | d ~ z1", "cannot also be before the first |"),
        ("y ~ x | d ~ d + z1", "cannot also be among the instruments"),
        ("y ~ x | d ~ y", "response cannot also be"),
        ("y ~ x | d ~ .", "Name them"),
        ("y ~ x | d ~ z1 - 1", "belongs before the first |"),
        ("y ~ x | d + offset(e) ~ z1", "belongs before the first |"),
        ("y ~ x | 1 ~ z1", "needs a term"),
    ],
)
def test_a_faulty_formula_gets_advice(formula, message, market):
    with pytest.raises(gf.FormulaError, match=re.escape(message)):
        gf.lm(formula, market)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x | judge ~ region", "2 for 4 endogenous columns"),
        ("y ~ x | d + e ~ z1 + I(z1 + x)", "1 for 2 endogenous columns"),
        ("y ~ x | firm | d ~ I(firm^2)", "0 for 1 endogenous column"),
        ("y ~ 1 | odd ~ early", "in only 0 independent directions"),
    ],
)
def test_too_few_instruments_by_rank_are_an_error(formula, message, market):
    data = market.assign(odd=market.year % 2, early=market.year // 6)
    with pytest.raises(gf.DataError, match=f"too few instruments.*{message}"):
        gf.lm(formula, data)


@pytest.mark.parametrize(
    "use",
    [
        lambda model, data: model.anova(type=2),
        lambda model, data: model.diagnose(data),
        lambda model, data: model.select("backward"),
        lambda model, data: model.refit(alpha=1),
        lambda model, data: gf.compare(model, model.refit(". ~ . - x")),
        lambda model, data: gf.lm(FORMULA, data, alpha=1),
        lambda model, data: gf.ridge_path(FORMULA, data),
        lambda model, data: gf.ridge_path(model),
        lambda model, data: gf.lasso_path(FORMULA, data),
        lambda model, data: gf.bias_variance(FORMULA, data, alphas=[1, 2]),
        lambda model, data: gf.rolling(FORMULA, data, window=50),
    ],
)
def test_what_rests_on_least_squares_is_refused(use, market):
    with pytest.raises(ValueError, match=r"instruments|two-stage"):
        use(gf.lm(FORMULA, market), market)


def test_the_path_of_a_first_stage_names_its_own_response(market):
    assert gf.ridge_path(gf.lm(FORMULA, market).first_stage["d"]).response == "d"
