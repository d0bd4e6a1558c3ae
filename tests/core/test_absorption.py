"""A large factor is eliminated by centring. That must equal a fit on its dummy columns."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import gramfit as gf


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    rows = 1500
    g = rng.integers(70, size=rows)
    frame = pd.DataFrame({"g": [f"g{each:02}" for each in g], "x": rng.normal(size=rows) + g / 9})
    frame["h"] = rng.choice(["a", "b", "c"], size=rows)
    frame["w"] = rng.lognormal(size=rows)
    frame["k"] = rng.integers(150, size=rows)
    frame["size"] = np.sqrt(g)
    frame["y"] = frame.x + np.sin(g) + (frame.h == "b") + rng.normal(size=rows)
    return frame


@pytest.mark.parametrize("cov", ["classical", "HC0", "HC1", "HC2", "HC3", "cluster"])
@pytest.mark.parametrize("formula", ["y ~ g", "y ~ x + g + h + x:h", "y ~ g + x - 1"])
def test_equals_statsmodels(frame, formula, cov):
    options = {"cluster": "k"} if cov == "cluster" else {"cov": cov}
    model = gf.lm(formula, frame, weights="w", **options)
    settings = {"cov_kwds": {"groups": frame.k}} if cov == "cluster" else {}
    expected = smf.wls(formula, frame, weights=frame.w).fit(
        cov_type=cov.replace("classical", "nonrobust"), use_t=True, **settings
    )
    names = list(model.names)
    np.testing.assert_allclose(model.coef, expected.params[names], rtol=1e-9)
    np.testing.assert_allclose(model.se, expected.bse[names], rtol=1e-9)
    np.testing.assert_allclose(model.cov, expected.cov_params().loc[names, names], atol=1e-11)
    assert model.sse == pytest.approx(expected.ssr, rel=1e-11)
    theirs = expected.get_prediction(frame[:40])
    df = frame.k.nunique() - 1 if cov == "cluster" else expected.df_resid
    margins = np.outer(theirs.se_mean, [0, -1, 1]) * stats.t.ppf(0.975, df)
    ours = model.predict(frame[:40], interval="confidence")
    np.testing.assert_allclose(ours, theirs.predicted_mean[:, None] + margins, rtol=1e-9)


def test_the_later_of_dependent_columns_is_the_one_left_out(frame):
    assert tuple(gf.lm("y ~ size + g", frame).aliased) == ("g[T.g69]",)
    assert tuple(gf.lm("y ~ g + size", frame).aliased) == ("size",)
