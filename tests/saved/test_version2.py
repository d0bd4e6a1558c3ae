"""The files in version2/ are never written again. Each comment is the call that made one."""

from pathlib import Path

import numpy as np
import pytest

import gramfit as gf
from exact import ExactFit
from support import X5, Y5, close

FIXTURES = Path(__file__).with_name("version2")
ROWS = np.arange(208)
PANEL = {"x": ROWS * ROWS % 17, "g": ROWS * 7 % 52, "y": ROWS**3 % 101.0, "k": ROWS % 13}


def test_a_leverage_of_one():
    # gf.lm("y ~ g", {"g": list("aaabbbc"), "y": [1, 3, 2, 5, 4, 7, 9]}, cov="HC3")
    model = gf.load(FIXTURES / "leverage.json")
    close([*model.coef, *model.se], [2, 10 / 3, 7, 0.7071067812, 1.290994449, np.nan])


def test_clusters_with_a_large_factor():
    # gf.lm("y ~ x + C(g)", PANEL, cluster="k")
    design = np.column_stack((np.ones(208), PANEL["x"], np.eye(52)[PANEL["g"], 1:]))
    inverse = np.linalg.pinv(design)
    residuals = PANEL["y"] - design @ inverse @ PANEL["y"]
    scores = (inverse * residuals) @ np.eye(13)[PANEL["k"]]
    model = gf.load(FIXTURES / "clustered.json")
    close(model.predict(PANEL), PANEL["y"] - residuals)
    close(model.se, np.linalg.norm(scores, axis=1) * np.sqrt(13 / 12 * 207 / 155), absolute=1e-11)


def test_groups():
    # gf.lm("y ~ x", PANEL, by="k", cov="HC0")
    groups = gf.load(FIXTURES / "groups.json")
    exact = ExactFit(PANEL["x"][3::13].astype(float), PANEL["y"][3::13])
    close([*groups[3].coef, *groups[3].se], [*exact.coef, *exact.sandwich_errors()])
    assert list(groups) == list(range(13))


def test_ridge():
    # gf.fit(X5, Y5, alpha="gcv", alphas=[10])
    model = gf.load(FIXTURES / "ridge.json")
    close([*model.coef, model.alpha, model.df_model], [1.8, 0.4, 10, 0.5])


def test_an_accumulator_takes_new_rows_and_knows_its_file(tmp_path):
    # gf.Accumulator("y ~ x", folds=2).update("first.csv")
    path = tmp_path / "first.csv"
    path.write_text("x,y\n1,1\n2,3\n3,2\n")
    accumulator = gf.load(FIXTURES / "accumulator.json")
    with pytest.raises(gf.DataError, match="count twice"):
        accumulator.update(path)
    close(accumulator.update({"x": X5[3:], "y": Y5[3:]}).fit().coef, [0.6, 0.8])
