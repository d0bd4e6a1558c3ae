"""Many fits in one pass: groups, and several responses."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest

import gramfit as gf
from support import close, make_table, same_bits, same_fit


@pytest.mark.parametrize("formula", ["y ~ a + b", "y ~ a + h", "y ~ a - 1"])
@pytest.mark.parametrize(
    "options",
    [{}, {"weights": "count", "weight_kind": "frequency"}, {"cov": "HC3"}, {"cluster": "firm"}],
)
def test_each_group_equals_its_own_fit(table, formula, options, solver):
    table.loc[::17, "a"] = np.nan
    groups = gf.lm(formula, table, by="g", solver=solver, **options)
    assert list(groups) == ["u", "v", "w"]
    together = groups.coef_table(0.9).to_pandas()
    for key, rows in table.groupby("g"):
        alone = gf.lm(formula, rows, **options)
        same_fit(groups[key], alone)
        assert groups[key].n_dropped == alone.n_dropped
        close(together.loc[key], alone.coef_table(0.9).to_pandas().assign(n=alone.n))


def test_small_groups_do_not_stop_the_others():
    rows = {"k": list("aaabcdd"), "x": [1, 2, 3, 1, 1, 1, 2], "y": [1, 3, 2, 5, None, 1, 4]}
    groups = gf.lm("y ~ x", rows, by="k")
    assert list(groups) == ["a", "b", "d"]
    assert sorted(groups.too_few_rows) == ["b", "c", "d"]
    close(groups.coef_table()["coef"], [1, 0.5, 5, np.nan, -2, 3])
    assert np.isnan(groups.coef_table()["se"][2:]).all()
    assert "Too few rows in 2 groups: b, d." in groups.notes
    assert "No model for 1 group (c): no rows are left in it." in groups.summary()
    for kind in ("HC1", "HC3"):
        assert np.isnan(gf.lm("y ~ x", rows, by="k", cov=kind).coef_table()["se"][2:]).all()


def test_levels_are_those_of_each_group():
    rows = {"k": [1] * 4 + [2] * 4, "g": list("aabbbbcc"), "y": [1, 3, 5, 7, 2, 4, 8, 10]}
    groups = gf.lm("y ~ g", rows, by="k")
    assert groups.coef_table()["term"].tolist() == [
        "Intercept",
        "g[T.b]",
        "Intercept (baseline g=b)",
        "g[T.c] (baseline g=b)",
    ]
    assert any("first level is absent from 1 group (2)" in note for note in groups.notes)
    assert "The baseline of g is 'b', the first level that this group has." in groups[2].notes
    with pytest.raises(gf.DataError, match="'a'"):
        groups[2].predict({"g": "a"})


def test_group_without_the_baseline_does_not_stop_the_others():
    rows = {"k": [1] * 4 + [2] * 4, "g": list("aabbbbcc"), "y": [1, 3, 5, 7, 2, 4, 8, 10]}
    groups = gf.lm("y ~ C(g, 'c')", rows, by="k")
    assert (list(groups), groups.too_few_rows) == ([2], [1])
    close(groups.coef_table()["coef"], [9, -6])
    assert groups.notes == [
        "No model for 1 group (1): the baseline 'c' of C(g, \"c\") is in none of its rows.",
        "1 group.",
        "4 rows used, 0 dropped.",
        "4 rows left out with groups that have no model.",
    ]
    with pytest.raises(KeyError, match="baseline"):
        groups[1]


@pytest.mark.parametrize(
    "keys",
    [
        [2, 10],
        [-0.5, 1.5],
        [False, True],
        ["B", "a"],
        [2**62 + 1, 2**62 + 2],
        [datetime.date(2024, 1, 31), datetime.date(2024, 2, 1)],
        [datetime.datetime(2024, 1, 1, 9, 30, 1), datetime.datetime(2024, 1, 1, 10, 10, 10)],
    ],
)
def test_keys_keep_their_type_and_order(keys):
    groups = gf.lm("y ~ 1", pd.DataFrame({"k": keys[::-1] * 2, "y": [5, 1, 7, 3]}), by="k")
    assert [(key, type(key)) for key in groups] == [(key, type(key)) for key in keys]
    close([groups[key].coef[0] for key in keys], [2, 6])
    assert "absent" not in groups


def test_many_groups():
    random = np.random.default_rng(0)
    keys = random.permutation(np.repeat(np.arange(100_000), 4))
    x = random.normal(size=len(keys))
    y = keys * x + random.normal(size=len(keys))
    groups = gf.fit(x, y, by=keys)
    rows = groups.coef_table()
    assert (len(groups), len(rows)) == (100_000, 200_000)
    for key in (0, 31_415, 99_999):
        close(
            rows["coef"][2 * key : 2 * key + 2],
            np.polyfit(x[keys == key], y[keys == key], 1)[::-1],
            7,
        )
    assert len(groups.summary().splitlines()) < 220


def test_groups_accumulate_save_and_pickle(table, tmp_path):
    accumulator = gf.Accumulator("y ~ a", by="firm").update(table[:20]).update(table[20:])
    close(accumulator.fit().coef_table()["se"], gf.lm("y ~ a", table, by="firm").coef_table()["se"])
    groups = gf.lm("y ~ a", table, by="g", cov="HC1")
    groups.save(tmp_path / "groups.json")
    for copy in (gf.load(tmp_path / "groups.json"), pickle.loads(pickle.dumps(groups))):
        assert copy.to_dict() == groups.to_dict()


@pytest.mark.parametrize("formula", ["y ~ a + log(b)", "y ~ a * h"])
def test_each_row_is_predicted_by_its_group(table, formula, tmp_path):
    groups = gf.lm(formula, table, by="g")
    expected = np.empty((300, 3))
    for key, rows in table.groupby("g"):
        expected[rows.index] = groups[key].predict(rows, "prediction", weights="w")
    same_bits(groups.predict(table, "prediction", weights="w"), expected)
    groups.predict(table, out=tmp_path / "out.csv", keep="g")
    close(pd.read_csv(tmp_path / "out.csv").fit, expected[:, 0], 14)
    close(
        groups.score(table, where="b > 2").mse,
        np.mean((table.y - expected[:, 0])[table.b > 2] ** 2),
    )
    table.loc[:1, "g"] = [None, "new"]
    with pytest.raises(gf.DataError, match="'new'"):
        groups.predict(table)
    close(groups.predict(table, unseen="nan"), [np.nan, np.nan, *expected[2:, 0]], 14)


def test_several_responses(table, solver):
    X = table[["a", "b"]].to_numpy()
    for y, names in ((table[["y", "c"]].to_numpy(), ["y0", "y1"]), (table[["y", "c"]], ["y", "c"])):
        models = gf.fit(X, y, solver=solver)
        assert list(models) == names
        for model, column in zip(models.values(), (table.y, table.c), strict=True):
            alone = gf.fit(X, column)
            same_fit(model, alone)
            close(model.residuals(X, column), alone.residuals(X, column))
    assert list(gf.fit(X, table[["y"]].to_numpy())) == ["y0"]


def test_several_responses_in_groups(table):
    result = gf.lm("cbind(y, c) ~ a", table, by="g")
    close(result["c"].coef_table()["se"], gf.lm("c ~ a", table, by="g").coef_table()["se"])


def test_rows_of_groups_wait_for_each_other_across_tiles():
    table = make_table(5000).assign(key=np.arange(5000) % 3 // 2)
    table.loc[3000::11, "a"] = np.nan
    formula = "y ~ a + g"
    found = gf.lm(formula, table, by="key").predict(table, "confidence")
    for key in 0, 1:
        own = table[table.key == key]
        close(found[table.key == key], gf.lm(formula, own).predict(own, "confidence"))
