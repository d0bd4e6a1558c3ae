"""First passes over the rows, from which bases are placed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _core, execution
from ..data.base import Data
from ..errors import DataError
from ..plan import Floats, Plan, Term, WeightKind
from ..plan.slots import Slots
from .selection import Selection


class Quantiles(NamedTuple):
    """Quantiles wanted of the values from `low` to `high`."""

    probabilities: tuple[float, ...] = ()
    low: float = -math.inf
    high: float = math.inf


class Survey:
    """Finds the range and the wished quantiles of some slots, in passes that they share.

    Each slot is surveyed on the rows in which `kept` holds and it has a value.
    Frequency weights count as repeated rows. Other weights only exclude rows, by being 0.
    """

    def __init__(
        self,
        slots: Slots,
        kept: int,
        weight: int | None,
        weight_kind: WeightKind,
        wishes: Sequence[tuple[int, Quantiles]],
        data: Data,
        run: execution.Run,
    ) -> None:
        self._slots, self._data, self._run = slots, data, run
        self._kept, self._weight = kept, weight if weight_kind == "frequency" else None
        if weight is not None and self._weight is None:
            self._kept = slots.step("and", kept, weight)
        self._columns = list(dict.fromkeys(slot for slot, _ in wishes))
        self._is_known = {
            slot: slots.step("not", slots.step("is_missing", slot)) for slot in self._columns
        }
        self._lows = np.full(len(self._columns), np.inf)
        self._highs = -self._lows
        self._totals, self._rows = np.zeros((2, len(self._columns)))
        self._selections = {
            (slot, wish): Selection(*wish) for slot, wish in wishes if wish.probabilities
        }
        self._scan()
        while not all(selection.is_done for selection in self._selections.values()):
            self._scan()

    def range(self, slot: int) -> tuple[float, float]:
        index = self._columns.index(slot)
        return float(self._lows[index]), float(self._highs[index])

    def quantiles(self, slot: int, wish: Quantiles) -> list[float]:
        return self._selections[slot, wish].quantiles()

    def recurrence(
        self, slot: int, degree: int, bounds: tuple[float, float]
    ) -> tuple[float, Floats, Floats]:
        """√n, and the a and b of the polynomials that are orthonormal on the rows.

        b[k] p[k+1] = (x - a[k]) p[k] - b[k-1] p[k-1]. They follow from the Cholesky factor of the
        powers' cross-products (Golub and Welsch, 1969).
        """
        slots = self._slots
        # Powers about the middle of a skewed input's range would be nearly collinear.
        index = self._columns.index(slot)
        mean = np.nan_to_num(self._totals[index]) / self._rows[index]
        middle = float(np.clip(mean, *bounds))
        scale = math.ldexp(0.5, max(-1000, math.frexp(bounds[1] - bounds[0])[1]))
        shifted = slots.step("subtract", slot, slots.constant(middle))
        unit = slots.normalized(slots.product([shifted, slots.constant(1 / scale)]))
        columns = list(range(1, degree + 1))
        plan = self._plan(
            [slots.power(unit, power) for power in columns] + [unit],
            slots.step("and", self._kept, self._is_known[slot]),
            response_count=1,
            terms=(Term(slots.text, tuple(columns), (), ((slots.text, degree),)),),
        )
        state = execution.execute(execution.SumRows(plan), self._data, self._run)
        term = _core.CodedTerm(degree, columns, list(range(degree)), [], [])
        layout = _core.Layout(True, [term], [degree + 1])
        if (rank := _core.solve(state, layout)[0].rank) <= degree:
            raise DataError(
                f"its input has too few distinct values for degree {degree}; "
                f"the most it supports is {rank - 1}"
            )
        root, means = _core.root(state, layout)
        diagonal = np.diag(root)[:degree]
        above = np.concatenate([[0, means[0]], np.diag(root, 1)[: degree - 1] / diagonal[:-1]])
        norms = np.concatenate([[math.sqrt(state.weight)], np.abs(diagonal)])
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

    def _scan(self) -> None:
        pending = {key: x for key, x in self._selections.items() if not x.is_done}
        is_first = not self._rows.any()

        def sink(outputs: dict[str, Floats], _: object) -> None:
            dense, weights = outputs["dense"], outputs.get("weight")
            for index, slot in enumerate(self._columns):
                counts = dense[:, len(self._columns) + index] == 1
                rows = slice(None) if counts.all() else counts
                values = np.ascontiguousarray(dense[:, index][rows])
                if is_first and len(values):
                    self._rows[index] += len(values)
                    self._lows[index] = min(self._lows[index], values.min())
                    self._highs[index] = max(self._highs[index], values.max())
                    with np.errstate(over="ignore", invalid="ignore"):
                        self._totals[index] += values.sum()
                for (wanted, _), selection in pending.items():
                    if wanted == slot:
                        selection.add(values, None if weights is None else weights[rows])

        # A missing value would drop its row for every slot, so a flag stands in for it.
        zero = self._slots.constant(0)
        filled = [self._slots.step("ifelse", flag, x, zero) for x, flag in self._is_known.items()]
        plan = self._plan([*filled, *self._is_known.values()], self._kept)
        wanted: list[execution.Output] = ["dense"] if self._weight is None else ["dense", "weight"]
        execution.evaluate(plan, self._data, self._run, wanted, sink)
        if not self._rows.all():
            raise DataError(
                "no rows are left to place the basis functions on: there are none, or each has "
                "a missing or undefined value, has no weight or fails the condition"
            )
        for selection in pending.values():
            selection.end_pass()
