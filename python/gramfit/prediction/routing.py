"""New rows through grouped models: each row goes to the model of its own group."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import execution
from ..arguments.columns import ROLES
from ..data.base import Data
from ..data.delivered import Delivered
from ..errors import DataError
from ..estimators.groups import GroupEstimates
from ..execution import Levels, Run, Unseen
from ..inference.statistics import Statistics
from ..plan import Floats, Input, Plan
from ..plan.editing import for_new_rows
from . import prediction, scoring
from .condition import only_where
from .delivery import Collector, Emit

_MODELS_HELD = 16_384
_QUIET = Run(threads=1, progress=False)


class Router:
    """`extra` is the column of groups to put beside the rows, if `by` is an array."""

    def __init__(self, groups: GroupEstimates, by: Any, run: Run, unseen: Unseen) -> None:
        plan = groups.sample.spec.plan
        assert plan.group is not None
        self._groups, self._run, self._unseen = groups, run, unseen
        self._group = group = plan.inputs[plan.group]
        self.extra = {} if by is None or isinstance(by, str) else {group.name: by}
        if isinstance(by, str):
            self._group = Input(by, group.kind, group.role)
        elif by is None and group.name == ROLES["by"]:
            raise TypeError("the groups were an array, so give these rows' groups as by=")
        self._positions = {groups.labels[j]: j for j in groups.positions.values()}
        self._scoring = for_new_rows(plan, groups.response)

    def predict(
        self,
        rows: Data,
        interval: prediction.Interval | None,
        level: float,
        weights: Any,
        emit: Emit,
        keep: Sequence[Input],
    ) -> None:
        def produce(model: Statistics, part: Data, emit: Emit) -> None:
            prediction.stream(model, part, _QUIET, self._unseen, interval, level, weights, emit)

        inputs = (
            *self._groups.sample.spec.predicting_plan.inputs_used,
            *prediction.weight_input(weights, interval),
        )
        self._route(Plan(()), rows, inputs, produce, (3,) if interval else (), emit, keep)

    def observe(self, rows: Data, where: str | None, emit: Emit, keep: Sequence[Input]) -> None:
        """As `scoring.observe`."""

        def produce(model: Statistics, part: Data, emit: Emit) -> None:
            scoring.observe(model._estimate, part, _QUIET, self._unseen, None, emit)

        plan = only_where(Plan(()), where, rows)
        self._route(plan, rows, self._scoring.inputs_used, produce, (2,), emit, keep)

    def _model(self, label: str) -> Statistics | None:
        if label in self._positions:
            estimate = self._groups.estimate(self._positions[label])
            estimate.scoring_plan = self._scoring
            return Statistics(estimate)
        if self._unseen == "raise":
            raise DataError(
                f"there is no model for the group {self._groups.key_of(label)!r}. "
                "Pass unseen='nan' to get NaN for its rows."
            )
        return None

    def _route(
        self,
        plan: Plan,
        rows: Data,
        inputs: Sequence[Input],
        produce: Callable[[Statistics, Data, Emit], None],
        shape: tuple[int, ...],
        emit: Emit,
        keep: Sequence[Input],
    ) -> None:
        """Rows that `plan` leaves out, or that have no group, come out as NaN."""
        model_of = lru_cache(_MODELS_HELD)(self._model)

        def sink(outputs: dict[str, Floats], columns: list[Any]) -> None:
            (codes, labels), *others = columns
            codes = np.where(np.isnan(outputs["weight"]), -1, codes)
            delivered = dict(zip(inputs, others, strict=False))
            result = np.full((len(codes), *shape), np.nan)
            order = np.argsort(codes, kind="stable")
            for chosen in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
                code = codes[chosen[0]] if len(chosen) else -1
                if code >= 0 and (model := model_of(labels[code])) is not None:
                    collector = Collector(len(chosen), shape)
                    produce(model, _rows_at(chosen, delivered), collector)
                    result[chosen] = collector.result()
            emit(result, others[len(inputs) :])

        keep = (self._group, *inputs, *keep)
        execution.evaluate(plan, rows, self._run, ("weight",), sink, keep=keep)


def _rows_at(chosen: NDArray[np.intp], columns: Mapping[Input, Floats | Levels]) -> Delivered:
    picked: dict[Input, Floats | Levels] = {
        each: (column[0][chosen], column[1]) if isinstance(column, tuple) else column[chosen]
        for each, column in columns.items()
    }
    return Delivered(picked, len(chosen), "a group's batch")
