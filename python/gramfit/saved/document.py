"""A model, groups or an accumulator to records and back, with checks that the core omits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from .. import _core
from ..covariance import CLASSICAL, COVARIANCES
from ..data.repeats import fingerprints
from ..errors import DataError
from ..estimators.estimate import Coefficients, Estimate, restore
from ..estimators.groups import GroupEstimates
from ..estimators.registry import ESTIMATORS
from ..estimators.sample import Sample
from ..formula.specification import Specification
from ..options import ARRAYS_ONLY, SOLVING, SUMMING, checked, text_of
from ..plan import Plan, Term
from ..plan.labels import parts_of
from . import records
from .records import Document, FitRecord, PlanRecord
from .selection import build_selection, describe_selection
from .sums import build_arrays, describe_sums
from .values import UnknownFeatureError, copy_as, require, require_known


class Unsolved(NamedTuple):
    """An accumulator: its sums if it has any yet, and its constructor's keywords."""

    sample: Sample | None
    settings: dict[str, Any]


Saveable: TypeAlias = Estimate | GroupEstimates | Unsolved


def describe(item: Saveable) -> Document:
    rows: dict[str, Any] = {}
    if (sample := item.sample) is not None:
        rows["specification"] = _describe_specification(sample.spec)
        rows["sums"] = describe_sums(sample)
        rows["files"] = tuple(records.FileRecord(*each) for each in sample.files)
    if isinstance(item, Unsolved):
        settings = item.settings | vars(text_of(item.settings))
        given = {name: value for name, value in settings.items() if value is not None}
        return Document("accumulator", (), **rows, settings=given)
    if isinstance(item, GroupEstimates):
        return Document("groups", (), **rows, fit=_describe_fit(item))
    coefficients = tuple(zip(item.coding.names, item.coef.tolist(), strict=True))
    return Document("model", coefficients, **rows, fit=_describe_fit(item))


def build(document: Document) -> Saveable:
    """Raises ValueError or TypeError if the parts do not suit one another."""
    require_known(document.settings, SUMMING | ARRAYS_ONLY | {"formula", "allow_repeats"}, "option")
    sample = build_sample(document)
    if document.kind == "accumulator":
        return Unsolved(sample, document.settings)
    if sample is None or document.fit is None:
        raise ValueError("it has no sums or no fit")
    return _build_fit(document.fit, sample, document.kind == "groups")


def build_sample(document: Document) -> Sample | None:
    if document.specification is None or document.sums is None:
        require(not (document.specification or document.sums), "it has only a part of its sums")
        return None
    spec = _build_specification(document.specification)
    if (width := len(spec.plan.group_slots)) > 1:
        widths = set(map(len, map(parts_of, document.sums.groups)))
        require(widths <= {width}, "its groups do not suit the columns of `by`")
    files = tuple(fingerprints.FileRecord(**vars(each)) for each in document.files)
    return Sample.from_arrays(spec, build_arrays(document.sums, spec.plan), files)


def _describe_fit(item: Estimate | GroupEstimates) -> FitRecord:
    covariance, first_stages = None, {}
    if item.scores is not None:
        if isinstance(item, Estimate):
            first_stages = {name: _describe_fit(x) for name, x in item.first_stages.items()}
        counts, rows, _, repaired = item.scores.reduced(item.solutions).to_arrays()
        covariance = records.CovarianceRecord(item.covariance.name, counts, *rows, repaired)
    return copy_as(
        FitRecord,
        item.plan,
        estimator=item.estimator.name,
        options=item.estimator.options,
        response=item.response,
        coefficients=records.CoefficientsRecord(*item.coefficients),
        covariance=covariance,
        first_stages=first_stages,
        selection=describe_selection(item.selection) if isinstance(item, Estimate) else None,
    )


def _build_fit(fit: FitRecord, sample: Sample, is_grouped: bool) -> Estimate | GroupEstimates:
    plan = sample.spec.plan
    count = plan.response_count if fit.stage_response is None else 1
    require(0 <= fit.response < count, "it does not say which response was fitted")
    kinds = {each.name: each for each in ESTIMATORS}
    require_known([fit.estimator], kinds, "estimator")
    require_known(fit.options, SOLVING, "option")
    estimator = kinds[fit.estimator].from_options(checked(fit.options, SOLVING, "the estimator"))
    if estimator is None:
        raise ValueError("its options do not suit its estimator")
    coefficients = Coefficients(**vars(fit.coefficients)) if fit.coefficients else None
    covariance, scores = CLASSICAL, None
    if (saved := fit.covariance) is not None:
        require_known([saved.kind], COVARIANCES, "covariance")
        covariance = COVARIANCES[saved.kind]
        scores = saved.counts, (saved.lengths, saved.columns, saved.values), True, saved.repaired
    solved = (sample, estimator, fit.response, coefficients, covariance, scores)
    if not is_grouped:
        estimate = restore(*solved, own_plan(fit, plan))
        estimate.selection = build_selection(fit.selection)
        for name, record in fit.first_stages.items():
            stage = _build_fit(record, sample, is_grouped=False)
            assert isinstance(stage, Estimate)
            expected = estimate.first_stages.get(name)
            require(expected and expected.plan == stage.plan, "a first stage is not the model's")
            estimate.first_stages[name] = stage
        return estimate
    require(plan.group is not None, "its sums have no groups")
    return GroupEstimates(*solved)


def own_plan(fit: FitRecord, plan: Plan) -> Plan:
    """A refitted model has fewer terms than its sums."""
    _check_terms(fit.terms, fit.instruments, plan)
    require(not (fit.intercept and plan.absorbed), "it has an intercept beside absorbed effects")
    if fit.stage_response is not None:
        require(0 < fit.stage_response <= plan.first_response, "its first stage has no response")
        plan = replace(plan, stage_response=fit.stage_response, offset=None)
    return replace(
        plan,
        formula=fit.formula,
        intercept=fit.intercept,
        terms=tuple(copy_as(Term, each) for each in fit.terms),
        instruments=tuple(copy_as(Term, each) for each in fit.instruments),
    )


def _describe_specification(spec: Specification) -> records.SpecificationRecord:
    plan = spec.plan
    if any(step.operation == "call" for step in plan.steps):
        raise DataError(
            "a basis that calls your own function cannot be saved, because loading runs no code. "
            "Use a basis from gramfit.basis, compute the columns beforehand, or use pickle."
        )
    by = () if plan.group is None else (plan.group,)
    record = copy_as(PlanRecord, plan, by=by)
    return copy_as(
        records.SpecificationRecord, spec, plan=record, solver="qr" if spec.qr else "cholesky"
    )


def _build_specification(record: records.SpecificationRecord) -> Specification:
    plan = _build_plan(record.plan)
    spec = copy_as(Specification, record, plan=plan, qr=record.solver == "qr")
    require((plan.formula is None) != (spec.columns is None), "it has no formula and no X")
    for names in (spec.columns or (), spec.predictors, spec.responses):
        require(len(set(names)) == len(names), "a column is named twice")
    require_known([spec.cov], COVARIANCES, "covariance")
    return spec


def _build_plan(record: PlanRecord) -> Plan:
    for step in record.steps:
        require(step.operation != "call", "it calls a function")
        if not _core.has_operation(step.operation):
            raise UnknownFeatureError(f"the function {step.operation!r:.40}")
    require(len(record.column_names) == len(record.columns), "its columns and names do not match")
    require(1 <= record.response_count <= len(record.columns), "it has no response")
    _check_terms(record.terms, record.instruments, record)
    require(len(record.by) <= 1, "its groups are in more than one slot")
    plan = copy_as(Plan, record, group=record.by[0] if record.by else None)
    levels = [slot for slot, each in enumerate(plan.inputs) if each.role == "level"]
    require(plan.group is None or plan.group_slots, "a group is not a column of levels")
    for slot in (*plan.group_slots, *plan.clusters, plan.fold):
        require(slot is None or slot in levels, "a group is not a column of levels")
    return plan


def _check_terms(
    terms: Sequence[records.TermRecord],
    instruments: Sequence[records.TermRecord],
    plan: Plan | PlanRecord,
) -> None:
    roles = [term.is_endogenous for term in terms]
    require(roles == sorted(roles) and any(roles) == bool(instruments), "its instruments are amiss")
    predictors = range(1, len(plan.columns) - plan.response_count + 1)
    for term in (*terms, *instruments):
        counts = [count for _, count in term.variables]
        for name in (term.name, *(name for name, _ in term.variables)):
            name.encode()  # The core takes no lone surrogate.
        require(
            counts
            and min(counts) >= 0
            and math.prod(filter(None, counts)) == len(term.columns)
            and counts.count(0) == len(term.factors) == len(set(term.factors))
            and all(j in predictors if any(counts) else j == 0 for j in term.columns)
            and all(0 <= j < len(plan.factors) for j in term.factors),
            f"the term {term.name!r:.80} does not suit its columns",
        )
