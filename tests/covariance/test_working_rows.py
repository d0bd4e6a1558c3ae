"""Dependent errors of absorbed effects and instruments."""

import numpy as np
import pytest

import gramfit as gf
from dependent_errors import make_panel
from support import close

PANEL = make_panel()
OPTIONS = [
    {"cluster": ["firm", "year"]},
    {"cluster": ["state", "year"]},
    {"cov": "HAC", "lags": 4},
    {"cov": "HAC", "lags": 2, "time": "year"},
]

# se(feols(formula, panel, vcov)) from fixest 0.14.2, with ~firm + year, ~state + year, NW(4) ~ row
# and DK(2) ~ year
ERRORS = {
    "y ~ x + z | firm": {
        "x": [0.352840698054, 0.345598751857, 0.172010245104, 0.429089504342],
        "z": [0.019848874922, 0.0299190356341, 0.0425907768804, 0.0260333068042],
    },
    "y ~ x + z | firm + year": {
        "x": [0.157649064114, 0.123296938206, 0.147165599432, 0.130934700032],
        "z": [0.0138078658101, 0.0315057389249, 0.0319334599639, 0.023019676479],
    },
    "y ~ z | x ~ w": {
        "Intercept": [0.78266951886, 0.741719957017, 0.175371127689, 1.15168123008],
        "x": [1.03170137221, 2.24703052337, 4.15337897496, 3.2601068414],
        "z": [0.097665274539, 0.04975549114, 0.0710933297506, 0.0579111552964],
    },
    "y ~ z | firm | x ~ w": {
        "x": [2.74508665979, 2.6160485197, 4.20324722721, 1.97610869184],
        "z": [0.0749527783139, 0.0569791596162, 0.122603459044, 0.0654716856571],
    },
}


@pytest.mark.parametrize("formula", ERRORS)
@pytest.mark.parametrize("number", range(len(OPTIONS)))
def test_agrees_with_fixest(formula, number):
    model = gf.lm(formula, PANEL, **OPTIONS[number])
    close(model.se, [ERRORS[formula][name][number] for name in model.names], 8)


@pytest.mark.parametrize("options", [*OPTIONS, {"cov": "HC1"}])
def test_several_responses_in_groups(options):
    panel = PANEL.assign(v=np.cos(PANEL.y) + PANEL.x)
    models = gf.lm("cbind(y, v) ~ x + z | firm", panel, by="g", **options)
    for name in ("y", "v"):
        alone = gf.lm(f"{name} ~ x + z | firm", panel[panel.g == "b"], **options)
        close(models[name]["b"].cov, alone.cov, 8)
