"""What the public calls accept, and what they say about the rest."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gramfit as gf
from support import X5, Y5, close, same_fit


@pytest.mark.parametrize("convert", [list, tuple, np.array, pd.Series, pl.Series, pa.array])
def test_columns_of_any_library(convert):
    close(gf.fit(convert(X5), convert(Y5), weights=convert([2] * 5)).coef, [0.6, 0.8])


def test_frames_keep_their_names(table):
    expected = gf.lm("y ~ a + g", table)
    for frame in (table, pl.from_pandas(table)):
        same_fit(gf.fit(frame[["a", "g"]], frame["y"]), expected)
        same_fit(gf.fit(frame[["a", "y", "g"]], "y"), expected)
    assert gf.fit(table.a, table.c).names == ["Intercept", "a"]
    assert gf.fit(table.a, table.c).response == "c"


def test_frames_without_names():
    (model,) = gf.fit(pd.DataFrame(X5), pd.DataFrame(Y5)).values()
    close(model.coef, [0.6, 0.8])


def test_arguments_in_the_wrong_call(table):
    with pytest.raises(gf.FormulaError, match="use lm"):
        gf.fit("y ~ a", table)
    with pytest.raises(gf.FormulaError, match="use fit"):
        gf.lm(table[["a"]], table.y)


def test_masked_values_are_missing():
    x = np.ma.array([*X5, 99.0], mask=[0, 0, 0, 0, 0, 1])
    close(gf.fit(x, [*Y5, 0], missing="drop").coef, [0.6, 0.8])
    close(gf.fit(np.array([*Y5, 0.0]), x, missing="drop").n, 5)


def test_pandas_objects_in_different_orders_are_refused(table):
    for X in (table[["a"]], table.a):
        with pytest.raises(gf.DataError, match="another order"):
            gf.fit(X, table.y.sort_values())


def test_response_among_the_predictors_is_refused(table):
    with pytest.raises(gf.DataError, match="also a column of X"):
        gf.fit(table[["a", "y"]], table.y)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.ones((5, 2)), np.ones(4), "equally long"),
        (np.ones((5, 2, 2)), np.ones(5), "dimensions"),
        (np.ones((5, 2)), np.ones((5, 0)), "one or more columns"),
        (np.ones((0, 2)), np.ones(0), "no rows"),
        (np.ones(5, complex), np.ones(5), "neither numbers"),
        (np.ones(5), list("abcde"), "not a number"),
        ([[1, 2], [3]], [1, 2], "array"),
        (np.array([1, np.nan, 3]), np.ones(3), "missing="),
    ],
)
def test_bad_arrays(X, y, message):
    with pytest.raises(gf.DataError, match=message):
        gf.fit(X, y)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"weight": "w"}, TypeError, "did you mean 'weights'"),
        ({"intercept": False}, TypeError, "- 1"),
        ({"solver": "svd"}, ValueError, "'cholesky' or 'qr'"),
        ({"threads": 0}, ValueError, "threads must be"),
        ({"alpha": -1}, ValueError, "alpha must be"),
        ({"alpha": np.nan}, ValueError, "alpha must be"),
        ({"cov": "HC3", "cluster": "firm"}, ValueError, "CR1"),
        ({"cov": "HC1", "alpha": 1}, ValueError, "ridge"),
        ({"weights": "weight"}, gf.DataError, "no column 'weight'"),
        ({"weights": [1, 2]}, gf.DataError, "2 rows"),
        ({"by": ["g", "g"]}, gf.DataError, "names a column twice"),
    ],
)
def test_bad_options(table, options, error, message):
    with pytest.raises(error, match=message):
        gf.lm("y ~ a", table, **options)


def test_level_is_a_fraction():
    model = gf.fit(X5, Y5)
    for call in (
        model.conf_int,
        model.summary,
        lambda level: model.predict(1, "confidence", level),
    ):
        with pytest.raises(ValueError, match="between 0 and 1"):
            call(95)


def test_a_model_is_immutable_and_holds_no_rows():
    x, y = np.array(X5, float), np.array(Y5, float)
    references = sys.getrefcount(x)
    model = gf.fit(x, y, cov="HC1")
    assert sys.getrefcount(x) == references
    with pytest.raises(AttributeError):
        model.coef = 0
    for values in (model.coef, model.se, model.cov, model.anova()["ss"]):
        with pytest.raises(ValueError, match="read-only"):
            values[0] = 0
    model.names.clear()
    assert model.names == ["Intercept", "x0"]


def test_an_array_fit_imports_numpy_alone():
    code = (
        "import sys, numpy; before = set(sys.modules); import gramfit;"
        "model = gramfit.fit(numpy.arange(5), [1, 3, 2, 5, 4]); model.se, model.predict([1]);"
        "packages = {name.split('.')[0] for name in set(sys.modules) - before};"
        "print(*packages - sys.stdlib_module_names)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert set(output.split()) <= {"gramfit", "numpy"}


def test_a_long_x_on_its_side():
    with pytest.raises(gf.DataError, match=r"100,000 columns.*transpose"):
        gf.fit(np.zeros((3, 100_000)), np.zeros(3))
