"""What a term adds to a model, under each type of analysis of variance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..plan import Floats
from . import wald

# A Wald form costs the cube of its rows, while solving a smaller model does not see the levels of
# its largest factor. A term this wide is measured by the difference of two fits.
_WIDE_TERM = 200
_FEW_TERMS = 16


class TermTest(NamedTuple):
    df: int
    ss: float
    robust_form: Callable[[], float]
    """Wald's statistic under the robust covariance."""


def padded_root(estimate: Estimate) -> Floats:
    """R of the centred [X y], with a column for each coefficient. The intercept's is 0."""
    root, _ = _core.root(estimate.sums, estimate.coding.layout)
    if not np.all(np.abs(root) < 1e150):
        raise DataError("the stored sums are not those of any rows")
    intercept = int(estimate.plan.intercept)
    slopes = len(estimate.solution.coef) - intercept
    columns = [*range(slopes), slopes + estimate.response]
    return np.pad(root[:slopes, columns], ((intercept, 0), (intercept, 0)))


class TermTests:
    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self._kept = ~np.isnan(estimate.solution.coef)
        self._spans = estimate.coding.term_slices
        self._parts = [{name for name, _ in term.variables} for term in estimate.plan.terms]

    def sequential(self, term: int) -> TermTest:
        """Type 1: given the terms before it."""
        if len(self._spans) <= _FEW_TERMS or len(self._kept) > _FEW_TERMS * len(self._spans):
            return self._given(range(term), term)
        span = self._spans[term]
        effects = self._root[span, -1][self._kept[span]]
        robust_form = partial(self._robust_form, range(term), term)
        return TermTest(len(effects), float(effects @ effects), robust_form)

    def hierarchical(self, term: int) -> TermTest:
        """Type 2: given all the terms that do not contain it."""
        part = self._parts[term]
        return self._given([j for j, other in enumerate(self._parts) if not part <= other], term)

    def marginal(self, term: int) -> TermTest:
        """Type 3: given all the others, under sum-to-zero contrasts."""
        estimate, part = self._estimate, self._parts[term]
        stands_alone = len(part) == 1 == sum(part <= other for other in self._parts)
        if stands_alone and estimate.plan.intercept:
            return self.hierarchical(term)
        contrasts = estimate.coding.type3_contrasts(term)
        if len(contrasts) and not self._kept.all():
            # Only the part of the hypothesis that is blind to the dependencies can be tested.
            null, scales = self._dependencies
            rows, _ = np.linalg.qr((contrasts / scales).T)
            left, overlaps, _ = np.linalg.svd(rows.T @ null)
            contrasts = (rows @ left[:, np.sum(overlaps > 1e-7) :]).T * scales
        form = partial(wald.quadratic_form, estimate.solution, contrasts, 0.0)
        return TermTest(len(contrasts), form(), partial(form, robust=True))

    def _given(self, others: Sequence[int], term: int) -> TermTest:
        span = self._spans[term]
        robust_form = partial(self._robust_form, others, term)
        if len(others) + 1 == len(self._spans) and self._kept.all():
            larger, columns = self._estimate.solution, np.arange(span.start, span.stop)
        else:
            larger = self._solve([*others, term])
            first = len(larger.coef) - (span.stop - span.start)
            columns = first + np.flatnonzero(~np.isnan(larger.coef[first:]))
        if len(columns) < _WIDE_TERM:
            ss = wald.quadratic_form(larger, wald.select(columns, len(larger.coef)))
        elif not others:
            ss = larger.ssr
        else:
            smaller = self._solve(others)
            ss = larger.ssr - smaller.ssr if larger.ssr < smaller.sse else smaller.sse - larger.sse
        return TermTest(len(columns), max(ss, 0.0), robust_form)

    def _solve(self, terms: Sequence[int]) -> _core.Solution:
        estimate = self._estimate
        return _core.solve(estimate.sums, estimate.coding.subset(terms))[estimate.response]

    def _robust_form(self, others: Sequence[int], term: int) -> float:
        """What the term adds to the test that all but `others` are absent, as R's car has it."""
        with_term, without = (
            wald.quadratic_form(self._estimate.solution, self._beyond(terms), robust=True)
            for terms in (others, [*others, term])
        )
        return max(with_term - without, 0.0)

    def _beyond(self, terms: Sequence[int]) -> Floats:
        """The hypothesis that these terms are all that the model needs."""
        inside = self._columns_of(terms)
        slopes = np.flatnonzero(self._kept)[self._estimate.plan.intercept :]
        if self._kept.all():
            return wald.select(np.setdiff1d(slopes, inside), len(self._kept))
        if terms:
            inside = inside[~np.isnan(self._solve(terms).coef[self._estimate.plan.intercept :])]
        root = self._root[slopes, :-1]
        basis, _ = np.linalg.qr(root[:, inside], mode="complete")
        return np.asarray(basis[:, len(inside) :].T @ root)

    def _columns_of(self, terms: Sequence[int]) -> NDArray[np.intp]:
        spans = [self._spans[term] for term in terms]
        return np.array([j for span in spans for j in range(span.start, span.stop)], np.intp)

    @cached_property
    def _root(self) -> Floats:
        return padded_root(self._estimate)

    @cached_property
    def _dependencies(self) -> tuple[Floats, Floats]:
        """An orthonormal basis of the null space of the scaled design, and the columns' scales."""
        scales = np.linalg.norm(self._root[:, :-1], axis=0)
        scales[scales == 0] = 1
        root, aliased, kept = self._root[:, :-1] / scales, ~self._kept, self._kept.copy()
        kept[0] &= not self._estimate.plan.intercept
        null = wald.select(np.flatnonzero(aliased), len(aliased)).T
        null[kept] = -np.linalg.lstsq(root[:, kept], root[:, aliased])[0]
        return np.linalg.qr(null)[0], scales
