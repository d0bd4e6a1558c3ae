"""What every covariance offers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from .. import _core
from ..data.base import Data
from ..errors import DataError
from ..execution import Run
from ..formula.specification import Specification
from ..plan import Plan


class Fitted(Protocol):
    """One model or all the groups' models, of any estimator. It pickles, so a pass may hold it."""

    @property
    def plan(self) -> Plan: ...
    @property
    def sums(self) -> _core.Sums: ...
    @property
    def solutions(self) -> _core.Solutions: ...


@dataclass(frozen=True)
class Covariance:
    """The classical covariance, which the sums alone give.

    A robust one is a subclass, listed in `registry.py`. It runs the passes that it needs and gives
    scores: rows U for which the covariance is (XᵀWX)⁻¹ UᵀU (XᵀWX)⁻¹. Standard errors, tests,
    intervals and saved files all follow from those.
    """

    name: str

    def scores(self, fitted: Fitted, rows: Data, run: Run) -> _core.covariance.Scores | None:
        """`rows` are the fitted rows. None means the classical covariance."""
        return None

    def notes(self, spec: Specification, clusters: int | None) -> list[str]:
        """What a reader must know of it. `clusters` is one model's count of them."""
        return []

    def require_same_rows(self, fitted: Fitted, rows_read: int) -> None:
        if rows_read != fitted.sums.rows_read:
            raise DataError(
                f"the data changed between the two passes that {self.name} errors need. "
                "Fit again when nothing is writing to it."
            )


CLASSICAL = Covariance("classical")
