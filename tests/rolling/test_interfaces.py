import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import gramfit as gf
from support import make_table, same_bits

FORMULA = "y ~ a + g"


@pytest.fixture
def table():
    return make_table(150)


@pytest.fixture
def expected(table):
    return gf.rolling(FORMULA, table, 40, by="h").table().to_pandas()


def test_windows_span_files_and_stream_to_one(table, expected, tmp_path):
    paths = [tmp_path / "1.csv", tmp_path / "2.parquet"]
    table[:60].to_csv(paths[0], index=False)
    table[60:].to_parquet(paths[1])
    same_bits(gf.rolling(FORMULA, paths, 40, by="h").table().to_pandas(), expected)
    assert gf.rolling(FORMULA, paths, 40, by="h", out=tmp_path / "out.csv", keep="h") is None
    written = pd.read_csv(tmp_path / "out.csv")
    assert list(written)[:4] == ["h", "coef_Intercept", "coef_a", "coef_g[T.v]"]
    assert list(written)[-4:] == ["se_g[T.w]", "r2", "sigma", "n"]
    same_bits(written.pop("h"), table.h)
    same_bits(written, expected)


def test_a_dask_frame_is_read_in_order(table, expected, tmp_path):
    lazy = dd.from_pandas(table, npartitions=3)
    same_bits(gf.rolling(FORMULA, lazy, 40, by="h").table().to_pandas(), expected)
    gf.rolling(FORMULA, lazy, 40, by="h", out=f"{tmp_path}/")
    same_bits(pd.read_parquet(tmp_path), expected)


def test_a_frame_as_x_and_a_pickle(table, expected):
    fits = gf.rolling(table[["a", "g"]], table.y, 40, by=table.h)
    copy = pickle.loads(pickle.dumps(fits))
    same_bits(copy.table().to_pandas(), expected)
    assert repr(copy) == "<gramfit.Rolling: 150 rows of 4 coefficients>"
    assert not copy.coef.flags.writeable


def test_codes_that_turn_out_to_be_text_are_kept_apart(tmp_path):
    lines = [f"7,{i % 5},{i % 3}" for i in range(200_000)] + ["007,1,2", "A7,1,2"]
    (tmp_path / "a.csv").write_text("\n".join(["k,x,y", *lines]))
    same_bits(gf.rolling("y ~ x", tmp_path / "a.csv", by="k", min_rows=1).n[-3:], [200_000, 1, 1])


def test_no_rows_and_too_few():
    assert gf.rolling(np.empty((0, 2)), np.empty(0), 5).coef.shape == (0, 3)
    assert np.isnan(gf.rolling([1, 2, 3], [1, 3, 2], 10**15).coef).all()


@pytest.mark.parametrize(
    ("formula", "options", "error", "message"),
    [
        ("y ~ a", {"window": 0}, ValueError, "window must be a count of rows"),
        ("y ~ a", {"window": "30D"}, ValueError, "window must be a count of rows"),
        ("y ~ a", {"half_life": 0}, ValueError, "half_life must be a positive"),
        ("y ~ a", {"window": 5, "min_rows": 6}, ValueError, "holds only 5 rows"),
        ("y ~ a", {"min_periods": 6}, TypeError, "did you mean 'min_rows'"),
        ("y ~ a", {"alpha": 1}, TypeError, "no option 'alpha'"),
        ("y ~ a", {"cov": "HC1"}, TypeError, "no option 'cov'"),
        ("y ~ a", {"keep": "a"}, ValueError, "needs out="),
        ("cbind(y, b) ~ a", {}, gf.DataError, "one response"),
        ("y ~ poly(a, 2)", {}, gf.FormulaError, "a rolling fit sees them"),
        ("y ~ scale(a)", {}, gf.FormulaError, "a rolling fit sees them"),
        ("y ~ I(center(a) * b)", {}, gf.FormulaError, "a rolling fit sees them"),
        ("y ~ bs(a, 5)", {}, gf.FormulaError, "a rolling fit sees them"),
        ("y ~ poly(a, 2)", {"by": "h"}, gf.FormulaError, "a rolling fit sees them"),
        ("y ~ cut(a, 3)", {}, gf.FormulaError, "a rolling fit sees them"),
        ("y ~ a | firm", {}, gf.DataError, "absorbed effects or instruments"),
        ("y ~ a | b ~ c", {}, gf.DataError, "absorbed effects or instruments"),
        ("y ~ C(firm) * g * h * a", {}, gf.DataError, "limit for a rolling fit is 200"),
        ("y ~ I(a * 1e130)", {}, gf.DataError, "row 0.* is too large"),
        ("y ~ log(c)", {}, gf.DataError, "not defined"),
    ],
)
def test_refusals(table, formula, options, error, message):
    with pytest.raises(error, match=message):
        gf.rolling(formula, table, **options)


def test_a_stream_cannot_show_its_levels_ahead(table):
    with pytest.raises(gf.DataError, match="the levels of g need a first pass"):
        gf.rolling(FORMULA, iter([table]), 40)


def test_missing_values_can_be_errors():
    with pytest.raises(gf.DataError, match="the value is missing"):
        gf.rolling([1, 2, np.nan], [1, 2, 3], 2, missing="raise")


def test_groups_may_be_keyed_by_several_columns(table):
    fits = gf.rolling("y ~ a + C(count)", table, 10, by=["g", "h"])
    same_bits(fits.coef, gf.rolling("y ~ a + C(count)", table, 10, by=table.g + table.h).coef)
