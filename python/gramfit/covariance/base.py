"""What every covariance offers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from .. import _core
from ..data.base import Data
from ..execution import Run
from ..formula.specification import Specification
from ..plan import Plan


class Fitted(Protocol):
    """One model or all the groups' models, of any estimator. It pickles, so a pass may hold it."""

    @property
    def working_plan(self) -> Plan: ...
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

    def check(self, plan: Plan) -> None:
        """Raises ValueError if it does not suit the model. No row has been read yet."""

    def scores(
        self, spec: Specification, fits: Sequence[Fitted], rows: Data, run: Run
    ) -> list[_core.covariance.Scores]:
        """The scores of each response's fit, from the fitted rows."""
        raise NotImplementedError

    def notes(
        self, spec: Specification, scores: _core.covariance.Scores | None, is_grouped: bool
    ) -> list[str]:
        """What a reader must know of one model's errors, or of all the groups'."""
        return []


CLASSICAL = Covariance("classical")
