"""A clustered error that is millions of times smaller than the classical one.

Each cluster has its own effect, and one has the only far value of x. It thus holds nearly all the
evidence on the slope, and its score nearly cancels.
"""

import numpy as np
import pytest
from scipy import sparse

import gramfit as gf
from exact import ExactFit
from support import close

DISTINCT, TIES, CLUSTERS = 40, 500, 4
ROWS = DISTINCT * TIES


@pytest.fixture(scope="module")
def distinct():
    x, y = np.random.default_rng(0).normal(size=(2, DISTINCT))
    x[5] = 1e8
    k = np.arange(DISTINCT) % CLUSTERS
    return {"x": x, "y": y + 3 * k, "k": k, "copy": k}


@pytest.fixture(scope="module")
def rows(distinct):
    return {name: np.tile(values, TIES) for name, values in distinct.items()}


def design(rows):
    return np.column_stack([rows["x"], rows["k"][:, None] == np.arange(1, CLUSTERS)])


def exact_error(distinct, parameters=CLUSTERS + 1):
    """Ties change a clustered error only by its small-sample factor."""
    errors = ExactFit(design(distinct), distinct["y"]).sandwich_errors(0, distinct["k"])
    return errors[1] * np.sqrt(CLUSTERS / (CLUSTERS - 1) * (ROWS - 1) / (ROWS - parameters))


@pytest.mark.parametrize(
    "options",
    [{"cluster": "k"}, {"cluster": ["k", "copy"]}, {"cov": "HAC", "time": "k", "lags": 0}],
)
def test_sums_by_cluster_and_by_time(options, rows, distinct):
    close(gf.lm("y ~ x + C(k)", rows, **options)["x"].se, exact_error(distinct))


def test_absorbed_effects(rows, distinct):
    close(gf.lm("y ~ x | k", rows, cluster="k").se, [exact_error(distinct, parameters=2)])


def test_a_sparse_matrix(rows, distinct):
    X = sparse.csr_array(np.column_stack([design(rows), np.zeros((ROWS, 30))]))
    close(gf.fit(X, rows["y"], cluster=rows["k"]).se[1], exact_error(distinct))


def test_groups_and_responses(rows, distinct):
    near = distinct | {"x": distinct["x"].clip(max=3)}
    both = {name: np.r_[np.tile(near[name], TIES), rows[name]] for name in rows}
    both["half"] = np.arange(2 * ROWS) // ROWS
    fits = gf.lm("cbind(copy, y) ~ x + C(k)", both, cluster="k", by="half")["y"]
    close([fits[half]["x"].se for half in (0, 1)], [exact_error(near), exact_error(distinct)])
