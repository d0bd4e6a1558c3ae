"""Scores of lower rank than the model, as few clusters and levels of one row give."""

import numpy as np
import pytest

import gramfit as gf
from exact import ExactFit
from support import close


@pytest.mark.parametrize("seed", range(20))
def test_more_coefficients_than_clusters(seed):
    random = np.random.default_rng(seed)
    g, clusters = np.r_[:25, random.integers(25, size=15)], random.integers(20, size=40)
    y = random.normal(size=40)
    model = gf.lm("y ~ C(g)", {"g": g, "y": y, "k": clusters}, cluster="k")
    count = len(set(clusters))
    errors = ExactFit(1.0 * (g[:, None] == np.arange(1, 25)), y).sandwich_errors(0, clusters)
    close(model.se, errors * np.sqrt(count / (count - 1) * 39 / 15), 7)
