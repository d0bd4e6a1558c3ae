"""Tests of terms and hypotheses keep their digits when a column lies far from 0."""

import numpy as np
import pytest

import gramfit as gf
from exact import ExactFit
from support import X5, Y5, close

OFFSET = 1.7e9


def test_slopes_by_level_without_main_effects():
    g, x = np.repeat(["a", "b"], 3), OFFSET + np.array([1, 20, 35, 50, 7, 9])
    y = np.array([1.0, 3, 2, 15, 14, 17])
    model = gf.lm("y ~ g:x", {"g": g, "x": x, "y": y})
    exact = ExactFit(np.column_stack([x * (g == "a"), x * (g == "b")]), y)
    ssr = ((y - y.mean()) ** 2).sum() - exact.sse
    for kind in (1, 2, 3):
        close(model.anova(type=kind)["ss"][0], ssr, 13)
    close(model.test("g[a]:x = 0, g[b]:x = 0").statistic, ssr / 2 / (exact.sse / 3), 13)


def test_one_equation_that_cancels():
    test = gf.fit(np.add(X5, OFFSET), Y5).test("Intercept + 1700000003*x0 = 2")
    close([test.estimate, test.se], [1, np.sqrt(1.2 / 5)], 13)


@pytest.mark.parametrize("offset", [0, OFFSET])
def test_type_3_leaves_out_what_a_level_of_one_row_cannot_tell(offset):
    """Level c has no slope, so the mean slope is unknown, and so is c's height at x = 0."""
    x = offset + np.array([1, 20, 35, 50, 7, 9, 40, 3])
    table = gf.lm("y ~ g * x", {"g": list("aaaabbbc"), "x": x, "y": [*Y5, 9, 6, 2]}).anova(type=3)
    assert table["df"].tolist() == [1, 0, 1, 3]


def test_a_huge_robust_statistic_costs_an_earlier_term_no_digits():
    """The columns are orthogonal under the squared residuals too, so each F is its t squared."""
    a, b = np.tile([-1, 1], 4), np.tile([-1, -1, 1, 1], 2)
    y = a + 2.0**26 * b + np.repeat([-1, 1], 4)
    model = gf.lm("y ~ a + b", {"a": a, "b": b, "y": y}, cov="HC0")
    close(model.anova(type=1)["f"][:2], [8, 8 * 2.0**52], 7)


@pytest.mark.parametrize("cov", ["classical", "HC1"])
def test_an_aliased_column_changes_no_joint_test_or_comparison(table, cov):
    table["twice"] = 2 * table.a
    plain, padded = (gf.lm(f"y ~ {terms}", table, cov=cov) for terms in ("b + a", "b + a + twice"))
    close(padded.test("a = 2, b = -1").statistic, plain.test("a = 2, b = -1").statistic)
    close(gf.compare(gf.lm("y ~ b", table), padded)["f"][1], plain.t[2] ** 2)
