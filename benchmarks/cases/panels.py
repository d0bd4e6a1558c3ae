"""Absorbed effects: workers, years and firms. fixest and pyfixest are peers where installed."""

from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

import gramfit as gf

from .. import fixest
from ..case import Case, Job

YEARS = 10
WORKERS_PER_FIRM = 15
MATCHING = {"workers and years": None, "firms at random": 1.0, "firms with few movers": 0.1}


def cases(bench):
    for name, moving in MATCHING.items():
        for cluster in (None, "worker"):
            errors = "clustered" if cluster else "classical"
            job = partial(absorbed, bench.rows(3_000_000, 30_000), moving, cluster)
            yield Case(f"panels/3M rows, {name}, {errors}", job)


def panel(rows, moving):
    """Each year a share `moving` of the workers go to one of the 40 nearest firms, or 1 to any."""
    random = np.random.default_rng(11)
    workers = rows // YEARS
    firms = workers // WORKERS_PER_FIRM
    shape = (workers, YEARS)
    if moving in (None, 1):
        firm = random.integers(firms, size=shape)
    else:
        steps = random.integers(1, 21, shape) * random.choice([-1, 1], shape)
        steps *= random.random(shape) < moving
        firm = (random.integers(firms, size=(workers, 1)) + steps.cumsum(axis=1)) % firms
    worker, year = np.divmod(np.arange(workers * YEARS), YEARS)
    factors = {"worker": worker, "year": 2010 + year} | ({"firm": firm.ravel()} if moving else {})

    def column():
        effects = (random.standard_normal(x.max() + 1)[x] for x in factors.values())
        return sum(effects) + random.standard_normal(len(worker))

    x1, x2 = column(), column()
    return pd.DataFrame({"y": x1 - 0.5 * x2 + column(), "x1": x1, "x2": x2, **factors})


def absorbed(rows, moving, cluster):
    frame = panel(rows, moving)
    formula = f"y ~ x1 + x2 | {' + '.join(frame.columns[3:])}"

    def ours():
        model = gf.lm(formula, frame, cluster=cluster)
        return np.concatenate((model.coef, model.se))

    # With few movers, alternating projections are slow in fixest and do not converge in pyfixest.
    peers, needs_lsmr = {}, moving not in (None, 1)
    if fixest.is_installed() and not (needs_lsmr and find_spec("pyfixest")):
        vcov = f"~{cluster}" if cluster else "'iid'"
        peers["fixest"] = partial(fixest.Fixest(frame).feols, formula, vcov)
    if find_spec("pyfixest"):
        peers["pyfixest"] = partial(_pyfixest, formula, frame, cluster, needs_lsmr)
    # The peers stop at a looser tolerance, and take every panel to be connected.
    return Job(ours, peers, tolerance=1e-5)


def _pyfixest(formula, frame, cluster, needs_lsmr):
    import pyfixest

    vcov = {"CRV1": cluster} if cluster else "iid"
    demeaner = pyfixest.LsmrDemeaner() if needs_lsmr else None
    fit = pyfixest.feols(formula, frame, vcov=vcov, demeaner=demeaner)
    return np.concatenate((fit.coef(), fit.se()))
