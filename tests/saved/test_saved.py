import json
import os
import pickle

import numpy as np
import pytest

import gramfit as gf
from fuzz import model_loader
from support import X5, Y5, make_table, same_bits


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.json"


@pytest.fixture(params=["json", "pickle"])
def copy_of(request, path):
    def through_a_file(item):
        item.save(path)
        return gf.load(path)

    return through_a_file if request.param == "json" else lambda x: pickle.loads(pickle.dumps(x))


@pytest.mark.parametrize(
    "options",
    [{}, {"weights": "w", "where": "c > -1"}, {"cov": "HC3"}, {"cluster": "firm"}, {"folds": 3}],
)
def test_a_loaded_model_has_the_same_bits(table, options, solver, copy_of):
    table.loc[5, "a"] = np.nan
    formula = "y ~ poly(a, 2) + C(g, 'v') * h + ns(b, 3) + offset(c)"
    model = gf.lm(formula, table, solver=solver, **options)
    loaded = copy_of(model)
    assert loaded.summary() == model.summary()
    assert loaded.to_dict() == model.to_dict()
    same_bits(loaded.predict(table, "prediction"), model.predict(table, "prediction"))
    smaller = model.refit("~ . - ns(b, 3)", cov="classical")
    assert loaded.refit("~ . - ns(b, 3)", cov="classical").to_dict() == smaller.to_dict()
    assert copy_of(smaller).to_dict() == smaller.to_dict()


@pytest.mark.parametrize("alpha", [2.5, "gcv", "cv"])
def test_a_ridge_fit_keeps_its_penalty(table, alpha, copy_of):
    model = gf.lm("y ~ a + b + g", table, alpha=alpha, standardize=True)
    loaded = copy_of(model)
    assert (loaded.to_dict(), loaded.summary()) == (model.to_dict(), model.summary())
    assert loaded.refit("y ~ a + b").to_dict() == model.refit("y ~ a + b").to_dict()
    assert loaded.ridge_options["alpha"] == alpha


def test_one_of_several_responses_or_groups(table, copy_of):
    for model in (gf.fit(table.a, table[["y", "c"]])["c"], gf.lm("y ~ a", table, by="g")["v"]):
        assert copy_of(model).to_dict() == model.to_dict()


def test_a_loaded_accumulator_carries_on(table, solver, copy_of):
    accumulator = gf.Accumulator("y ~ a + g", weights="w", solver=solver, folds=3)
    for rows in (table[table.g == "v"], table[table.g != "v"]):
        loaded = copy_of(accumulator)
        assert loaded == accumulator
        assert loaded.update(rows) == accumulator.update(rows)
    assert loaded.fit().to_dict() == accumulator.fit().to_dict()


def test_size_does_not_grow_with_the_rows(path):
    sizes = []
    for rows in (100, 100_000):
        gf.lm("y ~ a + g", make_table(rows), cov="HC1").save(path)
        sizes.append(path.stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]


def test_file_is_strict_json_that_may_be_reformatted(table, path):
    model = gf.lm("y ~ a + twice", table.assign(twice=2 * table.a))
    model.save(path)
    content = json.loads(path.read_text(), parse_constant=pytest.fail)
    assert content["coefficients"][1:] == [["a", model.coef[1]], ["twice", "nan"]]
    path.write_text(json.dumps(content, indent=4, sort_keys=True))
    assert gf.load(path).to_dict() == model.to_dict()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "not a saved gramfit"),
        (lambda text: "x,y\n1,2\n", "not a saved gramfit"),
        (lambda text: '{"coef": [1, 2]}', "not a saved gramfit"),
        (lambda text: '{"a":' * 100_000, "damaged"),
        (lambda text: text.replace('"rows_read":5', '"rows_read":6'), "checksum"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "version 3.*Upgrade"),
    ],
)
def test_damaged_and_newer_files(path, damage, message):
    gf.fit(X5, Y5).save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(gf.DataError, match=rf"saved\.json.*{message}"):
        gf.load(path)


def test_a_custom_basis_pickles_but_is_not_saved(table, path):
    model = gf.fit(table.a.values, table.y, basis=np.sin)
    same_bits(pickle.loads(pickle.dumps(model)).predict([1.0]), model.predict([1.0]))
    with pytest.raises(gf.DataError, match="your own function"):
        model.save(path)
    assert not path.exists()


def test_failed_save_leaves_the_old_file(table, path, monkeypatch):
    gf.fit(X5, Y5).save(path)

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        gf.lm("y ~ a", table).save(path)
    assert gf.load(path).n == 5
    assert list(path.parent.iterdir()) == [path]


def test_saving_does_not_overwrite_the_data(table, tmp_path):
    table.to_csv(data := tmp_path / "rows.csv")
    with pytest.raises(gf.DataError, match="would be lost"):
        gf.lm("y ~ a", data).save(data)


def test_damaged_files_are_refused_or_harmless(tmp_path):
    loaded, refused = model_loader.run(tmp_path, 0, lambda count: count < 400)
    assert min(loaded, refused) > 40


def test_load_can_insist_on_a_kind(tmp_path):
    path = tmp_path / "model.json"
    gf.fit([1, 2, 3], [2, 4, 7]).save(path)
    assert gf.load(path, gf.Model).n == 3
    with pytest.raises(gf.DataError, match="a saved Model, not a saved Accumulator"):
        gf.load(path, gf.Accumulator)
