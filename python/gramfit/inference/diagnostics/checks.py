"""The running sums behind each check, and the pass that fills them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ... import _core
from ...data.base import Data
from ...execution import Run
from ...formula.coding import Coding
from ...plan import Floats
from ..products import dot
from ..statistics import Statistics
from .leaders import Columns, Leaders
from .quantiles import Quantiles
from .result import UNDEFINED, Check, Diagnostics, influence_table
from .rows import FittedRows, Part

_ROWS_LISTED = 10
# A row nearer than this to a leverage of 1 is fitted exactly, whatever its response.
_LEAST_FREEDOM = 1e-10


def diagnose(model: Statistics, rows: Data, run: Run) -> Diagnostics:
    fitted = FittedRows(model._estimate, rows)
    quantiles, shape = Quantiles(fitted.unit), _Shape(fitted.unit)
    spread, influence = _Spread(fitted), _Influence(model)

    def take(part: Part) -> None:
        quantiles.add(part.scaled, part.repeats)
        shape.add(part)
        influence.add(part)
        if model.sse:
            spread.add(part)

    fitted.stream(run, take, fitted.plan.inputs_used, leverage=True)
    # The residuals of an exact fit are rounding errors, which say nothing of the data.
    is_exact = model.sse == 0
    skewness, kurtosis = (math.nan, math.nan) if is_exact else shape.skewness_and_kurtosis()
    jarque_bera = shape.n / 6 * (skewness**2 + (kurtosis - 3) ** 2 / 4)
    return Diagnostics(
        n=int(shape.n) if shape.n.is_integer() else shape.n,
        quantiles=quantiles.at([0, 0.25, 0.5, 0.75, 1]),
        skewness=skewness,
        kurtosis=kurtosis,
        jarque_bera=_chi_squared(jarque_bera, 2),
        breusch_pagan=UNDEFINED if is_exact else spread.check(shape.n),
        durbin_watson=UNDEFINED if is_exact else shape.durbin_watson(),
        leverage=influence_table(influence.by_leverage.columns()),
        cooks_distance=influence_table(influence.by_distance.columns()),
        mean_leverage=influence.parameters / model.n,
        are_fitted_rows=math.isclose(shape.n, model.n, rel_tol=1e-12)
        and (is_exact or math.isclose(shape.squares, model.n, rel_tol=1e-5)),
        cov_type=model.cov_type,
    )


def _chi_squared(statistic: float, df: int) -> Check:
    from scipy.special import chdtrc

    return (
        UNDEFINED if math.isnan(statistic) else Check(statistic, float(chdtrc(df, statistic)), df)
    )


class _Shape:
    """Sums of the residuals' first four powers about their mean, and of their squared steps."""

    def __init__(self, unit: float) -> None:
        self._unit = unit
        self.n = self._mean = self._steps = 0.0
        self._central = np.zeros(3)
        self._last: float | None = None

    def add(self, part: Part) -> None:
        values = part.scaled / self._unit
        steps = np.diff(values, prepend=values[0] if self._last is None else self._last)
        self._steps += dot(steps, steps)
        self._last = float(values[-1])
        counts = part.repeats
        n = len(values) if counts is None else float(counts.sum())
        mean = (float(values.sum()) if counts is None else dot(values, counts)) / n
        values -= mean
        squares = values * values
        counted = squares if counts is None else squares * counts
        central = np.array([counted.sum(), dot(counted, values), dot(counted, squares)])
        joint = self._mean + (mean - self._mean) * n / (self.n + n)
        self._central = _about(joint, self._mean, self.n, self._central)
        self._central += _about(joint, mean, n, central)
        self._mean, self.n = joint, self.n + n

    @property
    def squares(self) -> float:
        """About 0, in units of `unit`."""
        return float(self._central[0]) + self.n * self._mean**2

    def skewness_and_kurtosis(self) -> tuple[float, float]:
        second, third, fourth = (self._central / self.n).tolist()
        return (third / second**1.5, fourth / second**2) if second else (math.nan, math.nan)

    def durbin_watson(self) -> Check:
        """Its p-value is two-sided, from the normal limit with mean 2 and variance 4 / n."""
        if not self.squares:
            return UNDEFINED
        statistic = self._steps / self.squares
        return Check(statistic, math.erfc(abs(statistic - 2) * math.sqrt(self.n / 8)), math.nan)


def _about(centre: float, mean: float, n: float, central: Floats) -> Floats:
    """Sums of second, third and fourth powers about their mean, moved to another centre."""
    gap = mean - centre
    second, third, fourth = central
    return np.array(
        [
            second + n * gap**2,
            third + 3 * gap * second + n * gap**3,
            fourth + 4 * gap * third + 6 * gap**2 * second + n * gap**4,
        ]
    )


class _Spread:
    """The regression of the squared residuals on the model's terms and a constant."""

    def __init__(self, fitted: FittedRows) -> None:
        self._plan, self._estimate = fitted.plan, fitted.estimate
        self._sums = _core.Sums(self._plan.native)

    def add(self, part: Part) -> None:
        self._sums.merge(
            _core.sum_squared_residuals(
                self._plan.native,
                [_core.array_source(part.columns, first_row=part.first_row)],
                1,
                None,
                self._estimate.solutions,
            )
        )

    def check(self, n: float) -> Check:
        """Koenker's n R², which does not assume normal errors."""
        factors = tuple(replace(factor, baseline=None) for factor in self._plan.factors)
        coding = Coding(replace(self._plan, intercept=True, factors=factors), self._sums)
        solution = _core.solve(self._sums, coding.layout)[self._estimate.response]
        if solution.rank == 1 or solution.sst == 0:
            return UNDEFINED
        return _chi_squared(n * solution.ssr / solution.sst, solution.rank - 1)


class _Influence:
    def __init__(self, model: Statistics) -> None:
        self.parameters = model.n - model.df_resid
        self._sigma = model.sigma or math.nan
        self.by_leverage, self.by_distance = Leaders(_ROWS_LISTED), Leaders(_ROWS_LISTED)

    def add(self, part: Part) -> None:
        leverage = part.leverage
        assert leverage is not None
        freedom = 1 - leverage
        freedom[freedom < _LEAST_FREEDOM] = np.nan
        distance = np.square(part.scaled / self._sigma / freedom)
        distance *= leverage / (self.parameters or math.nan)

        def describe(at: Any) -> Columns:
            return {
                "row": part.first_row + part.positions[at],
                "fit": part.fit[at],
                "residual": part.residual[at],
                "standardized": part.scaled[at] / self._sigma / np.sqrt(freedom[at]),
                "leverage": leverage[at],
                "cooks_distance": distance[at],
            }

        self.by_leverage.offer(leverage, describe)
        self.by_distance.offer(distance, describe)
