"""Each kind of panel against fixest, and against lm with indicators. See reference.R."""

import csv
from pathlib import Path

import numpy as np
import pytest

import gramfit as gf
from panels import KINDS, hardened, panel
from support import close

with Path(__file__).with_name("reference.csv").open() as file:
    FIGURES = {(kind, name): values for kind, name, values in csv.reader(file)}


class Case:
    def __init__(self, kind):
        self.kind = kind
        self.effects, self.weights, arguments = KINDS[kind]
        self.rows = hardened(kind, panel(**arguments))

    def fit(self, **options):
        return gf.lm(f"y ~ x1 + x2 | {self.effects}", self.rows, weights=self.weights, **options)

    def __getitem__(self, name):
        return np.array(FIGURES[self.kind, name].split(), float)


@pytest.fixture(scope="module", params=KINDS)
def case(request):
    return Case(request.param)


def test_lm_with_indicators(case):
    model = case.fit()
    assert model.names == ["x1", "x2"]
    for name in ("coef", "se", "df_resid", "r2", "r2_adj", "aic"):
        close(getattr(model, name), case[f"lm_{name}"], 10)


def test_fixest(case):
    model = case.fit()
    assert (model.n, model.n_singletons) == (case["n"], len(case.rows) - case["n"])
    close(model.coef, case["coef"], 8)
    close(model.se, case["classical"], 8)
    close(model.r2_within, case["r2_within"], 8)
    close(case.fit(cov="HC1").se, case["HC1"], 8)


@pytest.mark.parametrize("cluster", ["worker", "state", "shift"])
def test_fixest_clustered(case, cluster):
    """Workers are a factor, firms are nested in states, and nothing is nested in shifts."""
    close(case.fit(cluster=cluster).se, case[cluster], 8)
