"""What users of R and statsmodels try first works, or says what does."""

import pandas as pd
import polars as pl
import pytest

import gramfit as gf

B = {"x": [1, 2, 3, 4, 5], "y": [1, 3, 2, 5, 4]}


@pytest.mark.parametrize("function", ["lag", "lead", "diff"])
def test_a_lag_is_made_beforehand(function):
    with pytest.raises(gf.FormulaError, match=r"polars.*shift\(1\).*pandas.*shift\(1\)"):
        gf.lm(f"y ~ {function}(x)", B)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("params", "coef"),
        ("bse", "se"),
        ("rsquared", "r2"),
        ("resid", "residuals"),
        ("coef_", "coef"),
    ],
)
def test_members_of_other_libraries(theirs, ours):
    model = gf.lm("y ~ x", B)
    assert not hasattr(model, theirs)
    assert hasattr(model, ours)
    with pytest.raises(AttributeError, match=f"Use {ours}"):
        getattr(model, theirs)


@pytest.mark.parametrize(("theirs", "ours"), [("cov_type", "cov"), ("subset", "where")])
def test_options_of_other_libraries(theirs, ours):
    with pytest.raises(TypeError, match=f"did you mean '{ours}'"):
        gf.lm("y ~ x", B, **{theirs: "x"})


@pytest.mark.parametrize("flags", ["TTTTT", "TTTFT"])
@pytest.mark.parametrize(
    "where", ["flag", "flag == TRUE", "flag & x > 0", "!(!flag)", "ifelse(flag, 1, 0) > 0"]
)
def test_a_column_of_t_and_f_is_a_condition(flags, where, tmp_path):
    frame = pd.DataFrame(B | {"flag": list(flags)})
    frame.to_csv(tmp_path / "b.csv", index=False)
    for data in (frame, pl.from_pandas(frame), tmp_path / "b.csv"):
        assert gf.lm("y ~ x", data, where=where).n == flags.count("T")


def test_other_text_is_no_condition():
    with pytest.raises(gf.DataError, match="'city' holds 'Oslo'"):
        gf.lm("y ~ x", B | {"city": ["Oslo"] * 5}, where="city")


def test_a_name_with_a_hyphen_needs_back_quotes():
    with pytest.raises(gf.FormulaError, match="Write `Mkt-RF`"):
        gf.lm("y ~ Mkt-RF", {"y": B["y"], "Mkt-RF": B["x"]})


def test_a_mapping_of_fits_points_to_its_members():
    with pytest.raises(AttributeError, match="take one first"):
        gf.lm("cbind(x, y) ~ 1", B).predict(B)
    with pytest.raises(AttributeError, match="take one first"):
        gf.lm("y ~ 1", B, by=[1, 1, 2, 2, 2]).select("both")
