"""Least squares with absorbed effects, as in `y ~ x | firm + year`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

from .. import _core
from ..errors import DataError
from ..formula.coding import Coding
from ..options import Options
from ..plan import Plan
from ..plan.editing import with_spare_columns
from .base import Estimator
from .least_squares import LeastSquares


@dataclass(frozen=True)
class AbsorbedEffects(Estimator):
    name = "absorbed effects"
    title = LeastSquares.title
    has_errors = True
    native = _core.absorb.AbsorbedEffects()

    @classmethod
    def from_options(cls, options: Options) -> Self:
        return cls()

    @classmethod
    def from_plan(cls, plan: Plan) -> Self | None:
        return cls() if plan.absorbed and not plan.instruments else None

    def working_plan(self, plan: Plan, coding: Coding) -> Plan:
        """Less its effects, a factor's column is no longer 0 in most rows."""
        widths = zip(plan.terms, coding.native.widths(), strict=True)
        count = sum(width for term, width in widths if term.factors)
        numeric = tuple(term for term in plan.terms if not term.factors)
        return with_spare_columns(replace(plan, terms=numeric), count)


def refuse_absorbed(plan: Plan, what: str) -> None:
    """For all that needs the effects to be coefficients, with standard errors."""
    if plan.absorbed:
        raise DataError(
            f"a model with absorbed effects has no {what}, because the effects are not among its "
            "coefficients. For that, write the factors as terms, as in 'y ~ x + C(firm)'."
        )
