"""A saved fit holds coefficients and a covariance that owe nothing to the solver."""

import json

import numpy as np
import pytest

import gramfit as gf
from gramfit.formula.coding import Coding
from gramfit.saved import checksum
from gramfit.saved.values import encode
from support import X5, Y5, close

ROWS = np.arange(260)
PANEL = {"x": ROWS * ROWS % 17, "g": ROWS * 7 % 52, "y": ROWS**3 % 101, "k": ROWS % 13}


@pytest.mark.parametrize("options", [{"cov": "HC0"}, {"cov": "HC3"}, {"cluster": "k"}])
def test_errors_do_not_depend_on_absorbing_a_factor(options, tmp_path, monkeypatch):
    model = gf.lm("y ~ x + C(g)", PANEL, **options)
    model.save(tmp_path / "model.json")
    monkeypatch.setattr(Coding, "layout", property(lambda self: self.native.layout(absorbed=-1)))
    loaded = gf.load(tmp_path / "model.json")
    close(loaded.se, model.se)
    close(loaded.predict(PANEL, "confidence"), model.predict(PANEL, "confidence"))


@pytest.mark.parametrize("by", [None, "k"])
def test_the_stored_coefficients_are_the_ones_used(by, tmp_path):
    path = tmp_path / "model.json"
    gf.lm("y ~ x", {"x": X5, "y": Y5, "k": 1}, by=by).save(path)
    content = json.loads(path.read_text())
    head = {name: content.pop(name) for name in ("format", "version", "sha256")}
    content["fit"]["coefficients"]["values"] = encode(np.array([[0.5, 0], [0.75, 0]]))
    path.write_text(json.dumps(head | {"sha256": checksum(content)} | content))
    loaded = gf.load(path)
    assert loaded.coef_table()["coef"].tolist() == [0.5, 0.75]
    assert loaded.predict({"x": 6, "k": 1}).tolist() == [5]


def test_scores_that_are_saved_are_no_rows_own(tmp_path):
    """Each cluster is one row, and the model is too wide to reduce its scores at once."""
    rows = np.arange(2200)
    model = gf.lm("y ~ C(g)", {"g": rows % 1100, "y": np.sin(rows), "id": rows}, cluster="id")
    model.save(tmp_path / "model.json")
    saved = json.loads((tmp_path / "model.json").read_text())["fit"]["covariance"]
    assert saved["lengths"]["shape"] == [1100]
    close(gf.load(tmp_path / "model.json").se, model.se)
