"""R's `cut`, which makes a factor of the intervals that a number falls into."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from .. import _core
from ..errors import FormulaError
from ..plan import Factor, Kind
from ..plan.labels import composed, show_level
from ..plan.slots import Slots
from .base import Basis, flag, span, whole
from .first_pass import InputStatistics


class Cut(Basis):
    """`breaks` are the intervals' ends, or else a count of equal intervals across the data."""

    function_name = "cut"
    counts_dropped_rows = True

    def __init__(
        self,
        breaks: Any = None,
        labels: Any = None,
        right: bool = True,
        include_lowest: bool = False,
        ref: Any = None,
        kind: Kind = "number",
    ) -> None:
        self.count: int | None = None
        self.breaks: tuple[float, ...] = ()
        if not isinstance(breaks, list):
            self.count = whole("a count of intervals", breaks, least=2)
        elif all(isinstance(x, int | float) for x in breaks) and len({*breaks}) == len(breaks) > 1:
            self.breaks = tuple(sorted(map(float, breaks)))
        else:
            raise FormulaError("breaks must be two or more different numbers")
        count = self.count or len(self.breaks) - 1
        self.names = () if labels is None else tuple(map(_as_label, np.ravel(labels).tolist()))
        if labels is not None and not len({*self.names}) == len(self.names) == count:
            raise FormulaError(f"labels must give each of the {count} intervals its own name")
        self.right = flag("right", right)
        self.include_lowest = flag("include.lowest", include_lowest)
        self.ref, self.kind = None if ref is None else _as_label(ref), kind

    def column_count(self, input_count: int) -> int:
        return 1

    def lacks(self) -> str:
        return "" if self.breaks else "breaks=c(...) in place of a count"

    def expand(
        self, slots: Slots, inputs: Sequence[int], statistics: InputStatistics | None
    ) -> Sequence[int]:
        breaks = shown = list(self.breaks)
        if self.count is not None:
            lows, highs = span(None, inputs[0], statistics)
            if len(lows) > 1:
                raise FormulaError(f"groups must share their levels, so give it {self.lacks()}")
            margin = (highs[0] - lows[0]) / 1000
            breaks = np.linspace(lows[0], highs[0], self.count + 1).tolist()
            breaks[0], breaks[-1] = breaks[0] - margin, breaks[-1] + margin
            shown = _rounded(breaks)
        parameters = [self.right, self.include_lowest, *breaks]
        return slots.wide_step("cut", inputs, 1, parameters, self.names or self._intervals(shown))

    def variable(self, name: str, columns: Sequence[int], input_count: int) -> Factor:
        return Factor(name, columns[0], "text", self.ref)

    def _intervals(self, breaks: Sequence[float]) -> list[str]:
        ends = [show_level(_core.number_label(x), self.kind).replace("inf", "Inf") for x in breaks]
        names = [f"({a},{b}]" if self.right else f"[{a},{b})" for a, b in pairwise(ends)]
        if self.include_lowest:
            outermost = 0 if self.right else -1
            names[outermost] = f"[{names[outermost][1:-1]}]"
        return names


def _as_label(value: object) -> str:
    return _core.number_label(value) if isinstance(value, float) else composed(str(value))


def _rounded(breaks: list[float]) -> list[float]:
    """To three digits, or as many more as keep them apart."""
    for digits in range(3, 18):
        if len(rounded := {float(f"{x:.{digits}g}") for x in breaks}) == len(breaks):
            return sorted(rounded)
    raise FormulaError("its input's range is too narrow for so many intervals")
