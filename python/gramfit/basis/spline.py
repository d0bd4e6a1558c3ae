"""B-splines and natural cubic splines, as R's `bs` and `ns`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..errors import FormulaError
from ..plan import Floats
from ..plan.slots import Slots
from .base import BOUNDS, Basis, finite, flag, interval, span, whole
from .first_pass import InputStatistics, QuantileRequest, require_some

MAX_DEGREE = 20


class Spline(Basis):
    """A spline of each input in `df` columns, with interior knots at quantiles or at `knots`.

    `bounds` are the boundary knots, by default the range of the data. Beyond them the end pieces
    continue, or, for a `natural` spline, straight lines. `intercept` keeps the first column too.
    """

    counts_dropped_rows = True

    def __init__(
        self,
        df: int | None = None,
        *,
        knots: ArrayLike | None = None,
        degree: int = 3,
        natural: bool = False,
        bounds: ArrayLike | None = None,
        intercept: bool = False,
    ) -> None:
        self.degree = whole("degree", degree, most=MAX_DEGREE)
        self.natural = flag("natural", natural)
        self.intercept = flag("intercept", intercept)
        self.knots = None if knots is None else tuple(sorted(finite("knots", knots).tolist()))
        self.bounds = None if bounds is None else interval(bounds)
        self.df = None if df is None else whole("df", df, least=self._least_df)
        if natural and degree != 3:
            raise FormulaError("a natural spline is cubic")
        if self.knots is not None and self.df not in (None, self.column_count(1)):
            raise FormulaError(f"these knots make df {self.column_count(1)}. Give df or knots.")

    @property
    def function_name(self) -> str:
        return "ns" if self.natural else "bs"

    @property
    def _least_df(self) -> int:
        return (1 if self.natural else self.degree) + self.intercept

    def column_count(self, input_count: int) -> int:
        if self.knots is not None:
            return self._least_df + len(self.knots)
        return self.df or self._least_df

    def lacks(self) -> str:
        wanted = ["knots=[...] in place of df"] if self.quantiles().probabilities else []
        return ", and ".join(wanted if self.bounds else [*wanted, BOUNDS])

    def quantiles(self) -> QuantileRequest:
        count = 0 if self.knots is not None else self.column_count(1) - self._least_df
        probabilities = tuple(np.linspace(0, 1, count + 2)[1:-1].tolist())
        return QuantileRequest(probabilities, *self.bounds or ())

    def expand(
        self, slots: Slots, inputs: Sequence[int], statistics: InputStatistics | None
    ) -> Sequence[int]:
        low, high = span(self.bounds, inputs[0], statistics)
        knots: Floats = np.reshape(self.knots or (), (-1, 1))
        if statistics is not None and self.quantiles().probabilities:
            knots = _moved_inside(statistics.quantiles(inputs[0], self.quantiles()), low, high)
        elif len(low) > 1 and len(knots):
            # A group's rows need not reach all the knots.
            reach = (high - low) / 8
            low = np.where(low < knots[0], low, np.nextafter(knots[0] - reach, -np.inf))
            high = np.where(high > knots[-1], high, np.nextafter(knots[-1] + reach, np.inf))
        if ((knots <= low) | (knots >= high)).any():
            raise FormulaError(
                f"knots must lie strictly between the bounds, {low[0]:g} and {high[0]:g}. "
                "Leave out the others, or widen bounds=[low, high]."
            )
        operation = "natural_spline" if self.natural else "b_spline"
        parameters: list[ArrayLike] = [self.degree, low, *knots, high]
        return slots.placed_step(operation, inputs, self.column_count(1), parameters)


def _moved_inside(knots: Floats, low: Floats, high: Floats) -> Floats:
    """Ties can put quantiles on a bound. Like R, move those an eighth of the way to the next."""
    require_some(~np.isnan(knots), "no value lies between the bounds of the spline")
    is_usable = (knots[-1] > low) & (knots[0] < high)
    require_some(
        is_usable, "its input has so many ties that every knot is on a bound. Give knots=."
    )
    knots = np.where(is_usable, knots, np.linspace(low, high, len(knots) + 2)[1:-1])
    above = np.where(knots > low, knots, np.inf).min(axis=0)
    knots = np.where(knots == low, low + (above - low) / 8, knots)
    below = np.where(knots < high, knots, -np.inf).max(axis=0)
    return np.where(knots == high, high - (high - below) / 8, knots)
