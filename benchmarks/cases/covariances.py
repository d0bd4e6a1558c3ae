"""Clusters in two ways, HAC errors, and robust errors of many responses or sparse rows."""

from functools import partial

import numpy as np
import statsmodels.api as sm
from scipy import sparse

import gramfit as gf

from .. import data, fixest, peers
from ..case import Case, Job, coefficients
from .features import feols

ROWS, COLUMNS = 3_000_000, 2
FORMULA = data.formula(COLUMNS)


def cases(bench):
    def case(name, prepare, rows, *arguments):
        return Case(f"covariances/{name}", partial(prepare, bench.rows(rows), *arguments))

    yield case("3M rows, clusters in two ways", two_ways, ROWS)
    yield case("3M rows, Newey-West with 10 lags", newey_west, ROWS, 10)
    yield case("3M rows, Driscoll-Kraay with 10 lags", driscoll_kraay, ROWS, 10)
    yield case("20k x 10, 2,000 responses, HC1", responses, 20_000, bench.rows(2000, at_least=20))
    yield case("sparse 500k x 2,000, HC1", sparse_rows, 500_000, bench.rows(2000, at_least=100))


def _panel(rows):
    random = np.random.default_rng(9)
    counts = {"worker": rows // 10, "year": 10, "day": rows // 100}
    keys = {name: random.integers(count, size=rows) for name, count in counts.items()}
    X, y = data.regression(rows, COLUMNS)
    # A shock for each year keeps the two-way covariance positive definite.
    shocks = random.standard_normal((10, COLUMNS + 1))[keys["year"]]
    y = y + (peers.with_ones(X) * shocks).sum(axis=1)
    return data.frame(X, y, **keys).to_pandas()


def two_ways(rows):
    frame = _panel(rows)
    rivals = {"pyfixest": lambda: feols(FORMULA, frame, vcov={"CRV1": "worker + year"}).se()}
    if fixest.is_installed():
        held = fixest.Fixest(frame)
        rivals["fixest"] = lambda: held.feols(FORMULA, "~worker + year")[COLUMNS + 1 :]
    return Job(lambda: gf.lm(FORMULA, frame, cluster=["worker", "year"]).se, rivals)


def newey_west(rows, lags):
    X, y = data.regression(rows, COLUMNS)
    design, settings = peers.with_ones(X), {"maxlags": lags, "use_correction": True}

    def theirs():
        return sm.OLS(y, design, hasconst=True).fit(cov_type="HAC", cov_kwds=settings).bse

    return Job(lambda: gf.fit(X, y, cov="HAC", lags=lags).se, {"statsmodels": theirs})


def driscoll_kraay(rows, lags):
    frame = _panel(rows)
    design = peers.with_ones(frame[["x0", "x1"]].to_numpy())
    settings = {"maxlags": lags, "time": frame["day"].to_numpy(), "use_correction": "cluster"}

    def theirs():
        model = sm.OLS(frame["y"].to_numpy(), design, hasconst=True)
        return model.fit(cov_type="hac-groupsum", cov_kwds=settings).bse

    return Job(
        lambda: gf.lm(FORMULA, frame, cov="HAC", time="day", lags=lags).se, {"statsmodels": theirs}
    )


def responses(rows, count):
    X, y = data.regression(rows, 10)
    Y = y[:, None] + np.random.default_rng(4).standard_normal((rows, count))
    design = peers.with_ones(X)

    def theirs():
        inverse = np.linalg.solve(design.T @ design, design.T)
        squares = np.square(Y - design @ (inverse @ Y))
        return np.sqrt(rows / (rows - len(inverse)) * (inverse**2 @ squares)).T

    return Job(lambda: [model.se for model in gf.fit(X, Y, cov="HC1").values()], {"NumPy": theirs})


def sparse_rows(rows, columns):
    random = np.random.default_rng(5)
    X = sparse.random_array((rows, columns), density=10 / columns, format="csr", rng=random)
    y = X @ random.standard_normal(columns) + random.standard_normal(rows)
    baseline = "gramfit's classical errors", lambda: coefficients(gf.fit(X, y))
    return Job(lambda: coefficients(gf.fit(X, y, cov="HC1")), {}, baseline=baseline)
