import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramfit as gf


def levels(term, column):
    model = gf.lm(f"y ~ 0 + {term}", {"g": column, "y": np.arange(len(column))})
    return [name[name.rindex("[") + 1 : -1] for name in model.names]


@pytest.mark.parametrize(
    ("term", "column", "expected"),
    [
        ("g", ["b", "é", "a", "B", "10", "9"], ["10", "9", "B", "a", "b", "é"]),
        ("C(g)", [10, 9, -1.5, 9.0], ["-1.5", "9", "10"]),
        ("factor(g)", np.array([2**53 + 1, 2**53]), [str(2**53), str(2**53 + 1)]),
        ("C(round(g))", [0.2, -0.2, 1.1], ["0", "1"]),
        ("g", [True, False], ["False", "True"]),
        ("I(g > 1)", [2, 1], ["False", "True"]),
        ("C(g)", np.array(["2024-03-01", "2023-12-31"], "M8[D]"), ["2023-12-31", "2024-03-01"]),
        ("g", pd.Categorical(["lo", "hi"], ["none", "lo", "hi"]), ["lo", "hi"]),
        ("g", pd.Categorical([1, 2, 3], [3, 1, 2]), ["3", "1", "2"]),
        ("C(g, ref='c')", list("abc"), list("cab")),
        ("C(g, 'c')", list("abc"), list("cab")),
        ("C(g, Treatment(reference='c'))", list("abc"), list("cab")),
        ("relevel(factor(g), ref='2')", [1, 2, 3], list("213")),
        ("C(g, ref=True)", [True, False], ["True", "False"]),
        ("factor(g, levels=c('c', 'b'))", list("abc"), list("cba")),
    ],
)
def test_order_of_levels(term, column, expected):
    assert levels(term, column) == expected


def test_a_late_level_can_be_the_baseline():
    first, second = gf.Accumulator("y ~ g"), gf.Accumulator("y ~ g")
    first.update({"g": list("bbcc"), "y": [3, 5, 7, 9]})
    second.update({"g": list("aacc"), "y": [1, 3, 7, 9]})
    for total in (first + second, second + first):
        assert list(total.fit().names) == ["Intercept", "g[T.b]", "g[T.c]"]
        assert_allclose(total.fit().coef, [2, 2, 6])


def test_a_declared_factor_may_turn_from_words_to_numbers(tmp_path):
    path = tmp_path / "grades.csv"
    path.write_text("grade,y\n" + "K,1\n" * 400_000 + "1,3\n2,7\n" * 400_000)
    for _ in range(2):  # the second time, the plan is remembered
        assert_allclose(gf.lm("y ~ 0 + C(grade)", path).coef, [3, 7, 1])
    assert set(gf.lm("y ~ 1", path, by="grade")) == {"1", "2", "K"}


def test_an_absent_baseline_lists_the_levels():
    with pytest.raises(gf.DataError, match=r"baseline 'z'.*The levels are 'a', 'b'"):
        levels("C(g, ref='z')", list("ab"))


def test_nested_factors_count_their_own_degrees_of_freedom():
    data = {"A": list("aaaabbbb"), "B": list("ppqqrrss"), "y": [1, 2, 4, 6, 3, 5, 9, 10]}
    table = gf.lm("y ~ A + A:B", data).anova(type=1)
    assert list(table["df"]) == [1, 2, 4]
    assert_allclose(table["ss"], [24.5, 42.5, 5])


@pytest.mark.parametrize("rows", [30, 3000, 300_000])
def test_an_identifier_is_refused_by_name(rows):
    x = np.arange(rows, dtype=float)
    data = {"order id": np.char.add("n", x.astype(int).astype(str)), "x": x, "y": x % 7}
    with pytest.raises(gf.DataError, match="order id"):
        gf.lm("y ~ .", data)


def test_a_level_a_row_is_fitted_when_it_is_meant():
    data = {"g": [f"n{i:02}" for i in range(30)], "y": np.arange(30.0), "count": np.full(30, 4)}
    assert_allclose(gf.lm("y ~ 0 + C(g)", data).coef, data["y"])
    counted = gf.lm("y ~ 0 + g", data, weights="count", weight_kind="frequency")
    assert_allclose(counted.coef, data["y"])


def test_five_thousand_levels():
    codes = np.arange(15_000) % 5000
    y = np.random.default_rng(0).normal(size=len(codes))
    model = gf.lm("y ~ C(g)", {"g": codes, "y": y})
    means = np.bincount(codes, y) / 3
    assert model.names[-1] == "C(g)[T.4999]"
    assert_allclose(model.coef, np.r_[means[0], means[1:] - means[0]], atol=1e-11)


def test_too_many_coefficients_name_the_term():
    rows = np.arange(2000)
    with pytest.raises(gf.DataError, match=r"C\(a\):C\(b\)"):
        gf.lm("y ~ C(a):C(b)", {"a": rows % 999, "b": rows % 1000, "y": rows})
