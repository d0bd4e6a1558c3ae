"""Two-stage least squares beside fixest 0.14.2 and statsmodels."""

import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS
from statsmodels.sandbox.regression.gmm import IV2SLS

import gramfit as gf
from support import close

TWO = "y ~ x | d + e ~ z1 + z2 + z3"
ABSORBED = "y ~ x | firm + year | d + e ~ z1 + z2 + z3"
COEF = [3.88867427136, 1.1034071277, 2.00847024645, -0.937670389621]

# feols(formula, market, fixef.tol=1e-11) with vcov "iid", "hetero", ~firm or DK(2) ~ year, and
# weights=~w. fixest lists the endogenous columns first.
FIXEST = [
    (TWO, {}, COEF, [0.268270888477, 0.190132329431, 0.129326093434, 0.105468813498]),
    (TWO, {"cov": "HC1", "weights": "w"},
     [3.91025582921, 1.18362392993, 2.0146742323, -0.924401103481],
     [0.296822573571, 0.219233626099, 0.137689679632, 0.103491985751]),
    (TWO, {"cluster": "firm"}, COEF,
     [0.379664084806, 0.203153278675, 0.115693566226, 0.0924770990293]),
    (TWO, {"cluster": ["firm", "year"]}, COEF,
     [0.451304110319, 0.198384150573, 0.155892613785, 0.0845786579284]),
    (TWO, {"cov": "HAC", "time": "year", "lags": 2}, COEF,
     [0.363318729268, 0.196293359084, 0.149214787633, 0.0671745451308]),
    ("y ~ x + region | d ~ judge + z1", {"cov": "HC1"},
     [3.2459905326, 1.00970126256, 0.735164328227, 1.33956243148, 1.99637840075],
     [0.360503274998, 0.236017735509, 0.410571883985, 0.402297255718, 0.14617822126]),
    ("y ~ 0 + x | d ~ z1", {}, [0.793969447548, 2.38607894092], [0.373408511463, 0.231185583943]),
    ("y ~ 1 | took ~ z1", {"cov": "HC1"},
     [4.45286705912, 6.56710706852], [0.658819012904, 1.18995483136]),
    ("y ~ region | d:region ~ z1:region", {"cluster": "firm"},
     [2.87314924953, 1.1249605312, 2.29279492329, 2.15285692621, 1.95185701382, 1.82683874363],
     [0.639974133586, 1.27621824548, 0.749899915307, 0.388550826048, 0.485926111671,
      0.271157799505]),
    (ABSORBED, {}, [1.02441382968, 1.98020339431, -0.873850684014],
     [0.166629454512, 0.125915217572, 0.0963850831618]),
    (ABSORBED, {"cluster": "firm", "weights": "w"},
     [1.17803518397, 1.89719732838, -0.787757405772],
     [0.150413336131, 0.0796841106175, 0.0949588332173]),
    ("y ~ region | firm | d ~ judge + z1", {"cov": "HC1"},
     [0.548344685464, 1.87319749962, 1.94719327423],
     [0.390151355779, 0.410773293374, 0.159461724775]),
]  # fmt: skip


@pytest.mark.parametrize(("formula", "options", "coef", "se"), FIXEST)
def test_coefficients_and_errors_are_fixests(formula, options, coef, se, market):
    model = gf.lm(formula, market, **options)
    close(model.coef, coef, 10)
    close(model.se, se, 10)


def test_the_tests_of_the_instruments_are_fixests(market):
    # fitstat(feols(TWO, market, vcov=~firm), ~ivf1 + ivwald1 + wh + sargan)
    tests = gf.lm(TWO, market, cluster="firm").iv_tests
    for name, expected in {
        "First-stage F: d": [45.5370997377, 3, 235, 3.08816550607e-23],
        "First-stage F: e": [141.065957864, 3, 235, 2.73874541578e-52],
        "Robust first-stage F: d": [49.2420738004, 3],
        "Robust first-stage F: e": [216.133905813, 3],
        "Wu-Hausman": [13.9973932184, 2, 234, 1.8114041757e-06],
        "Sargan": [0.973071652213, 1, np.nan, 0.323915310639],
    }.items():
        row = tests.row(name)
        close([row[x] for x in ("statistic", "df", "df_denom", "p")][: len(expected)], expected)


def test_absorbed_effects_count_in_the_tests_and_the_fit(market):
    # fitstat(feols(ABSORBED, market), ~wh + sargan + wald)
    model = gf.lm(ABSORBED, market)
    close(model.iv_tests["statistic"][-2:], [6.26963535687, 1.07593500612])
    # 1 - sum(resid(fit)^2) / the squares about the mean, or about the effects
    close([model.r2, model.r2_within], [0.922902898220, 0.879944658469])
    close(model.f, 262.818006702)
    indicators = gf.lm("y ~ x + C(firm) + C(year) | d + e ~ z1 + z2 + z3", market)
    for column in ("statistic", "df", "df_denom"):
        close(model.iv_tests[column], indicators.iv_tests[column])


def _matrices(market):
    with_constant = market.assign(one=1.0)
    return (with_constant[x.split()].to_numpy() for x in ("one x d e", "one x z1 z2 z3"))


def test_the_fit_is_statsmodels(market):
    X, Z = _matrices(market)
    model, expected = gf.lm(TWO, market), IV2SLS(market.y.to_numpy(), X, Z).fit()
    close(model.cov, expected.cov_params())
    close(model.residuals(market), expected.resid, absolute=1e-12)
    close(model.predict(market[["x", "d", "e"]]), expected.fittedvalues)
    close(
        [model.r2, model.r2_adj, model.f],
        [expected.rsquared, expected.rsquared_adj, expected.fvalue],
    )
    close(model.test("d = 2, e = -1").statistic, expected.f_test("x2 = 2, x3 = -1").fvalue)


@pytest.mark.parametrize(
    ("options", "theirs"),
    [
        *(({"cov": kind}, {"cov_type": kind}) for kind in ("HC0", "HC2", "HC3")),
        (
            {"cov": "HAC", "lags": 4},
            {"cov_type": "HAC", "cov_kwds": {"maxlags": 4, "use_correction": True}},
        ),
    ],
)
def test_a_sandwich_has_projected_rows_and_actual_residuals(options, theirs, market):
    X, Z = _matrices(market)
    projected = Z @ np.linalg.lstsq(Z, X)[0]
    coef = np.linalg.lstsq(projected, market.y)[0]
    expected = OLS(market.y.to_numpy() + (projected - X) @ coef, projected).fit(**theirs)
    close(gf.lm(TWO, market, **options).cov, expected.cov_params())


def test_the_conditional_f_is_sanderson_and_windmeijers(market):
    X, Z = _matrices(market)
    others = X[:, [0, 1, 3]]
    left = IV2SLS(X[:, 2], others, Z).fit().resid
    large, small = OLS(left, Z).fit(), OLS(left, Z[:, :2]).fit()
    row = gf.lm(TWO, market).iv_tests.row("Conditional F: d")
    close([row["statistic"], row["df"]], [(small.ssr - large.ssr) / 2 / large.scale, 2])
