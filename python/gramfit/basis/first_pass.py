"""First passes over the rows, from which bases are placed."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import _core, execution
from .._core import Histogram, RunningStatistics
from .._core.types import Output
from ..data.base import Data
from ..errors import DataError
from ..plan import Floats, Plan, Term, WeightKind
from ..plan.slots import Slots
from ..quantiles import QuantileSearch


class QuantileRequest(NamedTuple):
    """Quantiles wanted of the values from `low` to `high`."""

    probabilities: tuple[float, ...] = ()
    low: float = -math.inf
    high: float = math.inf


class InputStatistics:
    """Finds the range and the requested quantiles of some slots, in passes that they share.

    Each slot is described on the rows in which `kept` holds and it has a value.
    Frequency weights count as repeated rows. Other weights only exclude rows, by being 0.
    """

    def __init__(
        self,
        slots: Slots,
        kept: int,
        weight: int | None,
        weight_kind: WeightKind,
        requests: Sequence[tuple[int, QuantileRequest]],
        data: Data,
        run: execution.Run,
    ) -> None:
        self._slots, self._data, self._run = slots, data, run
        if weight is not None:
            # R places its bases before it drops the rows whose weight is missing.
            is_missing = slots.step("is_missing", weight)
            weight = slots.step("ifelse", is_missing, slots.constant(1), weight)
        self._kept, self._weight = kept, weight if weight_kind == "frequency" else None
        if weight is not None and self._weight is None:
            self._kept = slots.step("and", kept, weight)
        self._is_known = {x: slots.step("not", slots.step("is_missing", x)) for x, _ in requests}
        # A missing value would drop its row for every slot, so a flag stands in for it.
        zero = slots.constant(0)
        filled = [slots.step("ifelse", flag, x, zero) for x, flag in self._is_known.items()]
        plan = self._plan([*filled, *self._is_known.values()], self._kept)
        columns = list(self._is_known)
        self._searches = {key: QuantileSearch(*key[1]) for key in requests if key[1].probabilities}
        self._statistics: dict[int, RunningStatistics] = {}
        while not self._statistics or not all(x.is_done for x in self._searches.values()):
            pending = [(slot, x) for (slot, _), x in self._searches.items() if not x.is_done]
            described = [] if self._statistics else [(x, RunningStatistics) for x in columns]
            wanted: list[Any] = [
                *((slot, search.new_histogram) for slot, search in pending),
                *described,
            ]
            work = _Describe(plan, [(columns.index(slot), start) for slot, start in wanted])
            results = execution.execute(work, data, run)
            self._statistics.update(zip(columns, results[len(pending) :], strict=False))
            if not all(each.rows for each in self._statistics.values()):
                raise DataError(
                    "no rows are left to place the basis functions on: there are none, or each has "
                    "a missing or undefined value, has no weight or fails the condition"
                )
            for (_, search), histogram in zip(pending, results, strict=False):
                search.narrow(histogram)

    def range(self, slot: int) -> tuple[float, float]:
        return self._statistics[slot].least, self._statistics[slot].most

    def quantiles(self, slot: int, request: QuantileRequest) -> list[float]:
        return sorted(self._searches[slot, request].quantiles().tolist())

    def recurrence(
        self, slot: int, degree: int, bounds: tuple[float, float]
    ) -> tuple[float, Floats, Floats]:
        """√n, and the a and b of the polynomials that are orthonormal on the rows.

        b[k] p[k+1] = (x - a[k]) p[k] - b[k-1] p[k-1]. They follow from the Cholesky factor of the
        powers' cross-products (Golub and Welsch, 1969).
        """
        slots = self._slots
        # Powers about the middle of a skewed input's range would be nearly collinear.
        middle = float(np.clip(np.nan_to_num(self._statistics[slot].mean), *bounds))
        scale = math.ldexp(0.5, max(-1000, math.frexp(bounds[1] - bounds[0])[1]))
        shifted = slots.step("subtract", slot, slots.constant(middle))
        unit = slots.normalized(slots.step("multiply", shifted, slots.constant(1 / scale)))
        columns = list(range(1, degree + 1))
        plan = self._plan(
            [slots.power(unit, power) for power in columns] + [unit],
            slots.step("and", self._kept, self._is_known[slot]),
            response_count=1,
            terms=(Term(slots.text, tuple(columns), (), ((slots.text, degree),)),),
        )
        sums = execution.execute(execution.SumRows(plan), self._data, self._run)
        term = _core.CodedTerm(degree, columns, list(range(degree)), [], [])
        layout = _core.Layout(True, [term], [degree + 1])
        if (rank := _core.solve(sums, layout)[0].rank) <= degree:
            raise DataError(
                f"its input has too few distinct values for degree {degree}; "
                f"the most it supports is {rank - 1}"
            )
        root, means = _core.root(sums, layout)
        diagonal = np.diag(root)[:degree]
        above = np.concatenate([[0, means[0]], np.diag(root, 1)[: degree - 1] / diagonal[:-1]])
        norms = np.concatenate([[math.sqrt(sums.weight)], np.abs(diagonal)])
        return norms[0], middle + scale * np.diff(above), scale * (norms[1:] / norms[:-1])

    def _plan(self, columns: Sequence[int], where: int, **fields: object) -> Plan:
        return self._slots.plan(
            columns,
            (),
            column_names=tuple(map(self._slots.describe, columns)),
            where=where,
            weight=self._weight,
            weight_kind="frequency",
            **fields,
        )


@dataclass
class _Describe(execution.Pass[list[Any]]):
    """`summaries` are a dense column's position, and what makes an empty summary for it.

    The second half of the dense columns says where the first half has a value.
    """

    plan: Plan
    summaries: Sequence[tuple[int, Callable[[], Histogram | RunningStatistics]]]

    def run(self, part: execution.Part) -> list[Any]:
        results = [start() for _, start in self.summaries]

        def sink(outputs: dict[str, Floats], _: object) -> None:
            values, is_known = np.split(outputs["dense"].T, 2)
            counts = is_known * outputs["weight"] if "weight" in outputs else is_known
            for (column, _), result in zip(self.summaries, results, strict=True):
                result.add(values[column], counts[column])

        wanted: list[Output] = ["dense"] if self.plan.weight is None else ["dense", "weight"]
        _core.evaluate(self.plan.native, part.sources, part.threads, part.progress, wanted, sink)
        return results

    def merge(self, earlier: list[Any], later: list[Any]) -> list[Any]:
        for total, more in zip(earlier, later, strict=True):
            total.merge(more)
        return earlier
