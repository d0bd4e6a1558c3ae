"""What the plots keep of the rows: a uniform sample, the largest residuals, and the quantiles."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...data.base import Data
from ...estimators.estimate import Estimate
from ...execution import Run
from ...inference.diagnostics.leaders import Columns, Leaders
from ...inference.diagnostics.quantiles import Quantiles
from ...inference.diagnostics.rows import FittedRows, Part
from ...plan import Input

_MOST_ROWS, _MOST_VALUES = 10_000, 1_000_000
_EXTREMES = 30


class Sample:
    """`rows` and `extremes` hold "fit", "residual", "scaled", "precision" and each input.

    `extremes` are the largest residuals, and `ranges` those of the numeric inputs over all rows.
    """

    def __init__(self, estimate: Estimate, data: Data, run: Run, inputs: Sequence[Input]) -> None:
        fitted = FittedRows(estimate, data)
        self.inputs = inputs
        self.quantiles = Quantiles(fitted.unit)
        self.ranges = {each: (math.inf, -math.inf) for each in inputs if each.role == "number"}
        self.row_count, self.n = 0, 0.0
        self._generator = np.random.default_rng(0)
        self._chosen = Leaders(min(_MOST_ROWS, _MOST_VALUES // max(len(inputs), 1)))
        self._largest = Leaders(_EXTREMES)
        fitted.stream(run, self._add, inputs, leverage=False)
        self.rows = self._chosen.columns()
        self.is_whole = len(self.rows["fit"]) == self.row_count
        self.extremes = self._largest.columns()

    def _add(self, part: Part) -> None:
        size = len(part.fit)
        self.row_count += size
        self.n += size if part.repeats is None else float(part.repeats.sum())
        self.quantiles.add(part.scaled, part.repeats)
        for each, column in zip(self.inputs, part.columns, strict=True):
            if isinstance(column, np.ndarray):
                values = column if len(column) == size else column[part.positions]
                low, high = self.ranges[each]
                self.ranges[each] = min(low, values.min()), max(high, values.max())
        priority = self._generator.random(size)
        if part.repeats is not None:
            # A row is drawn as if the first of its copies to be drawn stood for it.
            priority = np.log1p(-priority) / part.repeats
        self._chosen.offer(priority, partial(self._describe, part))
        self._largest.offer(np.abs(part.scaled), partial(self._describe, part))

    def _describe(self, part: Part, at: NDArray[np.intp]) -> Columns:
        positions = part.positions[at]
        columns: Columns = {
            "fit": part.fit[at],
            "residual": part.residual[at],
            "scaled": part.scaled[at],
            "precision": np.ones(len(at)) if part.precision is None else part.precision[at],
        }
        for each, column in zip(self.inputs, part.columns, strict=True):
            if isinstance(column, np.ndarray):
                columns[each] = column[positions]
            else:
                codes, labels = column
                columns[each] = np.array([labels[code] for code in codes[positions]], dtype=object)
        return columns
