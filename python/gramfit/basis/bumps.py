"""Bases with a function at each of some centres."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import FormulaError
from ..plan import Floats
from ..plan.slots import Slots
from .base import BOUNDS, Basis, finite, interval, positive, span, whole
from .first_pass import InputStatistics


class _Centered(Basis):
    def __init__(
        self,
        count: int | None = None,
        *,
        centers: ArrayLike | None = None,
        width: float | None = None,
        bounds: ArrayLike | None = None,
    ) -> None:
        if (count is None) == (centers is None):
            raise FormulaError("give either a count of centres, or centers=[...]")
        if centers is not None and bounds is not None:
            raise FormulaError("give either centers or bounds")
        dimensions = 2 if self.joins_inputs else 1
        self.count = None if count is None else whole("count", count)
        self.centers = self.bounds = None
        self.width = None if width is None else positive("width", width)
        if centers is not None:
            points = finite("centers", centers, dimensions)
            whole("the count of centers", len(points) if points.size else 0)
            self.centers = tuple(map(tuple, points.reshape(len(points), -1).tolist()))
            if width is None and len(set(self.centers)) < 2:
                raise FormulaError("a single centre has no spacing, so give width=")
        if bounds is not None:
            self.bounds = tuple(map(interval, np.atleast_2d(finite("bounds", bounds, dimensions))))

    def column_count(self, input_count: int) -> int:
        return len(self.centers) if self.centers else int((self.count or 0) ** input_count)

    def lacks(self) -> str:
        return "" if self.centers or self.bounds else f"{BOUNDS}, or centers=[...] and no count"

    def expand(
        self, slots: Slots, inputs: Sequence[int], statistics: InputStatistics | None
    ) -> Sequence[int]:
        if self.centers:
            centers = np.array(self.centers)
            if centers.shape[1] != len(inputs):
                raise FormulaError(f"each centre needs {len(inputs)} coordinates, one an input")
            widths = [self.width or _spacing(centers)] * len(inputs)
            parameters = [*widths, *centers.ravel()]
        else:
            parameters = self._grid(inputs, statistics)
        width = self.column_count(len(inputs))
        return slots.placed_step(self.function_name, inputs, width, parameters)

    def _grid(self, inputs: Sequence[int], statistics: InputStatistics | None) -> list[Any]:
        """The width along each input, and then each centre's coordinates."""
        assert self.count is not None
        given = self.bounds or (None,)
        if len(given) not in (1, len(inputs)):
            raise FormulaError("give one pair of bounds, or a pair for each input")
        axes: list[Any] = []
        widths = []
        for slot, bounds in zip(inputs, itertools.cycle(given)):
            low, high = span(bounds, slot, statistics)
            is_single = self.count == 1
            axes.append([low / 2 + high / 2] if is_single else np.linspace(low, high, self.count))
            widths.append(self.width or (high - low) / max(1, self.count - 1))
        return [*widths, *(x for point in itertools.product(*axes[::-1]) for x in point[::-1])]


class Gaussian(_Centered):
    """exp(-‖x - μ‖² / 2s²) for each centre μ, where s is `width`.

    `count` centres along each input are spread evenly over `bounds`, by default the range of the
    data. Or give `centers`, a row for each. The default `width` is the spacing of the centres.
    """

    function_name = "gauss"
    joins_inputs = True


class Sigmoid(_Centered):
    """1 / (1 + exp(-(x - μ) / s)) of each input, for each centre μ. Options as for `Gaussian`."""

    function_name = "sigmoid"


def _spacing(centers: Floats) -> float:
    """The mean gap on a line, or else the mean distance to the nearest other centre."""
    points = np.unique(centers, axis=0)
    with np.errstate(over="ignore"):
        if points.shape[1] == 1:
            return float(np.ptp(points)) / (len(points) - 1)
        distances = (np.linalg.norm(points - point, axis=1) for point in points)
        return float(np.mean([np.partition(row, 1)[1] for row in distances]))
