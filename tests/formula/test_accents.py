"""An accent is one character or two, and both mean the same."""

import json

import pytest

import gramfit as gf
from gramfit.saved import checksum
from support import close

FORMS = ["caf\u00e9", "cafe\u0301"]


def rows_with(level):
    return {"g": ["bar", "bar", level, level], "y": [1, 3, 6, 8]}


@pytest.mark.parametrize("typed", FORMS)
@pytest.mark.parametrize("stored", FORMS)
def test_levels_in_formulas_conditions_and_hypotheses(stored, typed):
    rows = rows_with(stored)
    close(gf.lm(f"y ~ C(g, ref='{typed}')", rows).coef, [7, -5])
    close(gf.lm("y ~ 1", rows, where=f"g == '{typed}'").coef, [7])
    close(gf.lm("y ~ g", rows).test(f"g[T.{typed}] = 5").p, 1)


def test_sums_merge_whatever_the_form_of_their_column_names():
    one, two = (
        gf.Accumulator(f"y ~ {name}").update({name: x, "y": y})
        for name, x, y in zip(FORMS, ([0, 0], [1, 1]), ([1, 3], [6, 8]), strict=True)
    )
    close((one + two).fit().coef, [2, 5])


def test_sums_whose_levels_are_in_different_forms_do_not_merge(tmp_path):
    accumulator = gf.Accumulator("y ~ g").update(rows_with("pub"))
    accumulator.save(path := tmp_path / "saved.json")
    content = json.loads(path.read_text())
    head = {name: content.pop(name) for name in ("format", "version", "sha256")}
    content["specification"]["plan"]["inputs"][1]["spelling"] = "NFD"
    path.write_text(json.dumps(head | {"sha256": checksum(content)} | content))
    with pytest.raises(gf.DataError, match="spell the levels of 'g' differently"):
        accumulator.merge(gf.load(path))
