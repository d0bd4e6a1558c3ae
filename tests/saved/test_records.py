"""What the format allows: absent fields, later features, and tables laid out otherwise."""

import base64
import json
from dataclasses import fields

import numpy as np
import pytest
import statsmodels.formula.api as smf

import gramfit as gf
from gramfit import plan
from gramfit.data.options import TextOptions
from gramfit.formula.specification import Specification
from gramfit.saved import checksum, records
from gramfit.saved.values import encode
from support import close


@pytest.fixture
def edited(tmp_path):
    """Saves an item, lets a function change the JSON, and loads it under a fresh checksum."""

    def edit(item, change):
        item.save(path := tmp_path / "saved.json")
        content = json.loads(path.read_text())
        head = {name: content.pop(name) for name in ("format", "version", "sha256")}
        change(content)
        path.write_text(json.dumps(head | {"sha256": checksum(content)} | content))
        return gf.load(path)

    return edit


def setting(place, **values):
    def change(content):
        for key in place.split():
            content = content[int(key) if key.isdigit() else key]
        content.update(values)

    return change


def array_of(record):
    values = np.frombuffer(base64.b64decode(record["base64"]), record["dtype"])
    return values.reshape(record["shape"])


@pytest.mark.parametrize(
    ("live", "record", "stored_otherwise"),
    [
        (plan.Input, records.InputRecord, {"is_strict"}),
        (plan.Step, records.StepRecord, {"function"}),
        (plan.Factor, records.FactorRecord, set()),
        (plan.Term, records.TermRecord, set()),
        (plan.Plan, records.PlanRecord, {"group", "stage_response"}),
        (TextOptions, records.TextRecord, {"skip_footer", "n_rows", "sheet", "storage_options"}),
        (Specification, records.SpecificationRecord, {"qr"}),
    ],
)
def test_no_field_is_lost_in_saving(live, record, stored_otherwise):
    missing = {each.name for each in fields(live)} - {each.name for each in fields(record)}
    assert missing == stored_otherwise


@pytest.mark.parametrize(
    ("change", "feature"),
    [
        (setting("", survival={}), "survival"),
        (setting("", kind="forest"), "forest"),
        (setting("fit", quantile=0.5), "fit.quantile"),
        (setting("sums tables 0", packed=True), "sums.tables.packed"),
        (setting("specification", cov="bootstrap"), "bootstrap"),
        (setting("specification plan inputs 0", kind="vector"), "vector"),
        (setting("specification plan steps 0", operation="gamma"), "the function 'gamma'"),
        (setting("", settings={"link": "logit"}), "the option 'link'"),
    ],
)
def test_a_later_feature_asks_for_an_upgrade(table, edited, change, feature):
    with pytest.raises(gf.DataError, match=f"uses .*{feature}.*Upgrade gramfit"):
        edited(gf.lm("y ~ log(b) + g", table), change)


@pytest.mark.parametrize(
    "change",
    [
        setting("specification plan steps 0", operation="call"),
        setting("specification plan steps 0", width=2),
        setting("sums", tables=[]),
        setting("sums tables 0", columns=[0, 1, 1]),
        lambda content: content["sums"].pop("products"),
        lambda content: content.pop("sums"),
    ],
)
def test_parts_that_do_not_fit_are_damage(table, edited, change):
    with pytest.raises(gf.DataError, match="is damaged"):
        edited(gf.lm("y ~ log(b) + g", table), change)


def test_a_file_names_only_the_features_that_it_uses(table, edited):
    def check(content):
        assert list(content["specification"]) == ["plan"]
        assert not {"weight", "by", "steps"} & set(content["specification"]["plan"])
        content["specification"].update(solver="cholesky", text={"sep": None})

    model = gf.lm("y ~ a", table)
    assert edited(model, check).to_dict() == model.to_dict()


def test_a_table_holds_what_it_says(table, edited):
    def check(content):
        sums = content["sums"]
        (shift,), (cells,) = array_of(sums["shifts"]), sums["tables"]
        dense = np.column_stack((np.ones(len(table)), table[["a", "y"]] - shift))
        pairs = np.triu_indices(cells["height"], m=len(cells["columns"]))
        for (code,), stored in zip(
            *map(array_of, (cells["cells"], cells["products"])), strict=True
        ):
            rows = dense[table.g == sums["levels"][0][code]][:, cells["columns"]]
            close(stored.sum(axis=1), (rows.T @ rows)[pairs])

    edited(gf.lm("y ~ a * g", table), check)


def test_tables_and_their_columns_may_come_in_any_order(table, edited):
    def reverse(content):
        content["sums"]["tables"].reverse()
        for each in content["sums"]["tables"]:
            height, width = each["height"], len(each["columns"])
            order = [*range(height), *reversed(range(height, width))]
            pairs = np.triu_indices(height, m=width)
            products = np.zeros((each["cells"]["shape"][0], height, width, 2))
            products[:, *pairs] = array_of(each["products"])
            each["columns"] = [each["columns"][j] for j in order]
            each["products"] = encode(products[:, :, order][:, *pairs])

    model = gf.lm("y ~ a * g + b + c + h", table, folds=3)
    assert edited(model, reverse).to_dict() == model.to_dict()


@pytest.mark.parametrize("hints", [{}, {"unheard_of": 1}])
def test_hints_may_be_absent_or_unknown(table, edited, hints):
    first = gf.Accumulator("y ~ a * g", folds=2).update(table[:50])
    model = edited(first, setting("sums", hints=hints)).update(table[50:]).fit()
    close(model.coef, smf.ols("y ~ a * g", table).fit().params[model.names])


def test_an_empty_accumulator_keeps_markers_given_as_a_set(edited, tmp_path):
    (path := tmp_path / "rows.csv").write_text("x,y\n1,2\n2,-9\n3,6\n4,8\n")
    accumulator = edited(gf.Accumulator("y ~ x", na_values={-9}), lambda content: None)
    assert accumulator.update(path).n == 3


def test_a_level_that_is_not_text_is_damage(edited):
    model = gf.lm("y ~ g", {"y": [1, 2, 3, 5], "g": ["a", "b", "a", "b"]})
    with pytest.raises(gf.DataError, match="is damaged"):
        edited(model, setting("sums", levels=[["a", "\ud800"]]))
