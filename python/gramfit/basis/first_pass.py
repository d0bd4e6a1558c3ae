"""First passes over the rows, from which bases are placed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import _core, execution
from .._core import GroupHistograms, GroupQuantiles, GroupStatistics
from .._core.types import Output
from ..data.base import Data
from ..errors import DataError
from ..plan import Floats, Plan, Term, WeightKind
from ..plan.slots import Slots

# What one search may hold, over all its groups.
MOST_BINS, MOST_LISTED = 1 << 17, 1 << 19
_LEAST_FOR_A_GROUP = 256


class QuantileRequest(NamedTuple):
    """Quantiles wanted of the values from `low` to `high`."""

    probabilities: tuple[float, ...] = ()
    low: float = -math.inf
    high: float = math.inf


class Grouping(NamedTuple):
    """The slot that holds the groups, and their labels in the order of their numbers."""

    slot: int
    labels: Sequence[str]


def find_groups(
    slots: Slots, slot: int, where: int | None, data: Data, run: execution.Run
) -> Grouping:
    slots = slots.copy()
    plan = slots.plan(
        [slots.constant(1)], column_names=("1",), response_count=1, group=slot, where=where
    )
    return Grouping(slot, execution.execute(execution.SumRows(plan), data, run).groups)


def require_some(holds: Any, fault: str) -> None:
    """A group that cannot place a basis must not stop the others.

    It gets any placement, and the columns that its rows cannot tell apart are then aliased.
    """
    if not np.any(holds):
        raise DataError(fault)


class InputStatistics:
    """Finds the range and the requested quantiles of some slots, in passes that they share.

    Each slot is described on the rows in which `kept` holds and it has a value.
    Frequency weights count as repeated rows. Other weights only exclude rows, by being 0.
    Results have an entry for each group, or just one without `grouping`.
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
        grouping: Grouping | None,
    ) -> None:
        self._slots, self._data, self._run, self._grouping = slots, data, run, grouping
        self._count = max(len(grouping.labels), 1) if grouping else 1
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
        numbers = [] if slots.group_number is None else [slots.group_number]
        plan = self._plan([*filled, *self._is_known.values(), *numbers], self._kept)
        columns = list(self._is_known)
        self._searches = {
            key: GroupQuantiles(self._count, *key[1]) for key in requests if key[1].probabilities
        }
        self._ranges: dict[int, Floats] = {}
        while not self._ranges or not all(x.is_done for x in self._searches.values()):
            pending = [(*key, x) for key, x in self._searches.items() if not x.is_done]
            wanted: list[Any] = [
                (x, self._histograms(asked, search)) for x, asked, search in pending
            ]
            wanted += [] if self._ranges else [(x, GroupStatistics(self._count)) for x in columns]
            work = _Describe(plan, len(columns), [(columns.index(x), start) for x, start in wanted])
            results = execution.execute(work, data, run)
            for slot, statistics in zip(columns, results[len(pending) :], strict=False):
                self._ranges[slot] = statistics.ranges().T
            if not all((least <= most).any() for least, most, _ in self._ranges.values()):
                raise DataError(
                    "no rows are left to place the basis functions on: there are none, or each has "
                    "a missing or undefined value, has no weight or fails the condition"
                )
            for (*_, search), histograms in zip(pending, results, strict=False):
                search.narrow(histograms)

    def _histograms(self, request: QuantileRequest, search: GroupQuantiles) -> GroupHistograms:
        least = max(_LEAST_FOR_A_GROUP, 32 * len(request.probabilities))
        return search.histograms(*(max(x // self._count, least) for x in (MOST_LISTED, MOST_BINS)))

    def range(self, slot: int) -> tuple[Floats, Floats]:
        return self._ranges[slot][0], self._ranges[slot][1]

    def quantiles(self, slot: int, request: QuantileRequest) -> Floats:
        """A row for each probability."""
        return np.sort(self._searches[slot, request].quantiles().T, axis=0)

    def recurrence(
        self, slot: int, degree: int, bounds: tuple[Floats, Floats]
    ) -> tuple[Floats, Floats, Floats]:
        """√n, and the a and b of the polynomials that are orthonormal on the rows.

        b[k] p[k+1] = (x - a[k]) p[k] - b[k-1] p[k-1].
        """
        slots = self._slots
        # Powers about the middle of a skewed input's range would be nearly collinear.
        middle = np.clip(np.nan_to_num(self._ranges[slot][2]), *bounds)
        scale = np.ldexp(0.5, np.maximum(-1000, np.frexp(bounds[1] - bounds[0])[1]))
        shifted = slots.step("subtract", slot, slots.placed_constant(middle))
        unit = slots.normalized(slots.step("multiply", shifted, slots.placed_constant(1 / scale)))
        columns = list(range(1, degree + 1))
        group, labels = self._grouping or (None, ())
        plan = self._plan(
            [slots.power(unit, power) for power in columns] + [unit],
            slots.step("and", self._kept, self._is_known[slot]),
            response_count=1,
            terms=(Term(slots.text, tuple(columns), (), ((slots.text, degree),)),),
            group=group,
        )
        sums = execution.execute(execution.SumRows(plan), self._data, self._run)
        term = _core.CodedTerm(degree, columns, list(range(degree)), [], [])
        table = _core.recurrences(sums, _core.Layout(True, [term], [degree + 1]), labels).T
        (supported, root), (centers, ratios) = table[:2], np.split(table[2:], 2)
        require_some(
            supported == degree,
            f"its input has too few distinct values for degree {degree}; "
            f"the most it supports is {supported.max():.0f}",
        )
        return root, middle + scale * centers, scale * ratios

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
    """`summaries` are a dense column's position, and an empty summary for it.

    The dense columns are `width` values, as many flags that say where those are known, and perhaps
    the group's number.
    """

    plan: Plan
    width: int
    summaries: Sequence[tuple[int, GroupHistograms | GroupStatistics]]

    def run(self, part: execution.Part) -> list[Any]:
        results = [empty.copy() for _, empty in self.summaries]

        def sink(outputs: dict[str, Floats], _: object) -> None:
            values, is_known, groups = np.split(outputs["dense"].T, [self.width, 2 * self.width])
            counts = is_known * outputs["weight"] if "weight" in outputs else is_known
            for (column, _), result in zip(self.summaries, results, strict=True):
                result.add(values[column], counts[column], groups[0] if len(groups) else None)

        wanted: list[Output] = ["dense"] if self.plan.weight is None else ["dense", "weight"]
        _core.evaluate(self.plan.native, part.sources, part.threads, part.progress, wanted, sink)
        return results

    def merge(self, earlier: list[Any], later: list[Any]) -> list[Any]:
        for total, more in zip(earlier, later, strict=True):
            total.merge(more)
        return earlier
