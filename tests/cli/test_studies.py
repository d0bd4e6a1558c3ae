from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

import gramfit as gf


@pytest.fixture(autouse=True)
def _saved_model(gramfit):
    gramfit("fit", "y ~ x", "b.csv", "--save", "b.json")
    yield
    pyplot.close("all")


def test_diagnose(gramfit):
    found = gramfit.json("diagnose", "b.json", "b.csv")
    assert_allclose(found["leverage"]["leverage"], [0.6, 0.6, 0.3, 0.3, 0.2])
    assert "Durbin-Watson" in gramfit("diagnose", "b.json", "b.csv")


def test_plot(gramfit):
    gramfit("plot", "b.json", "b.csv", "-o", "fit.png", "--kind", "fit", "--x", "x")
    gramfit("plot", "b.json", "-o", "coefficients.pdf")
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")
    assert Path("coefficients.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("subject", [("y ~ x", "b.csv"), ("b.json",)])
def test_ridge_path(gramfit, subject):
    path = gramfit.json("ridge-path", *subject, "--alphas", "0,10", "--save", "best.json")
    assert_allclose(path["coef"], [[0.6, 0.8], [1.8, 0.4]])
    assert gf.load("best.json").alpha == path["alpha"]


def test_ridge_path_by_folds(gramfit):
    text = gramfit("ridge-path", "y ~ x", "b.csv", "--folds", "f", "--plot", "path.svg")
    assert "cross-validated error is least" in text
    assert "<svg" in Path("path.svg").read_text()


def test_bias_variance(gramfit):
    known = "b.csv", "--truth", "--sigma", "2"
    by_size = gramfit.json("bias-variance", "y ~ poly(x, {size})", *known, "--sizes", "1-2,4")
    assert by_size["values"] == [1, 2, 4]
    assert_allclose(by_size["variance"], 4 * np.array([2, 3, 5]) / 5)
    versus = gramfit.json("bias-variance", "y ~ 1", *known, "--versus", "y ~ x", "--test", "b.csv")
    assert_allclose(versus["bias2"], [10 / 5, 3.6 / 5])
    assert "cannot tell" in gramfit("bias-variance", "y ~ x", "b.csv", "--plot", "loss.svg")
    assert Path("loss.svg").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("plot", "b.json", "-o", "a.png", "--kind", "qq"), "needs the files"),
        (("plot", "b.json", "b.csv", "-o", "b.csv"), "is an input"),
        (("ridge-path", "y ~ x"), "needs files"),
        (("ridge-path", "y ~ x", "b.csv", "--save", "b.csv"), "is an input"),
        (("ridge-path", "b.json", "--folds", "3"), "comes too late"),
        (("bias-variance", "b.json"), "--folds 10"),
        (("bias-variance", "y ~ x", "b.csv", "--truth"), "needs --sigma"),
        (("bias-variance", "y ~ x", "b.csv", "--sizes", "9-1"), "short range"),
        (("bias-variance", "y ~ x", "b.csv", "--sizes", "1-3"), "{size}"),
        (("bias-variance", "y ~ x", "b.csv", "--alpha", "1"), "--alphas"),
    ],
)
def test_bad_input(gramfit, arguments, message):
    assert message in gramfit.error(*arguments)
