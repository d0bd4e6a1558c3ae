import re
import weakref

import numpy as np
import pandas as pd
import patsy
import pytest
from numpy.testing import assert_allclose

import gramfit as gf

# colnames(model.matrix(~ ..., d)) in R 4.2, with 1 for (Intercept).
R_COLUMNS = {
    "a*b": "1 aq bs bt aq:bs aq:bt",
    "a:b": "1 ap:br aq:br ap:bs aq:bs ap:bt aq:bt",
    "a:b - 1": "ap:br aq:br ap:bs aq:bs ap:bt aq:bt",
    "a + a:b": "1 aq ap:bs aq:bs ap:bt aq:bt",
    "a/b": "1 aq ap:bs aq:bs ap:bt aq:bt",
    "b %in% a + a": "1 aq bs:ap bt:ap bs:aq bt:aq",
    "0 + a + b": "ap aq bs bt",
    "0 + x + b + a": "x br bs bt aq",
    "x:a": "1 x:ap x:aq",
    "x*a": "1 x aq x:aq",
    "x + x:a - 1": "x x:ap x:aq",
    "0 + x:a + b": "br bs bt x:ap x:aq",
    "0 + x:a + z:b": "x:ap x:aq z:br z:bs z:bt",
    "a:b + a:c": "1 ap:br aq:br ap:bs aq:bs ap:bt aq:bt ap:cv aq:cv",
    "a:b + b:c + a:b:c": "1 ap:br aq:br ap:bs aq:bs ap:bt aq:bt br:cv bs:cv bt:cv "
    "aq:br:cv aq:bs:cv aq:bt:cv",
    "(a + x + z)^2": "1 aq x z aq:x aq:z x:z",
    "(a + x + z)^3 - a:x": "1 aq x z aq:z x:z aq:x:z",
    "z:x + x + z": "1 x z z:x",
    "(x + z)/w": "1 x z x:z:w",
    "x/(z + w)": "1 x x:z x:w",
    "x*z*w - x": "1 z w x:z x:w z:w x:z:w",
    "x + z:w*a": "1 x aq z:w z:w:aq",
    "a:(x + z)": "1 ap:x aq:x ap:z aq:z",
    "-1 + x + 1": "1 x",
    "x - x + z": "1 z",
    "x - (-1)": "1 x",
    "x - 0": "1 x",
}


def column_named(name, data):
    column = np.ones(len(data["y"]))
    for part in name.split(":"):
        if part != "1":
            column = column * (data[part[0]] == part[1] if part[1:] else data[part])
    return column


@pytest.mark.parametrize("terms", R_COLUMNS)
def test_columns_are_those_of_r(terms, crossed):
    model = gf.lm(f"y ~ {terms}", crossed)
    expected = R_COLUMNS[terms].split()
    assert [re.sub(r"\[T\.|[][]", "", x).replace("Intercept", "1") for x in model.names] == expected
    design = np.column_stack([column_named(name, crossed) for name in expected])
    assert_allclose(model.design(crossed), design, rtol=1e-15)
    fitted = design @ np.linalg.lstsq(design, crossed["y"])[0]
    assert_allclose(model.predict(crossed), fitted, atol=1e-12)


@pytest.mark.parametrize(
    "terms",
    [
        "a * b * c * x",
        "0 + a * b + x * z",
        "(a + b + x + z) ** 2",
        "C(b, Treatment('s')) * np.exp(x)",
        "a / b / x",
        "I(x + z ** 2) + np.abs(w) * c",
    ],
)
def test_coefficients_match_patsy(terms, crossed):
    design = patsy.dmatrix(terms, pd.DataFrame(crossed))
    coef = np.linalg.lstsq(design, crossed["y"])[0]
    model = gf.lm(f"y ~ {terms}", crossed)

    def by_name(names, values):
        plain = (re.sub(r"""[ '"]""", "", name).replace("**", "^") for name in names)
        return {":".join(sorted(x.split(":"))): y for x, y in zip(plain, values, strict=True)}

    expected = by_name(design.design_info.column_names, coef)
    assert by_name(model.names, model.coef) == pytest.approx(expected, abs=1e-10)


def test_a_wide_variable_varies_fastest_when_it_comes_first(crossed):
    model = gf.lm("y ~ poly(x, 2, raw=T):a", crossed)
    poly = "poly(x, 2, raw=T)"
    assert list(model.names[1:]) == [f"{poly}[{k}]:a[{a}]" for a in "pq" for k in (1, 2)]
    expected = [crossed["x"] ** k * (crossed["a"] == a) for a in "pq" for k in (1, 2)]
    assert_allclose(model.design(crossed)[:, 1:].T, expected)


def test_dot_is_every_column_without_another_job(crossed):
    data = crossed | {"w": np.abs(crossed["w"])}
    assert list(gf.lm("exp(y) ~ . - b - c", data).names) == ["Intercept", "a[T.q]", "x", "z", "w"]
    groups = gf.lm("y ~ . - b - c", data, weights="w", by="a")
    assert list(groups["p"].names) == ["Intercept", "x", "z"]


def test_dot_can_be_crossed(crossed):
    data = {name: crossed[name] for name in "yxz"}
    assert list(gf.lm("y ~ .^2", data).names) == ["Intercept", "x", "z", "x:z"]


def test_offsets_are_taken_off_the_response_and_added_to_predictions(crossed):
    x, z, w, y = (crossed[name] for name in "xzwy")
    model = gf.lm("y ~ x + offset(2 * z) + offset(w)", crossed)
    line = np.polyfit(x, y - 2 * z - w, 1)
    assert_allclose(model.coef, line[::-1])
    assert_allclose(model.predict(crossed), np.polyval(line, x) + 2 * z + w)


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("floor area", "`floor area`"),
        ("floor area", "Q('floor area')"),
        ("a`b", r"`a\`b`"),
        ("größe", "größe"),
        ("面积", "面积"),
        ("Sepal.Length", "sepal.length"),
        ("2nd", "`2nd`"),
        ("log", "log"),
        ("T", "T"),
        ("pi", "pi"),
    ],
)
def test_names(name, written):
    model = gf.lm(f"y ~ {written}", {name: [1, 2, 3, 4, 5], "y": [1, 3, 2, 5, 4]})
    assert list(model.names) == ["Intercept", name]
    assert_allclose(model.coef, [0.6, 0.8])


def test_columns_never_share_a_name_with_a_term():
    x = np.arange(1.0, 9)
    data = {"x": x, "log(x)": x**2, "Intercept": x**3, "y": np.sin(x)}
    names = gf.lm("y ~ `log(x)` + log(x) + Intercept", data).names
    assert list(names) == ["Intercept", "`log(x)`", "log(x)", "`Intercept`"]


def test_a_remembered_formula_does_not_hold_on_to_the_data(crossed):
    frame = pd.DataFrame(crossed)
    alive = weakref.ref(frame)
    gf.lm("y ~ w + c", frame)
    del frame
    assert alive() is None


def test_a_remembered_formula_follows_declared_levels():
    for order in ("ab", "ba"):
        data = {"g": pd.Categorical(list("aabb"), list(order)), "y": [1, 2, 4, 3]}
        assert gf.lm("y ~ g", data).names[1] == f"g[T.{order[1]}]"


def test_a_remembered_formula_follows_the_kinds_of_new_data():
    y = [1.0, 2, 4, 3]
    assert gf.lm("y ~ g", {"g": [1, 1, 2, 2], "y": y}).names[1] == "g"
    assert gf.lm("y ~ g", {"g": list("aabb"), "y": y}).names[1] == "g[T.b]"


@pytest.mark.parametrize(
    ("smaller", "written_out"),
    [
        ("y ~ x", "y ~ x"),
        (". ~ . - a:x", "y ~ a + x + (z > 0) + abs(w)"),
        ("~ abs( w ) + (z>0) - 1", "y ~ abs(w) + (z > 0) - 1"),
        ("y ~ a + a:x", "y ~ a + a:x"),
        ("y ~ 1", "y ~ 1"),
    ],
)
def test_a_refit_equals_a_new_fit(smaller, written_out, crossed):
    refitted = gf.lm("y ~ a * x + (z > 0) + abs(w)", crossed).refit(smaller)
    fresh = gf.lm(written_out, crossed)
    assert refitted.names == fresh.names
    assert_allclose(refitted.coef, fresh.coef)
    assert refitted.formula == written_out


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ w + offset(z)", "no variable 'w'"),
        ("y ~ a:x + offset(z)", "no term 'a:x'"),
        ("w ~ x + offset(z)", "keeps the response"),
        ("y ~ x", "keeps the offset"),
    ],
)
def test_a_refit_only_leaves_terms_out(formula, message, crossed):
    with pytest.raises(gf.FormulaError, match=message):
        gf.lm("y ~ a + x + offset(z)", crossed).refit(formula)
