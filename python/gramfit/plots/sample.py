"""What the plots keep of the rows: a uniform sample, the largest residuals, and the quantiles."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..diagnostics.leaders import Columns, Leaders
from ..diagnostics.quantiles import Quantiles
from ..diagnostics.rows import FittedRows, Part
from ..inference.estimate import Estimate
from ..passes import Run
from ..plan import Input
from ..sources.base import Column, Data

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


class MadeRows(Data):
    """Inputs in memory, as numbers or as labels. A single value stands for every row."""

    def __init__(self, values: Mapping[Input, Any], rows: int) -> None:
        self._values = values
        self.rows = self._count = rows

    def columns(self) -> Sequence[Column]:
        return [Column(each.name, each.kind) for each in self._values]

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        yield _core.array_source([self._column(each) for each in inputs])

    def _column(self, wanted: Input) -> Any:
        values = self._values[wanted]
        if wanted.role == "number":
            return np.broadcast_to(np.asarray(values, dtype=float), self._count)
        labels, codes = np.unique(np.asarray(values, dtype=object), return_inverse=True)
        return np.broadcast_to(codes, self._count).astype(np.int32), labels.tolist()
