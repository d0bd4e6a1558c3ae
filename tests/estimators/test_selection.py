import pickle
from itertools import combinations

import numpy as np
import pytest

import gramfit as gf
from support import close, make_table, same_bits, same_fit

PAIRS = "y ~ (a + b + c + g + h)^2"
REDUNDANT = "y ~ a + a2 + b + c + d + g*h + count"


@pytest.fixture(scope="module")
def table():
    rows = make_table(300)
    return rows.assign(a2=2 * rows.a, d=rows.c - rows.b, fold=np.arange(300) % 4)


# R 4: full <- lm(formula, table), with weights = w and k = log(300) for BIC. Then
# s <- step(full, direction, k), or step(update(full, . ~ 1), formula(full), "forward", k).
# The figures are s$anova$Step, and AIC(s) or BIC(s).
@pytest.mark.parametrize(
    ("formula", "method", "criterion", "steps", "score"),
    [
        (PAIRS, "forward", "aic", "+a +g +a:g +b +c", 1497.3128911862),
        (PAIRS, "forward", "bic", "+a +g +a:g +b", 1561.2701315832),
        (PAIRS, "backward", "aic", "-g:h -c:g -b:c -b:h -a:h -a:b -a:c -b:g", 1497.9481131438),
        (
            PAIRS,
            "both",
            "bic",
            "-c:g -g:h -b:g -b:c -a:h -b:h -a:c -a:b -c:h -c -h",
            1561.2701315832,
        ),
        (REDUNDANT, "forward", "aic", "+a +g +b +h +c", 1541.4470002845),
        (REDUNDANT, "both", "aic", "-d -a2 -g:h -count", 1541.4470002845),
        ("y ~ 0 + g + a + c + w + count", "both", "aic", "-w", 1566.5317157599),
        ("y ~ a + c + g:h + h:C(count)", "backward", "aic", "-h:C(count)", 1570.6011491015),
        ("y ~ a + c:h + g:b", "both", "aic", "-c:h", 1557.7889775977),
        (
            "y ~ (a + b + c + g + h + w + count)^3",
            "both",
            "aic",
            "-b:c:g -b:g:h -g:h:count -a:b:g -a:c:g -a:g:w -b:g:w -a:g:count -c:h:count -a:c:w "
            "-a:b:h -a:h:w -a:b:c -b:h:w -b:c:w -b:w:count -b:c:h -a:b:w -a:c:h -b:g:count "
            "-a:b:count -a:b -c:g:w -c:h:w -g:w:count -b:c:count -b:c -b:h:count -b:h -b:g "
            "-a:c:count -c:g:count -g:count -a:c +b:g -a:g:h -c:g:h -c:g -c:h",
            1498.4798510797,
        ),
    ],
)
def test_steps_equal_those_of_r(table, formula, method, criterion, steps, score):
    weights = "w" if criterion == "bic" else None
    model = gf.lm(formula, table, weights=weights).select(method, criterion)
    changes = [
        each.replace("add ", "+").replace("drop ", "-") for each in model.selection["change"]
    ]
    assert changes == ["start", *steps.split()]
    close([getattr(model, criterion), model.selection[criterion][-1]], score, 12)
    same_fit(model, gf.lm(model.formula, table, weights=weights))


def test_without_an_intercept_the_next_factor_takes_over_the_constant(table):
    """R scores the loss of h's columns, not the model without h, so it keeps h: AIC 1909.688."""
    model = gf.lm("y ~ 0 + h + g + c + C(count)", table).select("backward")
    assert "drop h" in model.selection["change"]
    close(model.selection["aic"][-1], gf.lm("y ~ 0 + g", table).aic)
    assert model.aic < 1909.687


def subsets(terms, size):
    """Those that hold the margins of each of their terms."""
    parts = {term: set(term.split(":")) for term in terms}
    for chosen in combinations(terms, size):
        if all(x in chosen for term in chosen for x in terms if parts[x] < parts[term]):
            yield chosen


def held_out_mse(formula, table):
    squares = 0
    for _, rows in table.groupby("fold"):
        fit = gf.lm(formula, table.drop(rows.index), weights="w")
        squares += rows.w @ fit.residuals(rows) ** 2
    return squares / table.w.sum()


@pytest.mark.parametrize(
    ("constant", "terms", "criterion"),
    [
        ("1", "a b c g h count a:g g:h", "aic"),
        ("1", "a a2 b c d C(firm) h", "bic"),
        ("0", "c h g C(count) c:g", "aic"),
        ("1", "b c i(g,a) i(h)", "bic"),
        ("1", "a c g h a:g", "cv"),
        ("0", "b c h", "cv"),
    ],
)
def test_best_subsets_equal_exhaustive_search(table, constant, terms, criterion):
    rows = table[(table.g != "w") | (table.h != "q")]  # an empty cell

    def formula(chosen):
        return f"y ~ {' + '.join([constant, *chosen])}"

    def score(chosen):
        if criterion == "cv":
            return held_out_mse(formula(chosen), rows)
        return getattr(gf.lm(formula(chosen), rows, weights="w"), criterion)

    terms = terms.split()
    model = gf.lm(formula(terms), rows, weights="w", folds="fold").select("best", criterion)
    sizes = range(constant == "0", len(terms) + 1)
    best = [min(map(score, subsets(terms, size))) for size in sizes]
    close(model.selection[criterion][sizes], best)
    chosen = model.formula.removeprefix("y ~ ").removesuffix(" - 1").split(" + ")
    close(score(chosen), min(best))


@pytest.mark.parametrize("seed", range(3))
def test_branch_and_bound_misses_nothing_among_correlated_columns(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(40, 3)) @ random.normal(size=(3, 11)) + random.normal(size=(40, 11)) / 5
    y = X[:, :4] @ [3, -3, 1, -1] + random.normal(size=40)
    centred = X - X.mean(axis=0), y - y.mean()
    best = [
        min(
            np.linalg.lstsq(centred[0][:, chosen], centred[1])[1][0]
            for chosen in map(list, combinations(range(11), size))
        )
        for size in range(1, 12)
    ]
    close(gf.fit(X + 1e6, y).select("best").selection["sse"][1:], best, 7)


def test_forty_terms_find_the_true_ones():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 40)) + random.normal(size=(2000, 1))
    model = gf.fit(X, X[:, 3] - X[:, 17] + X[:, 39] + random.normal(size=2000))
    assert model.select("best", "bic").names == ["Intercept", "x3", "x17", "x39"]


def test_equally_useful_terms_cut_short_only_the_proof_of_other_sizes():
    random = np.random.default_rng(0)
    X = random.normal(size=(5000, 40))
    model = gf.fit(X, X[:, :36].sum(axis=1) + random.normal(size=5000)).select("best", "bic")
    assert model.names[1:] == [f"x{j}" for j in range(36)]
    (note,) = model.selection.notes
    assert ", 18, " in note
    assert "36" not in note


@pytest.mark.parametrize("method", ["forward", "backward", "both"])
def test_each_step_by_cross_validation_equals_separate_refits(table, method):
    model = gf.lm("y ~ a * g + b + c + h + count", table, weights="w", folds="fold")
    steps = model.select(method, "cv").selection
    terms = set() if method == "forward" else {"a", "g", "a:g", "b", "c", "h", "count"}
    assert len(steps) > 1
    assert (np.diff(steps["cv"]) < 0).all()
    for change, score in zip(steps["change"], steps["cv"], strict=True):
        terms ^= set(change.split()[1:])
        close(score, held_out_mse(f"y ~ {' + '.join(['1', *sorted(terms)])}", table))


@pytest.mark.parametrize("method", ["forward", "backward", "both", "best"])
def test_an_exact_fit_keeps_only_what_it_needs(table, method):
    model = gf.lm("I(3 + a / 7 - c) ~ b + a + h + c + w", table).select(method)
    assert model.names == ["Intercept", "a", "c"]
    assert model.selection["aic"].min() == model.aic == -np.inf


@pytest.mark.parametrize("method", ["forward", "backward", "best"])
def test_kept_terms_stay_with_their_margins(table, method):
    model = gf.lm("y ~ a + w + count * h", table).select(method, "bic", keep="count:h")
    assert model.formula == "y ~ a + count + h + count:h"


def test_forward_selection_takes_more_terms_than_rows():
    random = np.random.default_rng(0)
    X = random.normal(size=(20, 50))
    model = gf.fit(X, 9 * X[:, 44] + random.normal(size=20))
    assert model.select("forward").selection["change"][1] == "add x44"
    with pytest.raises(gf.DataError, match="no residual degrees of freedom"):
        model.select("backward")


def test_groups_responses_offsets_and_frequencies(table):
    formula = "cbind(c, y) ~ a + w + g + offset(b)"
    options = {"weights": "count", "weight_kind": "frequency"}
    model = gf.lm(formula, table, by="h", **options)["y"]["q"].select("best", "bic")
    repeated = table.loc[table.index.repeat(table["count"])].query("h == 'q'")
    alone = gf.lm("y ~ a + w + g + offset(b)", repeated).select("best", "bic")
    same_fit(model, alone)
    close(model.selection["bic"], alone.selection["bic"])


def test_the_steps_and_the_warning_survive_saving(table, tmp_path):
    full = gf.lm(PAIRS, table)
    model = full.select("forward", "bic")
    model.save(tmp_path / "model.json")
    assert full.selection is None
    for copy in (gf.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert copy.selection.to_dict() == model.selection.to_dict() == copy.to_dict()["selection"]
        assert "Forward selection by BIC kept 4 of 15 terms" in copy.summary()
        assert any("p-values are too small" in note for note in copy.notes)
        same_bits(copy.predict(table[["a", "b", "g"]]), model.predict(table))


@pytest.mark.parametrize(
    ("formula", "options", "call", "error", "message"),
    [
        (PAIRS, {}, {"method": "lasso"}, ValueError, "method must be 'forward'"),
        (PAIRS, {}, {"criterion": "r2"}, ValueError, "criterion must be 'aic'"),
        (PAIRS, {}, {"criterion": "cv"}, gf.DataError, "give folds=10"),
        (PAIRS, {}, {"keep": ["aa"]}, gf.DataError, "no term 'aa'"),
        (PAIRS, {"alpha": 1}, {}, gf.DataError, "compares least-squares fits"),
        ("y ~ a + b | firm", {}, {}, gf.DataError, "compares least-squares fits"),
        ("y ~ a | b ~ c", {}, {}, gf.DataError, "compares least-squares fits"),
        (PAIRS, {"cov": "HC1"}, {}, ValueError, "classical"),
        ("y ~ a:b + a:g", {}, {}, gf.DataError, "Add the term a to"),
        ("y ~ a + c:h + g:h", {}, {}, gf.DataError, "Add the term h to"),
        ("y ~ (a + b + c + w + count + h)^4", {}, {"method": "best"}, gf.DataError, "56 .* is 50"),
        (
            "y ~ (a + b + c + w + count + h)^2",
            {"folds": 3},
            {"method": "best", "criterion": "cv"},
            gf.DataError,
            "by cv is 20",
        ),
    ],
)
def test_refusals(table, formula, options, call, error, message):
    model = gf.lm(formula, table, **options)
    with pytest.raises(error, match=message):
        model.select(**{"method": "both", **call})


@pytest.mark.parametrize("criterion", ["aic", "cv"])
@pytest.mark.parametrize("method", ["backward", "both", "best"])
@pytest.mark.parametrize(("centre", "reach", "degree"), [(2005, 15, 5), (20_000, 1, 3)])
def test_a_power_that_the_model_keeps_is_not_taken_for_redundant(
    centre, reach, degree, method, criterion
):
    random = np.random.default_rng(0)
    u = random.uniform(-1, 1, 500)
    y = np.polynomial.chebyshev.chebval(u, np.ones(degree + 1)) + random.normal(0, 0.1, 500)
    rows = {"y": y, "t": centre + reach * u, "twice": 2 * (centre + reach * u)}
    powers = " + ".join(["t", *(f"I(t^{k})" for k in range(2, degree + 1))])
    chosen = gf.lm(f"y ~ {powers} + twice", rows, folds=5).select(method, criterion)
    least_sse = np.polynomial.chebyshev.chebfit(u, y, degree, full=True)[1][0][0]
    assert len(chosen.coef) == chosen.rank == degree + 1
    close(chosen.sse, least_sse, 6)
