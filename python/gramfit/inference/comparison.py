"""`compare`: models side by side."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from .. import _core
from ..errors import DataError
from ..table import Table
from . import distributions
from .nesting import added_columns, is_nested, moments
from .statistics import Statistics

_HEADINGS = {
    **{name: name.upper() for name in ("sse", "aic", "bic", "f")},
    "model": "Model",
    "df_resid": "Res. df",
    "r2_adj": "Adj. R²",
}


def compare(*models: Statistics, nested: bool = False) -> Table:
    """Adjusted R², AIC and BIC of models of the same rows, response and weights.

    Where a model and the one before it are nested, its row has their F test. As in R, the error
    variance is that of the largest model. `nested=True` vouches for nesting that the sums cannot
    show, as of `I(a + b)` in `a + b`.
    """
    if len(models) < 2 or not all(isinstance(model, Statistics) for model in models):
        raise TypeError("compare takes two models or more, as in compare(small, large)")
    for model in models:
        model._estimate.estimator.require_likelihood(
            "comparison of residuals", "Use test(), or regression_table()."
        )
    for number, model in enumerate(models[1:], 2):
        _require_comparable(models[0], model, number)
    tests = [(math.nan,) * 3] + [_f_test(*pair, models, nested) for pair in pairwise(models)]
    notes = [
        f"{number}: {model.formula or ' + '.join(model.names)}"
        + (f", alpha = {model.alpha:g}" if model.alpha else "")
        for number, model in enumerate(models, 1)
    ]
    if any(math.isnan(df) for df, _, _ in tests[1:]):
        notes.append(
            "F is given where a model and the one above it are least-squares fits, and one has "
            "all the other's columns. For other kinds of nesting, pass nested=True."
        )
    if kinds := {model.cov_type for model in models} - {"classical"}:
        notes.append(
            f"Where the larger model has {' or '.join(sorted(kinds))} errors, F is Wald's."
        )
    measures = ("df_resid", "sse", "r2_adj", "aic", "bic")
    return Table(
        {
            "model": np.arange(1, len(models) + 1),
            **{name: [getattr(model, name) for model in models] for name in measures},
            **dict(zip(("df", "f", "p"), zip(*tests, strict=True), strict=True)),
        },
        headings=_HEADINGS,
        sparse=("df", "f", "p"),
        notes=notes,
    )


def _require_comparable(first: Statistics, other: Statistics, number: int) -> None:
    one, two = first._estimate, other._estimate
    rows = one.sums.rows
    if rows != two.sums.rows:
        problem = (
            f"they use {rows:,} and {two.sums.rows:,} rows. If missing values are the cause, "
            "fit the largest model and get the others from its refit"
        )
    elif first.n_singletons != other.n_singletons:
        problem = "their absorbed effects leave out different singletons"
    elif first.n != other.n or not (
        math.isclose(one.sums.weight, two.sums.weight)
        and math.isclose(one.sums.log_weight, two.sums.log_weight, abs_tol=1e-9 * rows)
    ):
        problem = "their weights differ"
    elif moments(one, [])[0].equal(moments(two, [])[0]):
        return
    elif first.response == other.response:
        problem = "their rows, their offsets or the values of their responses differ"
    else:
        problem = f"their responses are {first.response!r} and {other.response!r}"
    raise DataError(f"models 1 and {number} cannot be compared: {problem}.")


def _f_test(
    before: Statistics, after: Statistics, models: tuple[Statistics, ...], vouched: bool
) -> tuple[float, float, float]:
    def contains(large: Statistics, small: Statistics) -> bool:
        if large.ridge_options or small.ridge_options or large._parameters < small._parameters:
            return False
        return vouched or is_nested(small._estimate, large._estimate)

    small, large = sorted((before, after), key=lambda model: model._parameters)
    if not contains(large, small):
        return (math.nan,) * 3
    df, ss = large._parameters - small._parameters, small.sse - large.sse
    if df == 0:
        return 0, math.nan, math.nan
    robust = large.cov_type != "classical"
    # A small difference has lost digits, which the added coefficients still have.
    if robust or ss < 1e-3 * small.sse:
        added = added_columns(small._estimate, large._estimate) or []
        (test,) = _core.wald.of_columns(large._estimate.solution, [added], robust)
        if test.df == df:
            ss = test.robust if robust else test.ss
        elif robust:
            ss = math.nan
    if robust:
        return df, ss / df, distributions.f_upper(ss / df, df, large.df_test)
    larger = (m for m in models if m._parameters > large._parameters and contains(m, large))
    largest = max(larger, key=lambda m: m._parameters, default=large)
    f = largest._f_ratio(max(ss, 0), df)
    return df, f, distributions.f_upper(f, df, largest.df_resid)
