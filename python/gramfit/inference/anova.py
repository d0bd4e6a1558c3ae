"""Analysis of variance from the stored sums: overall, and by term."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..table import Table
from . import distributions
from .statistics import Statistics
from .term_tests import TermTests

_Row = tuple[str, float, float, float, float, float]
_HEADINGS = {"source": "Source", "ss": "SS", "ms": "MS", "f": "F"}


def _table(model: Statistics, rows: Sequence[_Row]) -> Table:
    columns = dict(
        zip(("source", "df", "ss", "ms", "f", "p"), zip(*rows, strict=True), strict=True)
    )
    is_wald = model.cov_type != "classical" or not model._estimate.estimator.has_likelihood
    notes = [f"F and p are Wald tests with {model.cov_type} errors."] if is_wald else []
    return Table(columns, headings=_HEADINGS, sparse=("ms", "f", "p"), notes=notes)


def _error_row(model: Statistics) -> _Row:
    return "Error", model.df_resid, model.sse, model.mse, math.nan, math.nan


def overall(model: Statistics) -> Table:
    def row(source: str, df: float, ss: float, f: float, p: float) -> _Row:
        return source, df, ss, ss / df if df else math.nan, f, p

    plan = model._estimate.plan
    rows = [row("Model", model.df_model, model._slope_squares, model.f, model.f_p)]
    if plan.absorbed:
        explained = max(model.sst - model._within_squares, 0)
        rows.insert(0, row("Effects", model._df_effects - 1, explained, math.nan, math.nan))
    total = model.n - plan.has_constant
    last = ("Total", total, model.sst, math.nan, math.nan, math.nan)
    return _table(model, [*rows, _error_row(model), last])


def by_term(model: Statistics, kind: int) -> Table:
    if kind not in (1, 2, 3):
        raise ValueError(f"type must be 1, 2 or 3, not {kind!r}")
    estimate = model._estimate
    estimate.estimator.require_errors("analysis of variance by term")
    estimate.estimator.require_likelihood(
        "analysis of variance by term", "Test a term's coefficients together with test()."
    )
    tests = TermTests(estimate)
    test_of = {1: tests.sequential, 2: tests.hierarchical, 3: tests.marginal}[kind]
    rows = []
    for index, term in enumerate(estimate.plan.terms):
        df, ss, robust = test_of(index)
        f = model._f_ratio(ss, df)
        if estimate.scores is not None and df and model.sse:
            f = robust / df
        p = distributions.f_upper(f, df, model.df_test)
        rows.append((term.name, df, ss, ss / df if df else math.nan, f, p))
    return _table(model, [*rows, _error_row(model)])
