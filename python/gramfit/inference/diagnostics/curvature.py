"""Ramsey's RESET: whether the square and the cube of the fit explain more than the terms do."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ... import _core
from ...estimators.estimate import Estimate
from ...execution import Levels
from ...formula.coding import Coding
from ...plan import Floats, Input, Plan
from ...plan.editing import with_curvature
from .. import distributions
from .result import UNDEFINED, Check
from .rows import Residuals

_FIT = Input("(fit)")


class Reset:
    """Sums the rows once more, with the two powers as a last term."""

    def __init__(self, estimate: Estimate, plan: Plan) -> None:
        self._response = estimate.response
        factors = tuple(replace(factor, baseline=None) for factor in plan.factors)
        unit = math.sqrt(estimate.solution.sst / estimate.n) or 1.0
        self.plan = with_curvature(replace(plan, factors=factors), _FIT, unit)
        # With an intercept, any origin gives the same test. The mean keeps the powers apart.
        only_intercept = (
            _core.solve(estimate.sums, estimate.coding.subset(())) if plan.intercept else None
        )
        self._origin = only_intercept[self._response].coef[0] if only_intercept else 0.0

    def sum(self, rows: Residuals, columns: Mapping[Input, Floats | Levels]) -> _core.Sums:
        fit = np.full(rows.length, np.nan)
        fit[rows.positions] = rows.fit - self._origin
        given = [fit if each == _FIT else columns[each] for each in self.plan.inputs_used]
        source = _core.array_source(given, first_row=rows.first_row)
        return _core.accumulate(self.plan.native, [source], 1, None, 0, False)

    def test(self, sums: _core.Sums, n: float) -> tuple[Check, float]:
        """The F test, and the share of the residuals' squares that the powers explain."""
        coding = Coding(self.plan, sums)
        layouts = coding.subset(range(len(self.plan.terms) - 1)), coding.layout
        before, after = (_core.solve(sums, each)[self._response] for each in layouts)
        df, df_resid = after.rank - before.rank, n - after.rank
        if df <= 0 or df_resid <= 0 or not before.sse:
            return UNDEFINED, math.nan
        gain = max(before.sse - after.sse, 0)
        f = gain / df / (after.sse / df_resid) if after.sse else math.inf
        return Check(f, distributions.f_upper(f, df, df_resid), df), gain / before.sse
