"""Marginal effects and means, and tests in many groups."""

from functools import partial

import numpy as np
import pandas as pd

import gramfit as gf

from .. import data
from ..case import Case, Job

COLUMNS = 8
STEP = 1e-5


def cases(bench):
    def case(name, prepare, *arguments):
        return Case(f"results/{name}", partial(prepare, bench.rows(2_000_000), *arguments))

    yield case("2M x 8, an average slope through an interaction", slope, "x0 * g + I(x0^2)")
    yield case("2M x 8, an average slope through a spline", slope, "ns(x0, 5) * g")
    yield case("2M x 8, the means of 20 levels", means, 20)
    yield case("2M x 8, a test in each of 10,000 groups", group_tests)


def fitted(rows, terms, levels):
    X, y = data.regression(rows, COLUMNS)
    frame = pd.DataFrame(X, columns=data.names(COLUMNS))
    frame = frame.assign(y=y, g=data.categorical(data.codes(rows, levels)))
    return gf.lm(f"y ~ {terms} + {' + '.join(data.names(COLUMNS)[1:])}", frame), frame


def slope(rows, terms):
    """The peers are what a user would do without the method, and give no standard errors."""
    model, frame = fitted(rows, terms, 4)

    def by_differences():
        above, below = (model.predict(frame.assign(x0=frame.x0 + h)) for h in (STEP, -STEP))
        return [(above - below).mean() / (2 * STEP)]

    return Job(lambda: model.marginal_effects("x0", frame)["estimate"], {"predict": by_differences})


def means(rows, levels):
    model, frame = fitted(rows, "x0 * g", levels)

    def by_level():
        codes = (np.full(rows, code, np.int8) for code in range(levels))
        columns = (pd.Categorical.from_codes(each, dtype=frame.g.dtype) for each in codes)
        return [model.predict(frame.assign(g=column)).mean() for column in columns]

    return Job(lambda: model.marginal_means("g", frame)["estimate"], {"predict": by_level})


def group_tests(rows):
    frame = data.frame(*data.regression(rows, COLUMNS), group=data.codes(rows, rows // 200))
    fit = partial(gf.lm, data.formula(COLUMNS), frame, by="group")
    return Job(lambda: fit().test("x0 / x1 = 1")["se"], {}, baseline=("the fits", lambda: fit().se))
