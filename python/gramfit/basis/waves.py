"""Fourier series and wavelets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from numpy.typing import ArrayLike

from ..errors import FormulaError
from ..plan.slots import Slots
from .base import BOUNDS, Basis, interval, positive, span, whole
from .first_pass import InputStatistics

MAX_LEVELS = 13


class Fourier(Basis):
    """sin(2πkx / period) and cos(2πkx / period) of each input, for k from 1 to `order`.

    Without `period`, one period spans `bounds`, by default the range of the data, and x is
    measured from the lower bound.
    """

    function_name = "fourier"

    def __init__(
        self, order: int = 1, period: float | None = None, *, bounds: ArrayLike | None = None
    ) -> None:
        if period is not None and bounds is not None:
            raise FormulaError("give either period or bounds")
        self.order = whole("order", order)
        self.period = None if period is None else positive("period", period)
        self.bounds = None if bounds is None else interval(bounds)

    def column_count(self, input_count: int) -> int:
        return 2 * self.order

    def lacks(self) -> str:
        return "" if self.period or self.bounds else f"period=, or {BOUNDS}"

    def labels(self, input_count: int) -> list[str]:
        return [f"{wave}{k + 1}" for k in range(self.order) for wave in ("sin", "cos")]

    def expand(
        self, slots: Slots, inputs: Sequence[int], statistics: InputStatistics | None
    ) -> Sequence[int]:
        low, high = (0.0, self.period) if self.period else span(self.bounds, inputs[0], statistics)
        return slots.placed_step("fourier", inputs, 2 * self.order, [low, high - low])


class Wavelet(Basis):
    """2^levels - 1 wavelets of each input: one across `bounds`, two across its halves, and so on.

    A "haar" wavelet is 1 on the left half of its interval and -1 on the right. A "ricker" is
    (1 - t²) exp(-t² / 2), with t = ±1 at the interval's ends. `bounds` defaults to the range of
    the data.
    """

    function_name = "wavelet"

    def __init__(
        self,
        levels: int = 3,
        kind: Literal["haar", "ricker"] = "haar",
        *,
        bounds: ArrayLike | None = None,
    ) -> None:
        if str(kind).lower() not in ("haar", "ricker"):
            raise FormulaError('kind must be "haar" or "ricker"')
        self.levels = whole("levels", levels, most=MAX_LEVELS)
        self.kind = kind.lower()
        self.bounds = None if bounds is None else interval(bounds)

    def column_count(self, input_count: int) -> int:
        return (1 << self.levels) - 1

    def lacks(self) -> str:
        return "" if self.bounds else BOUNDS

    def labels(self, input_count: int) -> list[str]:
        return [f"{j + 1}.{k + 1}" for j in range(self.levels) for k in range(1 << j)]

    def expand(
        self, slots: Slots, inputs: Sequence[int], statistics: InputStatistics | None
    ) -> Sequence[int]:
        bounds = span(self.bounds, inputs[0], statistics)
        return slots.placed_step(self.kind, inputs, self.column_count(1), bounds)
