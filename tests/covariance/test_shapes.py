"""Many responses, sparse matrices and wide models, which each have a way of their own."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import sparse

import gramfit as gf
from dependent_errors import clustered, make_panel
from support import close, same_bits

PANEL = make_panel(3000)
KINDS = {
    "HC1": {"cov": "HC1"},
    "HC3": {"cov": "HC3"},
    "one way": {"cluster": PANEL.firm},
    "two ways": {"cluster": [PANEL.firm, PANEL.year]},
    "Newey-West": {"cov": "HAC", "lags": 3},
    "Driscoll-Kraay": {"cov": "HAC", "time": PANEL.year},
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("terms", "by"), [("x + z", None), ("x * g + x:z", None), ("x + z", "g")])
def test_many_responses_share_a_pass(kind, terms, by):
    noise = np.random.default_rng(1).normal(size=(20, 3000))
    panel = PANEL.assign(**{f"y{j}": PANEL.y + each for j, each in enumerate(noise)})
    panel.loc[::7, "y3"] = np.nan
    formula = f"cbind({', '.join(f'y{j}' for j in range(20))}) ~ {terms}"
    options = {"by": by, "weights": "w", **KINDS[kind]}
    one, two = (gf.lm(formula, panel, threads=n, **options) for n in (1, 2))
    for name in ("y0", "y19"):
        alone = gf.lm(
            f"{name} ~ {terms}", panel.assign(**{name: panel[name] + 0 * panel.y3}), **options
        )
        close(one[name].coef_table()["se"], alone.coef_table()["se"])
        same_bits(one[name].coef_table()["se"], two[name].coef_table()["se"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "options", [{}, {"weights": PANEL.w, "intercept": False}, {"by": PANEL.x > 0}]
)
def test_a_sparse_matrix_has_the_errors_of_a_dense_one(kind, options):
    random = np.random.default_rng(2)
    X = random.normal(size=(3000, 60)) * (random.random((3000, 60)) < 0.05)
    X[:, 0], X[5, 3] = PANEL.z + (1e6 if not options else 0), np.nan
    X[8, 9] = 1e4 if "by" not in options else 0  # a leverage near 1
    Y = np.column_stack((PANEL.y, PANEL.x))
    options = {"missing": "drop", **options, **KINDS[kind]}
    ours, dense = (gf.fit(each, Y, **options)["y1"] for each in (sparse.csr_array(X), X))
    close(ours.coef_table()["se"], dense.coef_table()["se"], 7)


@pytest.mark.parametrize("cov", ["HC2", "HC3"])
def test_leverages_of_a_sparse_matrix_from_its_stored_values(cov):
    random = np.random.default_rng(4)
    X = random.normal(size=(3000, 60)) * (random.random((3000, 60)) < 0.05)
    X[8, 9] = 1e4
    theirs = sm.OLS(PANEL.y, sm.add_constant(X)).fit("qr", cov_type=cov)
    close(gf.fit(sparse.csr_array(X), PANEL.y, cov=cov).se, theirs.bse, 7)


def test_many_responses_share_the_exact_sums_of_a_far_row():
    X, Y = PANEL[["x", "z"]].to_numpy(copy=True), PANEL[["y", "w", "firm"]].to_numpy()
    X[5, 0] = 1e7
    for model, y in zip(gf.fit(X, Y, cov="HC3").values(), Y.T, strict=True):
        close(model.se, gf.fit(X, y, cov="HC3").se)


def test_a_wide_model():
    random = np.random.default_rng(3)
    X, y, ways = random.normal(size=(2000, 70)), PANEL.y[:2000], random.integers(900, size=2000)
    design = sm.add_constant(X)
    close(gf.fit(X, y, cov="HC1").se, sm.OLS(y, design).fit(cov_type="HC1").bse)
    close(gf.fit(X, y, cluster=ways).cov, clustered(design, y, [ways]), 9, 1e-14)
    close(gf.fit(X, y, cluster=ways % 30).cov, clustered(design, y, [ways % 30]), 9, 1e-14)


def test_nearly_as_many_clusters_as_rows():
    panel = make_panel(150_000, 100_000)
    model = gf.lm("y ~ x + z", panel, cluster="firm")
    close(model.cov, clustered(model.design(panel), panel.y, [panel.firm]))
    assert model.n_clusters == panel.firm.nunique()
