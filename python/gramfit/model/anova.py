"""Analysis of variance from the stored sums: overall, and by term."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from .. import _core
from ..plan import Floats
from ..report.table import Table
from . import distributions, wald
from .estimate import Estimate
from .statistics import Statistics

_Row = tuple[str, float, float, float, float, float]
_HEADINGS = {"source": "Source", "ss": "SS", "ms": "MS", "f": "F"}


def _table(model: Statistics, rows: Sequence[_Row]) -> Table:
    columns = dict(
        zip(("source", "df", "ss", "ms", "f", "p"), zip(*rows, strict=True), strict=True)
    )
    robust = model.cov_type != "classical"
    notes = [f"F and p are Wald tests with {model.cov_type} errors."] if robust else []
    return Table(columns, headings=_HEADINGS, sparse=("ms", "f", "p"), notes=notes)


def _error_row(model: Statistics) -> _Row:
    return "Error", model.df_resid, model.sse, model.mse, math.nan, math.nan


def overall(model: Statistics) -> Table:
    df = model.df_model
    first = ("Model", df, model.ssr, model.ssr / df if df else math.nan, model.f, model.f_p)
    total = model.n - model._estimate.plan.intercept
    last = ("Total", total, model.sst, math.nan, math.nan, math.nan)
    return _table(model, [first, _error_row(model), last])


def by_term(model: Statistics, kind: int) -> Table:
    if kind not in (1, 2, 3):
        raise ValueError(f"type must be 1, 2 or 3, not {kind!r}")
    estimate = model._estimate
    estimate.require_least_squares("analysis of variance by term")
    tests = _type3(estimate) if kind == 3 else _added_terms(estimate, sequential=kind == 1)
    rows = []
    for term, (df, ss, contrasts) in zip(estimate.plan.terms, tests, strict=True):
        f = model._f_ratio(ss, df)
        if estimate.sandwich is not None and df and model.sse:
            f = (
                wald.quadratic_form(estimate.solution, contrasts(), meat=estimate.sandwich.meat)
                / df
            )
        p = distributions.f_upper(f, df, model.df_test)
        rows.append((term.name, df, ss, ss / df if df else math.nan, f, p))
    return _table(model, [*rows, _error_row(model)])


_Test = tuple[int, float, Callable[[], Floats]]
"""A term's degrees of freedom, its sum of squares, and the hypothesis that these test."""


def _columns_of(estimate: Estimate, terms: Sequence[int]) -> list[int]:
    """The design columns of a model of these terms."""
    slices = [estimate.coding.term_slices[term] for term in terms]
    return [0] * estimate.plan.intercept + [j for s in slices for j in range(s.start, s.stop)]


def _added_terms(estimate: Estimate, sequential: bool) -> Iterator[_Test]:
    """What each term adds to the terms before it (type 1), or to all that lack it (type 2)."""
    parts = [{name for name, _ in term.variables} or {term.name} for term in estimate.plan.terms]
    root = cache(lambda: padded_root(estimate))

    def solve(terms: tuple[int, ...]) -> _core.Solution:
        if terms == tuple(range(len(parts))):
            return estimate.solution
        return _core.solve(estimate.state, estimate.coding.subset(terms))[estimate.response]

    @cache
    def totals(terms: frozenset[int]) -> tuple[int, float, float]:
        if not terms:
            return int(estimate.plan.intercept), estimate.solution.sst, 0.0
        solution = solve(tuple(sorted(terms)))
        return solution.rank, solution.sse, solution.ssr

    for term, part in enumerate(parts):
        others = range(term) if sequential else (j for j, p in enumerate(parts) if not part <= p)
        terms = (*others, term)
        rank0, sse0, ssr0 = totals(frozenset(terms[:-1]))
        rank1, sse1, ssr1 = totals(frozenset(terms))
        df = rank1 - rank0
        ss, size = (ssr1 - ssr0, ssr1) if ssr1 < sse0 else (sse0 - sse1, sse0)
        if df > 0 and ss < 1e-3 * size:
            # The difference has lost digits. The term's own coefficients give it without one.
            larger = solve(terms)
            last = np.flatnonzero(~np.isnan(larger.coef))[-df:]
            ss = wald.quadratic_form(larger, wald.select(last, len(larger.coef)))

        def contrasts(terms: tuple[int, ...] = terms, df: int = df) -> Floats:
            kept = np.array(_columns_of(estimate, terms))[~np.isnan(solve(terms).coef)]
            basis, _ = np.linalg.qr(root()[:, kept[estimate.plan.intercept :]])
            return np.asarray(basis[:, -df:].T @ root())

        yield max(df, 0), ss if df > 0 else 0.0, contrasts


def padded_root(estimate: Estimate) -> Floats:
    """R of the centred design, with a column for each coefficient. The intercept's is 0."""
    root, _ = _core.root(estimate.state, estimate.coding.layout)
    slopes = len(estimate.coding.names) - estimate.plan.intercept
    return np.pad(root[:, :slopes], ((0, 0), (int(estimate.plan.intercept), 0)))


def _type3(estimate: Estimate) -> Iterator[_Test]:
    """What each term adds to all the others, under sum-to-zero contrasts."""
    dependencies = _dependencies(estimate)
    for term in range(len(estimate.plan.terms)):
        contrasts = np.asarray(estimate.coding.type3_contrasts(term), dtype=float)
        if dependencies is not None and len(contrasts):
            # Only the part of the hypothesis that is blind to the dependencies can be tested.
            null, scales = dependencies
            rows, _ = np.linalg.qr((contrasts / scales).T)
            left, overlaps, _ = np.linalg.svd(rows.T @ null)
            contrasts = (rows @ left[:, np.sum(overlaps > 1e-7) :]).T * scales
        ss = wald.quadratic_form(estimate.solution, contrasts) if len(contrasts) else 0.0
        yield len(contrasts), ss, contrasts.copy


def _dependencies(estimate: Estimate) -> tuple[Floats, Floats] | None:
    """An orthonormal basis of the null space of the scaled design, and the columns' scales."""
    aliased = np.isnan(estimate.solution.coef)
    if not aliased.any():
        return None
    root = padded_root(estimate)
    scales = np.linalg.norm(root, axis=0)
    scales[scales == 0] = 1
    root /= scales
    kept = ~aliased
    kept[0] &= not estimate.plan.intercept
    null = wald.select(np.flatnonzero(aliased), len(aliased)).T
    null[kept] = -np.linalg.lstsq(root[:, kept], root[:, aliased])[0]
    return np.linalg.qr(null)[0], scales
