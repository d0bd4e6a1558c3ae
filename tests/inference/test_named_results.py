"""Coefficients by name and as matrices, and the estimates that tests give."""

import json
import pickle

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import gramfit as gf
from support import close, make_table, same_bits

ROWS = make_table()
MODEL = gf.lm("y ~ g + a + b", ROWS)
THEIRS = smf.ols("y ~ g + a + b", ROWS).fit()
GAPPED = ROWS[(ROWS.g != "u") | (ROWS["count"] != 2)]


def test_a_coefficient_by_name():
    found = MODEL["a"]
    expected = THEIRS.params.a, THEIRS.bse.a, THEIRS.tvalues.a, THEIRS.pvalues.a
    close([found.coef, found.se, found["t"], found["p"]], expected)
    close([found.low, found.high], THEIRS.conf_int().loc["a"])
    assert ["a" in MODEL, "z" in MODEL, 0 in MODEL] == [True, False, False]
    with pytest.raises(KeyError, match="Did you mean 'g"):
        MODEL["g[T.z]"]
    with pytest.raises(TypeError, match="not iterable"):
        list(MODEL)


def test_an_interaction_in_any_order():
    model = gf.lm("y ~ log(b) * g * a", ROWS.replace({"v": "1:2"}))
    expected = model.t[model.names.index("log(b):g[T.u]:a")]
    assert model["a:g[T.u]:log(b)"].t == expected
    close(model.test("a:log( b ):g[T.u] = 0").statistic, expected)
    close(model.test("log(b):a:g[T.u]").statistic, expected)


def test_estimates_and_intervals():
    found, expected = MODEL.test("a + 2*b = 0.5"), THEIRS.t_test("a + 2*b = 0")
    close([found.estimate + 0.5, found.se], [expected.effect.item(), expected.sd.item()])
    close(found.conf_int(0.9) + 0.5, expected.conf_int(0.1)[0])
    assert "a + 2*b - 0.5" in str(found)
    assert "95% low" in str(found)
    greater = MODEL.test("a", alternative="greater").conf_int()
    close(greater, [THEIRS.conf_int(0.1).loc["a", 0], np.inf])
    joint = pickle.loads(pickle.dumps(MODEL.test("a = 0, b = 0")))
    close(joint.conf_int(), THEIRS.conf_int().loc[["a", "b"]])
    assert json.loads(json.dumps(joint.to_dict()))["equations"]["term"] == ["a", "b"]


def test_a_matrix():
    matrix, targets = [[0, 1, -1, 0, 0], [1, 0, 0, 2, 1]], [4, 1]
    close(MODEL.test(matrix, targets).statistic, THEIRS.f_test((matrix, targets)).fvalue)
    close(MODEL.test(np.array(matrix[0])).p, THEIRS.t_test(matrix[0]).pvalue)
    for bad, message in (([[1, 0]], "a column for each"), ([matrix[0]] * 2, "follows from")):
        with pytest.raises(gf.FormulaError, match=message):
            MODEL.test(bad)


def test_the_delta_method():
    # car::deltaMethod(lm(y ~ g + a + b), "a / b"), and the same for "exp(gv / a) - sqrt(a)"
    ratio, other = MODEL.test("a / b"), MODEL.test("exp(g[T.v] / a) = sqrt(a)")
    close([ratio.estimate, ratio.se], [-1.958865443305, 0.374053690907])
    close([other.estimate, other.se], [4.85530627137, 1.24253039588])
    model = gf.lm("y ~ a + b", ROWS, cluster="firm")
    _, a, b = model.coef
    values, slopes = np.array([a * b + 2, a**2 - 4]), np.array([[0, b, a], [0, 2 * a, 0]])
    f = values @ np.linalg.solve(slopes @ model.cov @ slopes.T, values) / 2
    close(model.test("a * b = -2, a^2 = 4").p, stats.f.sf(f, 2, 19))
    with pytest.raises(gf.FormulaError, match="not defined"):
        MODEL.test("log(b) = 0")


def test_a_coefficient_hides_the_function_of_its_name():
    model = gf.lm("y ~ a + log(a + 9) + b + log(b)", ROWS)
    close(model.test("log(b)").estimate, model["log(b)"].coef)
    close(model.test("abs(b)").estimate, abs(model["b"].coef))


def test_groups_as_a_matrix():
    groups = gf.lm("y ~ g + a", GAPPED, by="count")
    assert groups.names[:4] == ["Intercept", "g[T.v]", "g[T.w]", "a"]
    assert groups.names[4:] == ["Intercept (baseline g=v)", "g[T.w] (baseline g=v)"]
    for matrix, member in ((groups.coef, "coef"), (groups.se, "se")):
        same_bits(matrix[0], [*getattr(groups[1], member), np.nan, np.nan])
        same_bits(matrix[1, [4, 5, 3]], getattr(groups[2], member))
        assert np.isnan(matrix[1, :3]).all()


@pytest.mark.parametrize("cov", ["classical", "HC2"])
def test_each_group_is_tested(cov):
    groups = gf.lm("y ~ g + a + b", GAPPED, by="count", cov=cov)
    for text in ("a = 2", "a / b"):
        table = groups.test(text, alternative="less", level=0.9)
        for key, model in groups.items():
            own, row = model.test(text, alternative="less"), table.row(key)
            close(
                [row["estimate"], row["p"], row["high"]],
                [own.estimate, own.p, own.conf_int(0.9)[1]],
            )
    joint = groups.test("g[T.w] = 0, a = 2")
    close(
        joint["p"],
        [groups[key].test("g[T.w] = 0, a = 2").p if key != 2 else np.nan for key in groups],
    )


def test_several_responses():
    fits = gf.lm("cbind(y, c) ~ g + a + b", ROWS)
    assert isinstance(fits, dict)
    assert fits.names == MODEL.names
    close(fits.coef, [THEIRS.params, smf.ols("c ~ g + a + b", ROWS).fit().params])
    close(fits.coef_table().row(("y", "a"))["se"], fits.se[0, 3])
    nested = pickle.loads(pickle.dumps(gf.lm("cbind(y, c) ~ a", ROWS, by="g")))
    same_bits(nested.coef[1, 2], nested["c"]["w"].coef)
