"""What the plots keep of the rows: a uniform sample, the largest residuals, and the quantiles."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...data.base import Data
from ...estimators.estimate import Estimate
from ...execution import Run
from ...inference.diagnostics.rows import Columns, ResidualPass, Residuals, ResidualSummary, TopRows
from ...plan import Input

_MOST_ROWS, _MOST_VALUES = 10_000, 1_000_000
_EXTREMES = 30


class Points:
    """`rows` and `extremes` hold "fit", "residual", "scaled", "precision" and each input.

    `extremes` are the largest residuals, and `ranges` those of the numeric inputs over all rows.
    """

    def __init__(self, estimate: Estimate, data: Data, run: Run, inputs: Sequence[Input]) -> None:
        summary = _ChoosePoints(estimate, data, inputs).summarise(data, run)
        self.inputs = inputs
        self.histogram = summary.histogram
        self.ranges = {each: (x.least, x.most) for each, x in summary.inputs.items()}
        self.row_count, self.n = summary.moments.rows, summary.moments.weight
        self.rows, self.extremes = summary.top["sample"].columns, summary.top["extremes"].columns
        self.is_whole = len(self.rows["fit"]) == self.row_count


class _ChoosePoints(ResidualPass):
    """A row's chance follows from its number, so the sample does not depend on the parts."""

    needs_row_numbers = True

    def __init__(self, estimate: Estimate, data: Data, inputs: Sequence[Input]) -> None:
        super().__init__(estimate, data)
        self.keep = inputs
        self._size = min(_MOST_ROWS, _MOST_VALUES // max(len(inputs), 1))

    def start(self) -> ResidualSummary:
        return ResidualSummary({"sample": TopRows(self._size), "extremes": TopRows(_EXTREMES)})

    def add(self, summary: ResidualSummary, rows: Residuals) -> None:
        inputs = dict(zip(self.keep, rows.columns, strict=True))

        def describe(at: NDArray[np.intp]) -> Columns:
            positions = rows.positions[at]
            columns: Columns = {
                "fit": rows.fit[at],
                "residual": rows.residual[at],
                "scaled": rows.scaled[at],
                "precision": np.ones(len(at)) if rows.precision is None else rows.precision[at],
            }
            for each, column in inputs.items():
                if isinstance(column, np.ndarray):
                    columns[each] = column[positions]
                else:
                    columns[each] = np.array(column[1], dtype=object)[column[0][positions]]
            return columns

        for each, column in inputs.items():
            if isinstance(column, np.ndarray):
                is_whole = len(column) == len(rows.positions)
                summary.inputs[each].add(column if is_whole else column[rows.positions])
        generator = np.random.Generator(np.random.PCG64(0).advance(rows.first_row))
        priority = generator.random(rows.positions[-1] + 1)[rows.positions]
        if rows.repeats is not None:
            # A row is drawn as if the first of its copies to be drawn stood for it.
            priority = np.log1p(-priority) / rows.repeats
        summary.top["sample"].add(priority, describe)
        summary.top["extremes"].add(np.abs(rows.scaled), describe)
