"""What every estimator offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from .. import _core
from ..data.base import Data
from ..errors import DataError
from ..execution import Run
from ..formula.coding import Coding
from ..formula.specification import Specification
from ..options import Options
from ..plan import Plan
from .sample import Sample, sum_rows


@dataclass(frozen=True)
class Estimator(ABC):
    """Turns sums into solutions. Its fields are the keywords that ask for it.

    A new one is a subclass, listed in `registry.py`. Groups, predictions, reports and saved files
    need no change.
    """

    name: ClassVar[str]
    """In saved files and messages."""
    title: ClassVar[str]
    has_errors: ClassVar[bool]
    """Whether its fits have standard errors, tests and intervals."""
    has_exact_zeros: ClassVar[bool] = False
    """Whether it leaves columns out by giving them a coefficient of 0."""
    has_likelihood: ClassVar[bool] = True
    """Whether its sums of squares measure the fit, so that they can compare and check models."""

    @classmethod
    @abstractmethod
    def from_options(cls, options: Options) -> Self | None:
        """None unless a call's keywords ask for this estimator."""

    @classmethod
    def from_plan(cls, plan: Plan) -> Self | None:
        """None unless the formula itself asks for this estimator."""
        return None

    @property
    @abstractmethod
    def native(self) -> _core.Estimator:
        """The solver."""

    @property
    def options(self) -> dict[str, Any]:
        """The reverse of `from_options`."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def read(self, spec: Specification, data: Data, run: Run) -> Sample:
        """What it needs of the rows."""
        return sum_rows(spec, data, run)

    def solve(
        self,
        sample: Sample,
        layout: _core.Layout,
        responses: Sequence[int],
        alpha: float | None = None,
    ) -> list[_core.Solution]:
        """A solution for each response. `alpha` is a penalty that was chosen earlier."""
        return self.native.solve(sample.sums, layout, responses, alpha)

    def factored(
        self, sample: Sample, layout: _core.Layout, response: int, solution: _core.Solution
    ) -> _core.Solution:
        """One of its solutions, with the factorization that leverages need."""
        return solution

    def counted(
        self, sample: Sample, layout: _core.Layout, response: int, solution: _core.Solution
    ) -> _core.Solution:
        """One of its solutions, with degrees of freedom that were too costly to count at first."""
        return solution

    def working_plan(self, plan: Plan, coding: Coding) -> Plan:
        """The plan of passes over the rows on which it is least squares, as covariances need."""
        return plan

    @property
    def why_no_errors(self) -> str:
        """Ends the sentence "this fit has no intervals, ...", and says what to do."""
        return "because its estimator gives none"

    def first_stages(self, plan: Plan) -> dict[str, tuple[Estimator, Plan]]:
        """The regressions that a fit rests on, by the name of their response."""
        return {}

    def require_likelihood(self, what: str, advice: str = "") -> None:
        if not self.has_likelihood:
            raise DataError(
                f"a fit by {self.name} has no {what}, because it does not minimise its residuals. "
                f"{advice}".strip()
            )

    def require_errors(self, what: str) -> None:
        if not self.has_errors:
            raise DataError(f"this {self.name} fit has no {what}, {self.why_no_errors}.")

    def notes(self, alpha: float | None) -> list[str]:
        """What a reader must know of a fit with this penalty. Groups, with one each, give None."""
        return []
