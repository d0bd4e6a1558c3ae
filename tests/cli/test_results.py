"""Coefficients and residuals as CSV, marginal effects, tables of models and SQL."""

import io

import pandas as pd
import pytest

import gramfit as gf
from support import close


def read(text):
    return pd.read_csv(io.StringIO(text))


@pytest.fixture
def model(gramfit):
    gramfit("fit", "y ~ city * x", "all.csv", "--save", "model.json")
    return gf.load("model.json")


def test_coefficients_and_residuals_as_csv(gramfit):
    table = read(gramfit("fit", "y ~ x", "b.csv", "--format", "csv", "--save", "line.json"))
    close(table[["coef", "se"]], [[0.6, 1.32**0.5], [0.8, 0.12**0.5]])
    residuals = read(gramfit("residuals", "line.json", "b.csv", "--keep", "x"))
    close(residuals, [[1, -0.4], [2, 0.8], [3, -1], [4, 1.2], [5, -0.6]])
    nested = read(gramfit("fit", "cbind(y, x) ~ 1", "b.csv", "--by", "f", "--format", "csv"))
    assert list(nested)[:4] == ["response", "group", "term", "coef"]
    close(nested.coef, [4, 2.5, 2, 3, 3, 3])
    assert "--format" in gramfit.error("fit", "y ~ x", "absent.csv", "--format", "csv", "--vif")


def test_groups_are_tested(gramfit):
    flags = ("fit", "y ~ 1", "b.csv", "--by", "f", "--test", "Intercept = 1")
    assert "The estimate is of Intercept - 1." in gramfit(*flags)
    assert gramfit.json(*flags)["1"]["tests"][0]["estimate"] == pytest.approx(3)
    assert gramfit.json(*flags)["1"]["tests"][0]["se"] == pytest.approx(1)


def test_effects_and_means(gramfit, model, frame):
    found = gramfit.json("effects", "model.json", "all.csv", "--of", "city", "--pairwise")
    close(found["p"], model.marginal_effects("city", frame, pairwise=True)["p"])
    assert "Holm" in found["notes"][0]
    flags = ("--of", "x", "--at=-1,2", "--by", "city", "--format", "csv")
    expected = model.marginal_means("x", frame, at=[-1, 2], by="city")
    close(read(gramfit("means", "model.json", "all.csv", *flags)).se, expected["se"])


def test_a_table_of_models(gramfit, model):
    gramfit("fit", "y ~ x", "b.csv", "--save", "line.json")
    flags = ("--stars", "--terms", "x", "--rename", "x=Size", "--format", "latex")
    expected = gf.regression_table(
        gf.load("line.json"), model, stars=True, terms="x", rename={"x": "Size"}
    )
    assert gramfit("compare", "line.json", "model.json", *flags) == expected.to_latex()
    assert "(0.346)" in gramfit("compare", "line.json", "--coefficients")
    assert "two models" in gramfit.error("compare", "line.json")


def test_sql(gramfit, model):
    assert gramfit("sql", "model.json", "--dialect", "sqlite") == model.to_sql("sqlite") + "\n"
