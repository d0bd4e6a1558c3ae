from pathlib import Path

from numpy.testing import assert_allclose

import gramfit as gf


def test_a_saved_fit_keeps_its_penalty_until_another_is_given(gramfit):
    asked = "--alpha", 1.2, "--penalty", "elasticnet", "--l1-ratio", 0.5, "--positive"
    fitted = gramfit.json("fit", "y ~ x", "b.csv", *asked, "--save", "b.json")
    assert_allclose(fitted["coef"][1], 5 / 13)
    updated = gramfit.json("update", "b.json", "b.csv", "--allow-repeats")
    assert_allclose([updated["n"], updated["coef"][1]], [10, 5 / 13])
    assert_allclose(gramfit.json("summary", "b.json", "--penalty", "lasso")["coef"], [2.4, 0.2])
    assert gramfit("summary", "b.json", "--alpha", 0, "--no-positive").startswith("Linear")
    assert "needs alpha" in gramfit.error("fit", "y ~ x", "b.csv", "--penalty", "lasso")


def test_lasso_path(gramfit):
    outputs = "--save", "best.json", "--plot", "path.png"
    path = gramfit.json("lasso-path", "y ~ x", "b.csv", "--alphas", "2,0.6", *outputs)
    assert_allclose(path["coef"], [[3, 0], [1.5, 0.5]])
    assert gf.load("best.json").ridge_options["penalty"] == "lasso"
    assert Path("path.png").read_bytes().startswith(b"\x89PNG")


def test_bias_variance_with_a_known_truth(gramfit):
    asked = "--penalty", "lasso", "--alphas", 100, "--truth", "--sigma", 1
    split = gramfit.json("bias-variance", "y ~ x", "b.csv", *asked)
    assert_allclose([*split["bias2"], *split["variance"]], [2, 1 / 5], atol=0.06)
