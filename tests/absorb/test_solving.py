"""Redundant columns, singletons, factors among the terms, and panels that converge slowly."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import sparse
from scipy.sparse.linalg import splu

import gramfit as gf
from exact import ExactFit
from panels import panel
from support import close, same_bits, same_fit


def without_singletons(rows, factors):
    while (alone := np.any([~rows.duplicated(each, keep=False) for each in factors], 0)).any():
        rows = rows[~alone]
    return rows


@pytest.mark.parametrize(
    "shape",
    [{}, {"workers": 20_000, "firms": 2_000, "moving": 0.1, "reach": 3}],
    ids=["small", "few movers"],
)
@pytest.mark.parametrize("weights", [None, "w"])
def test_columns_that_the_effects_determine_are_left_out(shape, weights):
    rows = panel(**shape, kept=0.8)
    rows["fixed"] = np.sin(rows.worker) * 1e6
    rows["age"] = rows.year - (1950 + rows.worker % 37)
    rows["both"] = np.sqrt(rows.firm) - np.log1p(rows.worker) + 1e9
    rows["sum"] = rows.x1 - 3 * rows.x2 + np.cos(rows.firm)
    formula = "y ~ fixed + x1 + age + both + x2 + sum + state | worker + firm + year"
    model = gf.lm(formula, rows, weights=weights, cluster="firm")
    assert model.aliased == ["fixed", "age", "both", "sum", *(f"state[T.{x}]" for x in "bcde")]
    assert "absorbed effects or earlier columns determine them: fixed, age" in "".join(model.notes)
    plain = gf.lm("y ~ x1 + x2 | worker + firm + year", rows, weights=weights, cluster="firm")
    close(model.coef[[1, 4]], plain.coef, 11)
    close(model.se[[1, 4]], plain.se)
    close(model.residuals(rows), plain.residuals(rows), absolute=1e-8)


@pytest.mark.parametrize("effects", ["worker", "worker + firm", "worker + firm + year"])
@pytest.mark.parametrize("term", ["x1", "flag"])
def test_robust_errors_keep_their_digits_beside_unix_times(effects, term):
    rows = panel(workers=12, firms=3, years=5)
    rows["time"], rows["flag"] = 1.7e9 + (rows.x2 * 4).round(), rows.x1 > 0
    indicators = [pd.get_dummies(rows[x], drop_first=True) for x in effects.split(" + ")]
    column = np.array([Fraction(float(x)) for x in rows[term]])
    X = np.column_stack([column, rows.time, column * rows.time.astype(int).to_numpy(object)])
    X = np.column_stack([X, *(each.to_numpy(int).astype(object) for each in indicators)])
    exact = ExactFit(X, rows.y, rows.w)
    model = gf.lm(f"y ~ {term} * time | {effects}", rows, weights="w", cov="HC0")
    close(model.se, exact.sandwich_errors()[1:4], 11)
    residuals = exact.residuals.astype(float)
    close(model.residuals(rows), residuals, absolute=1e-12)


def test_a_close_fit_among_many_responses_keeps_the_digits_of_its_robust_error():
    rows = panel(workers=12, firms=3, years=5)
    rows = rows.assign(**{f"y{j}": rows.y + j * rows.x2 for j in range(16)})
    rows["y"] += 1e8 * (np.sin(rows.worker) + np.cos(rows.firm))
    indicators = [pd.get_dummies(rows[x], drop_first=True) for x in ("worker", "firm")]
    exact = ExactFit(np.column_stack([rows.x1, *indicators]), rows.y)
    responses = ", ".join(f"y{j}" for j in range(16))
    fits = gf.lm(f"cbind({responses}, y) ~ x1 | worker + firm", rows, cov="HC0")
    close(fits["y"].se, exact.sandwich_errors()[1:2], 11)


@pytest.mark.parametrize("seed", range(11, 16))
def test_rows_of_little_weight_keep_the_dependence_of_an_aliased_column(seed):
    rows = panel(workers=8, firms=4, years=4, moving=0.3, seed=seed)
    rows["w"] = rows.w**3
    model = gf.lm("y ~ x1 + state | worker + firm + year", rows, weights="w")
    assert model.aliased
    assert abs(rows.w @ model.residuals(rows)) < 1e-9 * rows.w.sum()
    with pytest.raises(gf.DataError, match="no such combination"):
        model.predict(rows.assign(state=rows.state[::-1].to_numpy()))


@pytest.mark.parametrize("seed", range(2))
def test_millions_of_tied_rows_leave_no_rounding_for_a_column_to_keep(seed):
    random, row = np.random.default_rng(seed), np.arange(1_350_000)
    x = random.uniform(8, 20) + random.uniform(0.5, 1) * (row % 2 * 2 - 1)
    rows = {"y": row % 7, "x": x, "a": row % 2, "b": row % 3, "w": 0 * x + random.uniform(0.1, 1)}
    assert gf.lm("y ~ x | a + b", rows, weights="w").aliased == ["x"]
    assert len(gf.lm("y ~ x:C(a) | a", iter([rows] * 3), weights="w").aliased) == 2


@pytest.mark.parametrize("left", [1e-4, 1e-8, 1e-11])
def test_a_nearly_absorbed_column_against_exact_arithmetic(left):
    rows = panel(workers=12, firms=4, years=5)
    rows["x1"] = np.sin(rows.worker) + np.sqrt(rows.firm) + left * rows.x1
    rows["w"] = np.sqrt(rows.w)
    dummies = pd.get_dummies(rows[["worker", "firm"]].astype(str), drop_first=True, dtype=float)
    exact = ExactFit(np.column_stack((rows.x1, rows.x2, dummies)), rows.y, rows.w)
    model = gf.lm("y ~ x1 + x2 | worker + firm", rows, weights="w")
    close(model.coef, exact.coef[1:3], 6 if left < 1e-10 else 11)
    close(model.se, exact.se[1:3], 6 if left < 1e-10 else 11)


@pytest.mark.parametrize(
    "effects", ["worker + firm", "firm + worker + year", "cell + worker + firm"]
)
def test_a_long_chain_of_firms_against_a_direct_solve(effects):
    """`cell` has the most levels, so that neither workers nor firms are eliminated."""
    rows = panel(workers=4000, firms=500, moving=0.15, reach=2)
    rows["cell"] = np.random.default_rng(1).permutation(len(rows)) // 4
    if "cell" in effects:
        rows = rows.sort_values("firm", kind="stable").assign(cell=np.arange(len(rows)) // 4)
    codes = [pd.factorize(rows[name])[0] for name in effects.split(" + ")]
    D = sparse.hstack([sparse.csr_array((np.ones(len(x)), (np.arange(len(x)), x))) for x in codes])
    solver = splu((D.T @ D + 1e-9 * sparse.eye(D.shape[1])).tocsc(), "MMD_AT_PLUS_A", 0)
    within = rows[["x1", "x2", "y"]].to_numpy()
    for _ in range(4):
        within = within - D @ solver.solve(D.T @ within)
    coef = np.linalg.lstsq(within[:, :2], within[:, 2], rcond=None)[0]
    model = gf.lm(f"y ~ x1 + x2 | {effects}", rows)
    close(model.coef, coef, 12)
    close(model.residuals(rows), within[:, 2] - within[:, :2] @ coef, absolute=1e-8)


def test_weights_that_leave_levels_disconnected_in_float64_are_an_error():
    rows = panel(workers=12, firms=6, years=4)
    rows["w"] = 10.0 ** np.random.default_rng(1).integers(-20, 20, len(rows))
    with pytest.raises(gf.DataError, match="did not converge"):
        gf.lm("y ~ x1 | worker + firm + year", rows, weights="w")


@pytest.mark.parametrize("factors", [["worker"], ["worker", "firm"], ["firm", "worker", "year"]])
@pytest.mark.parametrize("options", [{}, {"weights": "w", "cov": "HC1"}, {"cluster": "worker"}])
def test_singletons_count_for_nothing(factors, options):
    rows = panel(workers=200, firms=110, kept=0.35, moving=0.5)
    rows.loc[rows.index[~rows.duplicated("worker", keep=False)], "y"] += 1e6
    kept = without_singletons(rows, factors)
    formula = f"y ~ x1 + x2 | {' + '.join(factors)}"
    model, expected = (gf.lm(formula, each, **options) for each in (rows, kept))
    assert (model.n_singletons, expected.n_singletons) == (len(rows) - len(kept), 0)
    assert model.n_clusters == expected.n_clusters
    same_fit(model, expected, 9)
    close(model.residuals(rows.drop(kept.index)), 0, absolute=1e-8)


def test_singletons_neither_connect_levels_nor_spoil_their_nesting():
    rows = panel(islands=2).assign(region=lambda x: x.firm % 3)
    bridge = rows[:1].assign(firm=16, year=1999, region=7)
    formula = "y ~ x1 | worker + firm + year"
    for options in ({}, {"cluster": "region"}):
        same_fit(
            gf.lm(formula, pd.concat((rows, bridge)), **options), gf.lm(formula, rows, **options)
        )


def test_only_singletons_are_an_error():
    chain = {"y": [1, 2, 4, 3], "x": [1, 0, 2, 5], "a": [0, 0, 1, 1], "b": [0, 1, 1, 2]}
    with pytest.raises(gf.DataError, match="each is a singleton"):
        gf.lm("y ~ x | a + b", chain)


@pytest.mark.parametrize("options", [{}, {"cov": "HC1"}, {"cluster": "state"}])
def test_frequencies_are_repeated_rows(options):
    rows = panel(kept=0.3, firms=40)
    counts = np.arange(len(rows)) % 3
    formula = "y ~ x1 + x2 | worker + firm"
    weighted = gf.lm(formula, rows, weights=counts, weight_kind="frequency", **options)
    repeated = gf.lm(formula, rows.loc[rows.index.repeat(counts)], **options)
    assert weighted.n_singletons == repeated.n_singletons > 0
    same_fit(weighted, repeated)


@pytest.mark.parametrize(
    "terms", ["shift * x1", "x1:shift + shift * C(year)", "I(x1 ** 2) + x1:x2"]
)
@pytest.mark.parametrize("cov", ["classical", "HC1"])
def test_terms_are_coded_as_beside_an_intercept(terms, cov):
    rows = panel(workers=40, firms=6, years=8).rename(columns={"shift": "turn"})
    terms = terms.replace("shift", "turn")
    model = gf.lm(f"y ~ {terms} | worker + firm", rows, weights="w", cov=cov)
    assert model.names == gf.lm(f"y ~ {terms}", rows).names[1:]
    expected = smf.wls(f"y ~ C(worker) + C(firm) + {terms}", rows, weights=rows.w).fit()
    close(model.predict(rows), expected.fittedvalues, absolute=1e-9)
    assert model.df_resid == expected.df_resid
    if "C(" not in terms:
        errors = expected.bse if cov == "classical" else expected.HC1_se
        close(np.sort(model.se), np.sort(errors[-len(model.se) :]))


def test_threads_change_no_bit():
    rows = panel(workers=90_000, firms=900, kept=0.9).sample(frac=1, random_state=0)
    one, two = (gf.lm("y ~ x1 | worker + firm + year", rows, threads=n) for n in (1, 3))
    same_bits([one.coef, one.se], [two.coef, two.se])
