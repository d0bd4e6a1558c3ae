"""The scores of a large factor are summed, multiplied and saved as suits how full they are."""

import numpy as np
import pytest

import gramfit as gf
from dependent_errors import clustered, hac, make_panel
from support import close, same_bits

PANEL = make_panel(3000, firms=80)


@pytest.mark.parametrize("lags", [1, 12])
@pytest.mark.parametrize("order", ["w", "firm"])
def test_windows(lags, order):
    panel = PANEL.sort_values(order)
    model = gf.lm("y ~ x + C(firm)", panel, cov="HAC", lags=lags)
    close(model.cov, hac(model.design(panel), panel.y, lags), 9, 1e-12)


@pytest.mark.parametrize("clusters", [15, 900])
def test_clusters_that_hold_most_levels_or_few(clusters):
    panel = PANEL.assign(key=np.arange(3000) % clusters)
    one, two = (gf.lm("y ~ x * C(firm)", panel, cluster="key", threads=n) for n in (1, 2))
    close(one.cov, clustered(one.design(panel), panel.y, [panel.key]), 9, 1e-12)
    same_bits(one.se, two.se)


def test_fewer_clusters_than_coefficients(tmp_path):
    panel = make_panel(4000, firms=1100)
    model = gf.lm("y ~ x + C(firm)", panel, cluster="state")
    assert len(model.coef) > 1000
    assert np.isnan(model.anova(type=2)["f"]).tolist() == [False, True, True]
    model.save(tmp_path / "model.json")
    close(gf.load(tmp_path / "model.json").se, model.se)
    x, y = (panel[name] - panel.groupby("firm")[name].transform("mean") for name in "xy")
    sums = (x * (y - x * (x @ y) / (x @ x))).groupby(panel.state).sum()
    close(model.se[1], np.sqrt(sums @ sums * 15 / 14 * 3999 / model.df_resid) / (x @ x))
