"""What a saved file holds, and how that becomes a model, groups or an accumulator."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from .._core.types import SumsArrays
from ..data.fingerprints import Files
from ..estimators.estimate import Estimate, Sandwich, restore
from ..estimators.sample import Sample
from ..formula.specification import Specification
from ..inference.grouped import Grouped
from ..options import SOLVING, Ridge, check_value, checked, keywords_of
from ..plan import Plan, Term
from .consistency import check_estimate, check_specification, check_terms, require


class Unsolved(NamedTuple):
    """An accumulator: its sums if it has any yet, and its constructor's keywords."""

    sample: Sample | None
    settings: dict[str, Any]


Saveable: TypeAlias = Estimate | Grouped | Unsolved


@dataclass(frozen=True)
class _Sums:
    recipe: Specification
    state: SumsArrays
    files: Files


@dataclass(frozen=True)
class _Fit:
    """How the sums were solved. `sandwiches` are by group label, which is empty for one model."""

    formula: str | None
    intercept: bool
    terms: tuple[Term, ...]
    response: int
    ridge: Ridge | None
    alpha: float | None
    sandwiches: dict[str, Sandwich]


@dataclass(frozen=True)
class Document:
    """`settings` are an accumulator's formula and options, for one that has no sums yet.

    `coefficients` are for people and other programs to read. Loading solves the sums again.
    """

    kind: Literal["model", "groups", "accumulator"]
    coefficients: tuple[tuple[str, float], ...]
    sums: _Sums | None
    fit: _Fit | None
    settings: dict[str, Any] | None


def _stored(sample: Sample) -> _Sums:
    return _Sums(sample.spec, sample.sums.to_arrays(), sample.files)


def describe(item: Saveable) -> Document:
    if isinstance(item, Unsolved):
        stored = None if item.sample is None else _stored(item.sample)
        return Document("accumulator", (), stored, None, item.settings)
    if isinstance(item, Grouped):
        fit = _fit(item, item.sample.spec.plan, None, item.sandwiches)
        return Document("groups", (), _stored(item.sample), fit, None)
    alpha = None if item.penalty is None else float(item.penalty.alpha)
    fit = _fit(item, item.plan, alpha, {} if item.sandwich is None else {"": item.sandwich})
    coefficients = tuple(zip(item.coding.names, item.solution.coef.tolist(), strict=True))
    return Document("model", coefficients, _stored(item.sample), fit, None)


def _fit(
    item: Estimate | Grouped, plan: Plan, alpha: float | None, sandwiches: dict[str, Sandwich]
) -> _Fit:
    return _Fit(
        plan.formula, plan.intercept, plan.terms, item.response, item.ridge, alpha, sandwiches
    )


def build(document: Document) -> Saveable:
    """Raises ValueError or TypeError if the parts do not suit one another."""
    stored, fit = document.sums, document.fit
    if document.kind == "accumulator" and stored is None:
        return Unsolved(None, document.settings or {})
    if stored is None:
        raise ValueError("it has no sums")
    check_specification(stored.recipe)
    plan = stored.recipe.plan
    sample = Sample.from_arrays(stored.recipe, stored.state, stored.files)
    if document.kind == "accumulator":
        return Unsolved(sample, document.settings or {})
    if fit is None or not 0 <= fit.response < plan.response_count:
        raise ValueError("it does not say which response was fitted")
    checked(keywords_of(fit.ridge), SOLVING, "ridge")
    check_value("alpha", fit.alpha or 0)
    if document.kind == "groups":
        require(plan.group is not None, "its sums have no groups")
        groups = Grouped(sample, fit.response, fit.ridge, None)
        if fit.sandwiches:
            groups.sandwiches = fit.sandwiches
            for _, estimate in groups.estimates():
                require(estimate.sandwich, "a group has no covariance")
                check_estimate(estimate)
        return groups
    check_terms(plan, fit.terms)
    plan = replace(plan, formula=fit.formula, intercept=fit.intercept, terms=fit.terms)
    estimate = restore(sample, plan, fit.response, fit.ridge, fit.alpha, fit.sandwiches.get(""))
    check_estimate(estimate)
    return estimate
