"""Two-stage least squares, as in `y ~ x | d ~ z`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from .. import _core
from ..formula.coding import Coding
from ..formula.restriction import first_stage_plans
from ..options import Options
from ..plan import Plan, Step
from ..plan.editing import with_spare_columns
from .absorbed import AbsorbedEffects
from .base import Estimator
from .least_squares import LEAST_SQUARES


@dataclass(frozen=True)
class TwoStage(Estimator):
    name = "two-stage least squares"
    title = "Two-stage least squares"
    has_errors = True
    has_likelihood = False
    each_stage: ClassVar[Estimator] = LEAST_SQUARES
    native = _core.instruments.TwoStage(each_stage.native)

    @classmethod
    def from_options(cls, options: Options) -> Self:
        return cls()

    @classmethod
    def from_plan(cls, plan: Plan) -> Self | None:
        return cls() if plan.instruments and not plan.absorbed else None

    def first_stages(self, plan: Plan) -> dict[str, tuple[Estimator, Plan]]:
        return {name: (self.each_stage, each) for name, each in first_stage_plans(plan).items()}

    def working_plan(self, plan: Plan, coding: Coding) -> Plan:
        """Each projected column needs a dense column that no exogenous term uses."""
        widths = zip(plan.terms, coding.native.widths(), strict=True)
        needed = sum(width for term, width in widths if term.is_endogenous)
        exogenous = tuple(term for term in plan.terms if not term.is_endogenous)
        used = {column for term in exogenous for column in term.columns} - {0}
        plan = replace(plan, terms=exogenous, instruments=())
        if any(term.factors for term in exogenous):
            plan = _with_low_parts(plan)
        return with_spare_columns(plan, needed + len(used) - plan.first_response)


@dataclass(frozen=True)
class AbsorbedTwoStage(TwoStage):
    name = "two-stage least squares with absorbed effects"
    each_stage: ClassVar[Estimator] = AbsorbedEffects()
    native = _core.instruments.TwoStage(each_stage.native)

    @classmethod
    def from_plan(cls, plan: Plan) -> Self | None:
        return cls() if plan.instruments and plan.absorbed else None

    def working_plan(self, plan: Plan, coding: Coding) -> Plan:
        """The instruments lose their effects too, which leaves room for the projections."""
        widths = zip(plan.instruments, coding.native.instrument_widths(), strict=True)
        count = sum(width for term, width in widths if term.factors)
        regressors = self.each_stage.working_plan(replace(plan, instruments=()), coding)
        return with_spare_columns(regressors, count)


def _with_low_parts(plan: Plan) -> Plan:
    """A projection far from 0 has low parts, and cells keep those only if some step makes any."""
    step = Step("normalize", plan.columns[-1:], plan.column_names[-1])
    return replace(plan, steps=(*plan.steps, step), columns=(*plan.columns[:-1], plan.slot_count))
