"""Predictions of grouped models: each row goes to the model of its own group."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .. import _core, passes
from ..passes import Run
from ..plan import Floats, Input, Plan
from ..sources.base import Column, Data
from .delivery import Emit

Predict = Callable[[str, Data], Floats | float]
"""Takes a group's label and some of its rows."""


class _Rows(Data):
    """Some rows of columns that a pass has delivered."""

    def __init__(self, columns: dict[Input, Any], chosen: Any) -> None:
        self._columns, self._chosen = columns, chosen
        self.rows = len(chosen)

    def columns(self) -> Sequence[Column]:
        return [Column(each.name, each.kind) for each in self._columns]

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        chosen = self._chosen
        arrays = [
            (each[0][chosen], each[1]) if isinstance(each, tuple) else each[chosen]
            for each in map(self._columns.__getitem__, inputs)
        ]
        yield _core.array_source(arrays or [np.empty((len(chosen), 0))], (), "a group's batch")


def route(
    rows: Data,
    run: Run,
    group: Input,
    inputs: Sequence[Input],
    predict: Predict,
    shape: tuple[int, ...],
    emit: Emit,
    keep: Sequence[Input],
) -> None:
    """Gives `emit` each part's predictions, NaN where the group is missing."""

    def sink(_: object, columns: list[Any]) -> None:
        (codes, labels), *others = columns
        delivered = dict(zip(inputs, others, strict=False))
        result = np.full((len(codes), *shape), np.nan)
        order = np.argsort(codes, kind="stable")
        for chosen in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            if len(chosen) and (code := codes[chosen[0]]) >= 0:
                result[chosen] = predict(labels[code], _Rows(delivered, chosen))
        emit(result, others[len(inputs) :])

    passes.evaluate(Plan(()), rows, run, (), sink, keep=(group, *inputs, *keep))
