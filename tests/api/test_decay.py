import pickle

import numpy as np
import pytest
import statsmodels.formula.api as smf

import gramfit as gf
from exact import ExactFit
from support import close, make_table, same_bits, same_fit

FORMULA = "y ~ a * g + b + h"


@pytest.fixture
def table():
    """`left` is what remains of a row's weight after `in_three_parts`."""
    return make_table(300).assign(left=np.repeat([0.9 * 0.3, 0.3, 1], 100))


def in_three_parts(table, formula=FORMULA, **options):
    accumulator = gf.Accumulator(formula, **options).update(table[:100])
    return accumulator.decay(0.9).update(table[100:200]).update(table[200:], decay=0.3)


def test_a_decayed_row_is_part_of_an_observation(table):
    accumulator = in_three_parts(table)
    model = accumulator.fit()
    theirs = smf.glm(FORMULA, table, freq_weights=table.left).fit()
    close(model.coef, theirs.params[model.names])
    close(model.se, theirs.bse[model.names])
    close([accumulator.n, model.n, model.df_resid], [300, 157, theirs.df_resid])
    same_fit(model, gf.lm(FORMULA, table, weights="left", weight_kind="frequency"))
    assert "Earlier rows have decayed, which makes n = 157." in model.notes


def test_precision_weights_do_not_count_towards_n(table):
    halved = gf.Accumulator(FORMULA, weights="w").update(table[:100]).update(table[:100])
    model = halved.update(table[100:], decay=0.5).fit()
    same_fit(model, gf.lm(FORMULA, table, weights="w"))


def test_frequency_weights_do(table):
    options = {"weights": "count", "weight_kind": "frequency"}
    model = in_three_parts(table, **options).fit()
    same_fit(model, gf.lm(FORMULA, table.assign(count=table["count"] * table.left), **options))


def test_groups_folds_and_many_responses_decay(table):
    formula = f"cbind({', '.join(f'y{j} = y + {j} * c' for j in range(17))}) ~ a + g"
    fits = in_three_parts(table, formula, by="h", folds=3).fit()["y16"]
    weighted = gf.lm(formula, table, by="h", weights="left", weight_kind="frequency")["y16"]
    same_fit(fits["q"], weighted["q"])
    for column in ("n", "se", "p"):
        close(fits.coef_table()[column], weighted.coef_table()[column], 8)


@pytest.mark.parametrize(
    "penalty", [{"alpha": "gcv"}, {"alpha": "cv"}, {"alpha": "cv", "penalty": "lasso"}]
)
def test_penalties_are_chosen_on_the_decayed_rows(table, penalty):
    model = in_three_parts(table, folds=4).fit(**penalty)
    weighted = gf.lm(FORMULA, table, weights="left", weight_kind="frequency", folds=4, **penalty)
    close([model.alpha, *model.coef], [weighted.alpha, *weighted.coef], 6)


def test_it_survives_saving_pickling_and_merging(table, tmp_path):
    earlier = gf.Accumulator(FORMULA).update(table[:100]).update(table[100:200], decay=0.9)
    earlier.decay(0.3).save(tmp_path / "sums.json")
    earlier.fit().save(tmp_path / "model.json")
    later = gf.Accumulator(FORMULA).update(table[200:])
    saved = gf.load(tmp_path / "sums.json"), gf.load(tmp_path / "model.json").accumulator()
    for copy in (*saved, pickle.loads(pickle.dumps(earlier))):
        assert copy == earlier
        same_fit((later + copy).fit(), in_three_parts(table).fit())


def test_earlier_models_and_copies_do_not_decay(table):
    accumulator = gf.Accumulator(FORMULA).decay(0.5).update(table)
    model, copy = accumulator.fit(), accumulator.copy()
    assert accumulator.decay(1) == copy
    assert accumulator.decay(0.5) != copy
    assert model.refit().n == copy.fit().n == 2 * accumulator.fit().n == 300


def test_an_update_that_adds_nothing_decays_nothing(table, tmp_path):
    table[100:].to_csv(path := tmp_path / "day.csv")
    accumulator = gf.Accumulator(FORMULA).update(table[:100]).update(path, decay=0.5)
    before = accumulator.copy()
    accumulator.update(path, decay=0.5, skip_repeats=True)
    accumulator.update(table[:0], decay=0.5)
    for rows in (path, table.assign(a=np.inf)):
        with pytest.raises(gf.DataError):
            accumulator.update(rows, decay=0.5)
    assert accumulator == before
    assert accumulator.fit().n == 250


def test_a_drifting_trend_keeps_its_digits():
    random = np.random.default_rng(0)
    time = 1.7e9 + np.arange(3000.0) ** 2
    X = np.column_stack((time, time + random.normal(size=3000)))
    y = X @ [1e-3, 1e-3] + random.normal(size=3000)
    accumulator = gf.Accumulator()
    for rows in np.split(np.arange(3000), 300):
        accumulator.update(X[rows], y[rows], decay=0.5)
    exact = ExactFit(X, y, np.repeat(0.5 ** np.arange(300)[::-1], 10))
    model = accumulator.fit()
    assert exact.slope_error(model.coef) < 1e-10
    close([model.sse, model.n], [exact.sse, 20], 10)


@pytest.mark.parametrize("lost", ["u", "v"])
def test_what_gets_no_more_rows_fades_without_harm(table, lost, tmp_path):
    accumulator = gf.Accumulator("y ~ a + g", by="h").update(table)
    recent = table[(table.g != lost) & (table.h == "p")]
    alone = gf.lm("y ~ a + g", recent)
    for _ in range(40):
        fits = accumulator.update(recent, decay=1e-10).fit()
        close(fits["p"].predict(recent), alone.predict(recent), 7)
    accumulator.save(tmp_path / "sums.json")
    assert gf.load(tmp_path / "sums.json") == accumulator
    close(fits["q"].coef, gf.lm("y ~ a + g", table[table.h == "q"]).coef)
    same_bits(fits["q"].se, np.nan)


@pytest.mark.parametrize("factor", [0, -0.5, 1.01, np.nan, "0.9", None])
def test_a_factor_must_be_a_share(factor):
    with pytest.raises(ValueError, match="decay must be above 0 and at most 1"):
        gf.Accumulator().decay(factor)


def test_instruments_decay_and_absorbed_effects_refuse_to(table):
    formula = "y ~ b | a ~ c + w"
    weighted = gf.lm(formula, table, weights="left", weight_kind="frequency")
    model = in_three_parts(table, formula).fit()
    close([*model.coef, *model.se], [*weighted.coef, *weighted.se])
    with pytest.raises(gf.DataError, match="absorbed effects cannot decay"):
        gf.Accumulator("y ~ a | firm").update(table, decay=0.5)
    with pytest.raises(gf.DataError, match="absorbed effects cannot decay"):
        gf.Accumulator("y ~ a | firm").update(table).decay(0.5)
