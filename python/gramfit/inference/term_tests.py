"""What a term adds to a model, under each type of analysis of variance."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import _core
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..plan import Floats

# A Wald test costs the cube of its equations, while solving a smaller model does not see the levels
# of its largest factor. A term this wide is measured by the difference of two fits.
_WIDE_TERM = 200
_FEW_TERMS = 16


class TermTest(NamedTuple):
    """`robust` is Wald's statistic under the robust covariance, if there is one."""

    df: int
    ss: float
    robust: float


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
    """The tests of one model's terms, which are numbered in order."""

    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self._is_robust = estimate.scores is not None
        self._columns = [range(span.start, span.stop) for span in estimate.coding.term_slices]
        self._parts = [{name for name, _ in term.variables} for term in estimate.plan.terms]

    def sequential(self, term: int) -> TermTest:
        """Type 1: given the terms before it."""
        count, columns = len(self._columns), self._columns[term]
        if count <= _FEW_TERMS or self._columns[-1].stop > _FEW_TERMS * count:
            df, ss = self._added(range(term), term)
        else:
            effects = self._effects[columns]
            df, ss = int(np.sum(~np.isnan(effects))), float(np.nansum(effects**2))
        return TermTest(df, ss, self._from_last[~term] if self._is_robust else math.nan)

    def hierarchical(self, term: int) -> TermTest:
        """Type 2: given all the terms that do not contain it."""
        contains = [self._parts[term] <= other for other in self._parts]
        above = [j for j, is_above in enumerate(contains) if is_above and j != term]
        df, ss = self._added([j for j, is_above in enumerate(contains) if not is_above], term)
        if not self._is_robust:
            return TermTest(df, ss, math.nan)
        # What the term adds to the test of the terms that contain it, as R's car has it.
        steps = [[j for other in above for j in self._columns[other]], self._columns[term]]
        return TermTest(df, ss, self._robust_tests(steps)[1])

    def marginal(self, term: int) -> TermTest:
        """Type 3: given all the others, under sum-to-zero contrasts."""
        estimate, part = self._estimate, self._parts[term]
        stands_alone = len(part) == 1 == sum(part <= other for other in self._parts)
        if stands_alone and estimate.plan.has_constant:
            return self.hierarchical(term)
        contrasts = estimate.coding.type3_contrasts(term)
        test = _core.wald.of_contrasts(estimate.solution, contrasts, robust=self._is_robust)
        return TermTest(test.df, test.ss, test.robust)

    def _added(self, others: Sequence[int], term: int) -> tuple[int, float]:
        """The rank and the sum of squares that a term adds to some others."""
        columns = self._columns[term]
        if len(others) + 1 == len(self._columns):
            larger = self._estimate.solution
        else:
            larger = self._solve([*others, term])
            columns = range(len(larger.coef) - len(columns), len(larger.coef))
        if len(columns) < _WIDE_TERM:
            (test,) = _core.wald.of_columns(larger, [columns])
            return test.df, test.ss
        smaller = self._solve(others)
        df = larger.rank - smaller.rank
        ss = larger.ssr - smaller.ssr if larger.ssr < smaller.sse else smaller.sse - larger.sse
        return df, max(ss, 0.0) if df else 0.0

    def _solve(self, terms: Iterable[int]) -> _core.Solution:
        estimate = self._estimate
        return _core.solve(estimate.sums, estimate.coding.subset(terms))[estimate.response]

    def _robust_tests(self, steps: Sequence[Sequence[int]]) -> list[float]:
        return _core.wald.robust_statistics(self._estimate.solution, steps)

    @cached_property
    def _from_last(self) -> list[float]:
        return self._robust_tests(self._columns[::-1])

    @cached_property
    def _effects(self) -> Floats:
        """What each column adds to those before it: one factorization serves many terms."""
        effects = padded_root(self._estimate)[:, -1]
        return np.where(np.isnan(self._estimate.coef), np.nan, effects)
