"""HC0 to HC3, which let each row have an error variance of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .. import _core
from .._core.types import SparseArrays
from ..data.base import Data
from ..execution import Part, Run
from ..formula.specification import Specification
from ..plan import Plan
from ..plan.editing import for_reweighting
from .base import Covariance, Fitted
from .passes import SecondPass


@dataclass(frozen=True)
class Heteroskedastic(Covariance):
    """Squared residuals are divided by (1 - leverage) ** `power`.

    `corrected` multiplies the covariance by n / (n - rank).
    """

    power: int = 0
    corrected: bool = False

    def check(self, plan: Plan) -> None:
        if self.power and plan.absorbed:
            raise ValueError(
                f"{self.name} errors need each row's leverage, which absorbed effects do not give. "
                "Use HC1, or cluster=."
            )

    def scores(
        self, spec: Specification, fits: Sequence[Fitted], rows: Data, run: Run
    ) -> list[_core.covariance.Scores]:
        summed = _SumReweighted(fits, self.power).each_fit(rows, run, self.name)
        each, exact = [], None
        for fitted, (sums, set_aside) in summed:
            # A leverage near 1 needs every digit that the sums can have.
            if set_aside and (exact is None or _core.covariance.has_working_rows(fitted.solutions)):
                ((_, exact),) = _SumExactly([fitted]).each_fit(rows, run, self.name)
            each.append((fitted.solutions, sums, set_aside, exact))
        return _core.covariance.heteroskedastic_scores(each, self.power, self.corrected)

    def notes(
        self, spec: Specification, scores: _core.covariance.Scores | None, is_grouped: bool
    ) -> list[str]:
        return [f"Standard errors are robust to heteroskedasticity ({self.name})."]


class _Reweighted(NamedTuple):
    """The rows' sums under their squared residuals, and the rows of high leverage by themselves."""

    sums: _core.Sums
    set_aside: list[SparseArrays]

    def merge(self, later: _Reweighted) -> None:
        self.sums.merge(later.sums)
        self.set_aside.extend(later.set_aside)


@dataclass
class _SumReweighted(SecondPass[_Reweighted]):
    power: int

    @cached_property
    def _summed(self) -> Plan:
        return for_reweighting(self.plan)

    def run(self, part: Part) -> tuple[list[_Reweighted], int]:
        each = _core.covariance.sum_reweighted(self.reading(part), self._summed.native, self.power)
        return [_Reweighted(*result) for result in each], each[0][0].rows_read

    def pack(self, result: tuple[list[_Reweighted], int]) -> Any:
        return [(sums.to_arrays(), set_aside) for sums, set_aside in result[0]], result[1]

    def unpack(self, packed: Any) -> tuple[list[_Reweighted], int]:
        plan = self._summed.native
        each = [_Reweighted(_core.Sums.from_arrays(plan, sums), rest) for sums, rest in packed[0]]
        return each, packed[1]


@dataclass
class _SumExactly(SecondPass[_core.Sums]):
    def run(self, part: Part) -> tuple[list[_core.Sums], int]:
        sums = _core.covariance.sum_exactly(self.reading(part))
        return [sums], sums.rows_read

    def pack(self, result: tuple[list[_core.Sums], int]) -> Any:
        return result[0][0].to_arrays()

    def unpack(self, packed: Any) -> tuple[list[_core.Sums], int]:
        sums = _core.Sums.from_arrays(self.plan.native, packed)
        return [sums], sums.rows_read
