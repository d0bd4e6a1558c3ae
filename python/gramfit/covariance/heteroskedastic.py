"""HC0 to HC3, which let each row have an error variance of its own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

from .. import _core
from .._core.types import SparseArrays
from ..data.base import Data
from ..execution import Part, Pass, Run, SumRows, execute
from ..formula.specification import Specification
from ..plan import Plan
from .base import Covariance, Fitted

_Reweighted: TypeAlias = tuple[_core.Sums, list[SparseArrays]]


@dataclass(frozen=True)
class Heteroskedastic(Covariance):
    """Squared residuals are divided by (1 - leverage) ** `power`.

    `corrected` multiplies the covariance by n / (n - rank).
    """

    power: int = 0
    corrected: bool = False

    def scores(self, fitted: Fitted, rows: Data, run: Run) -> _core.covariance.Scores:
        sums, set_aside = execute(_SumReweighted(fitted.plan, fitted, self.power), rows, run)
        self.require_same_rows(fitted, sums.rows_read)
        # A leverage near 1 needs every digit that the sums can have.
        exact = execute(_SumExactly(fitted.plan), rows, run) if set_aside else None
        return _core.covariance.heteroskedastic_scores(
            fitted.solutions, sums, set_aside, exact, self.power, self.corrected
        )

    def notes(self, spec: Specification, clusters: int | None) -> list[str]:
        return [f"Standard errors are robust to heteroskedasticity ({self.name})."]


@dataclass
class _SumReweighted(Pass[_Reweighted]):
    """The rows' sums under their squared residuals, and the rows of high leverage by themselves."""

    plan: Plan
    fitted: Fitted
    power: int

    def run(self, part: Part) -> _Reweighted:
        reading = (self.plan.native, part.sources, part.threads, part.progress)
        return _core.covariance.sum_reweighted(*reading, self.fitted.solutions, self.power)

    def merge(self, earlier: _Reweighted, later: _Reweighted) -> _Reweighted:
        earlier[0].merge(later[0])
        return earlier[0], earlier[1] + later[1]

    def pack(self, result: _Reweighted) -> Any:
        return result[0].to_arrays(), result[1]

    def unpack(self, packed: Any) -> _Reweighted:
        return _core.Sums.from_arrays(self.plan.native, packed[0]), packed[1]


class _SumExactly(SumRows):
    def run(self, part: Part) -> _core.Sums:
        reading = (self.plan.native, part.sources, part.threads, part.progress)
        return _core.accumulate(*reading, exact=True)
