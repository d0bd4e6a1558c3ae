"""A specification to its record and back, with the checks that the core does not make."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .. import _core
from ..data.base import TextOptions
from ..errors import DataError
from ..formula.specification import Specification
from ..plan import Factor, Input, Plan, Step, Term
from .records import (
    FactorRecord,
    InputRecord,
    PlanRecord,
    SpecificationRecord,
    StepRecord,
    TermRecord,
    TextRecord,
)
from .values import UnknownFeatureError, copy_as, require


def describe_specification(spec: Specification) -> SpecificationRecord:
    plan = spec.plan
    if any(step.operation == "call" for step in plan.steps):
        raise DataError(
            "a basis that calls your own function cannot be saved, because loading runs no code. "
            "Use a basis from gramfit.basis, compute the columns beforehand, or use pickle."
        )
    return copy_as(
        SpecificationRecord,
        spec,
        plan=copy_as(
            PlanRecord,
            plan,
            inputs=tuple(copy_as(InputRecord, each) for each in plan.inputs),
            steps=tuple(copy_as(StepRecord, each) for each in plan.steps),
            factors=tuple(copy_as(FactorRecord, each) for each in plan.factors),
            terms=describe_terms(plan.terms),
            by=() if plan.group is None else (plan.group,),
            clusters=() if plan.cluster is None else (plan.cluster,),
        ),
        solver="qr" if spec.qr else "cholesky",
        text=copy_as(TextRecord, spec.text),
    )


def describe_terms(terms: Sequence[Term]) -> tuple[TermRecord, ...]:
    return tuple(copy_as(TermRecord, each) for each in terms)


def build_specification(record: SpecificationRecord) -> Specification:
    plan, text = _build_plan(record.plan), copy_as(TextOptions, record.text)
    spec = copy_as(Specification, record, plan=plan, qr=record.solver == "qr", text=text)
    require((plan.formula is None) != (spec.columns is None), "it has no formula and no X")
    for names in (spec.columns or (), spec.predictors, spec.responses):
        require(len(set(names)) == len(names), "a column is named twice")
    return spec


def _build_plan(record: PlanRecord) -> Plan:
    for step in record.steps:
        require(step.operation != "call", "it calls a function")
        if not _core.has_operation(step.operation):
            raise UnknownFeatureError(f"the function {step.operation!r:.40}")
    require(len(record.column_names) == len(record.columns), "its columns and names do not match")
    require(1 <= record.response_count <= len(record.columns), "it has no response")
    plan = copy_as(
        Plan,
        record,
        inputs=tuple(copy_as(Input, each) for each in record.inputs),
        steps=tuple(copy_as(Step, each) for each in record.steps),
        factors=tuple(copy_as(Factor, each) for each in record.factors),
        terms=build_terms(record.terms, record),
        group=_only(record.by, "groups by several columns"),
        cluster=_only(record.clusters, "clusters in several ways"),
    )
    levels = [slot for slot, each in enumerate(plan.inputs) if each.role == "level"]
    for slot in (plan.group, plan.cluster, plan.fold):
        require(slot is None or slot in levels, "a group is not a column of levels")
    return plan


def _only(slots: tuple[int, ...], feature: str) -> int | None:
    if len(slots) > 1:
        raise UnknownFeatureError(feature)
    return slots[0] if slots else None


def build_terms(terms: Sequence[TermRecord], plan: Plan | PlanRecord) -> tuple[Term, ...]:
    predictors = range(1, len(plan.columns) - plan.response_count + 1)
    for term in terms:
        counts = [count for _, count in term.variables]
        require(
            counts
            and min(counts) >= 0
            and math.prod(filter(None, counts)) == len(term.columns)
            and counts.count(0) == len(term.factors) == len(set(term.factors))
            and all(j in predictors if any(counts) else j == 0 for j in term.columns)
            and all(0 <= j < len(plan.factors) for j in term.factors),
            f"the term {term.name!r:.80} does not suit its columns",
        )
    return tuple(copy_as(Term, each) for each in terms)
