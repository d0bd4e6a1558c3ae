"""Two-stage least squares."""

from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

import gramfit as gf

from .. import data
from ..case import Case, Job

CONTROLS = "x0 + x1"


def cases(bench):
    def case(name, formula, **options):
        return Case(f"instruments/{name}", partial(fit, bench.rows(3_000_000), formula, options))

    yield case("3M rows, 2 instruments, HC1", f"y ~ {CONTROLS} | d ~ x2 + x3", cov="HC1")
    yield case("3M rows, 2 instruments, classical", f"y ~ {CONTROLS} | d ~ x2 + x3")
    yield case("3M rows, a factor as instrument, HC1", f"y ~ {CONTROLS} | d ~ judge", cov="HC1")
    yield case(
        "3M rows, firms absorbed and clustered", f"y ~ {CONTROLS} | firm | d ~ x2", cluster="firm"
    )


def _market(rows):
    X, y = data.regression(rows, 5)
    judge, firm = data.codes(rows, 8), np.random.default_rng(1).integers(rows // 100, size=rows)
    d = X[:, 2] + X[:, 3] + X[:, 4] + judge / 4
    frame = pd.DataFrame(X, columns=data.names(5))
    return frame.assign(d=d, y=y + d, judge=data.categorical(judge), firm=firm)


def fit(rows, formula, options):
    """Each gives the endogenous coefficient and its error. Both make the first stage's too."""
    frame = _market(rows)

    def ours():
        model = gf.lm(formula, frame, **options)
        return model.coef[-1], model.se[-1]

    def by_pyfixest():
        import pyfixest

        kind = "hetero" if "cov" in options else "iid"
        vcov = {"CRV1": options["cluster"]} if "cluster" in options else kind
        model = pyfixest.feols(formula, frame, vcov=vcov, copy_data=False, store_data=False)
        return model.coef()["d"], model.se()["d"]

    if find_spec("pyfixest"):
        return Job(ours, {"pyfixest": by_pyfixest})
    plain = formula.replace(" | d ~ ", " + d + ") if "firm" not in formula else "y ~ x0 + d | firm"
    return Job(ours, {}, baseline=("least squares", lambda: gf.lm(plain, frame, **options).se))
