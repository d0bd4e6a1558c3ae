"""What the plots keep of the rows: a uniform sample, the largest residuals, and the quantiles."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...data.base import Data
from ...estimators.estimate import Estimate
from ...execution import Run
from ...inference.diagnostics.influence import InfluenceScale
from ...inference.diagnostics.rows import Columns, ResidualPass, Residuals, ResidualSummary, TopRows
from ...plan import Input

_MOST_ROWS, _MOST_VALUES = 10_000, 1_000_000
_EXTREMES = 30


class Points:
    """`rows` and `extremes` hold "row", "fit", "residual", "scaled", "precision" and each input.

    `extremes` are the largest residuals, and `ranges` those of the numeric inputs over all rows.
    With `scale` there are also "leverage" and "standardized", and the most `influential` rows.
    """

    def __init__(
        self,
        estimate: Estimate,
        data: Data,
        run: Run,
        inputs: Sequence[Input],
        scale: InfluenceScale | None,
    ) -> None:
        summary = _ChoosePoints(estimate, data, inputs, scale).summarise(data, run)
        self.inputs = inputs
        self.histogram = summary.histogram
        self.ranges = {each: (x.least, x.most) for each, x in summary.inputs.items()}
        self.row_count, self.n = summary.moments.rows, summary.moments.weight
        self.rows, self.extremes = summary.top["sample"].columns, summary.top["extremes"].columns
        self.influential = summary.top["influential"].columns
        self.is_whole = len(self.rows["fit"]) == self.row_count


class _ChoosePoints(ResidualPass):
    """A row's chance follows from its number, so the sample does not depend on the parts."""

    needs_row_numbers = True

    def __init__(
        self, estimate: Estimate, data: Data, inputs: Sequence[Input], scale: InfluenceScale | None
    ) -> None:
        super().__init__(estimate, data)
        self.keep, self._scale, self.needs_leverage = inputs, scale, scale is not None
        self._size = min(_MOST_ROWS, _MOST_VALUES // max(len(inputs), 1))

    def start(self) -> ResidualSummary:
        sizes = {"sample": self._size, "extremes": _EXTREMES, "influential": _EXTREMES}
        return ResidualSummary({name: TopRows(size) for name, size in sizes.items()})

    def add(self, summary: ResidualSummary, rows: Residuals) -> None:
        inputs = dict(zip(self.keep, rows.columns, strict=True))

        measures = {"fit": rows.fit, "residual": rows.residual, "scaled": rows.scaled}

        def describe(at: NDArray[np.intp]) -> Columns:
            positions = rows.positions[at]
            columns: Columns = {
                **{name: values[at] for name, values in measures.items()},
                "row": rows.first_row + positions,
                "precision": np.ones(len(at)) if rows.precision is None else rows.precision[at],
            }
            for each, column in inputs.items():
                if isinstance(column, np.ndarray):
                    columns[each] = column[positions]
                else:
                    columns[each] = np.array(column[1], dtype=object)[column[0][positions]]
            return columns

        if self._scale is not None and rows.leverage is not None:
            standardized, distance = self._scale.measure(rows.scaled, rows.leverage)
            measures |= {"leverage": rows.leverage, "standardized": standardized}
            summary.top["influential"].add(distance, describe)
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
