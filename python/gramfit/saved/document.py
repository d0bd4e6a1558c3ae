"""What a saved file holds, and how that becomes a model, groups or an accumulator."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from .._core.forms import StateArrays
from ..inference.estimate import Estimate, Sandwich, restore
from ..inference.grouped import Grouped
from ..options import Ridge, RidgeOptions, check_value, checked, keywords_of
from ..plan import Plan, Term
from ..sources.fingerprints import Files
from ..sums.recipe import Recipe
from ..sums.sums import Sums
from .consistency import check_estimate, check_recipe, check_terms, require


class Unsolved(NamedTuple):
    """An accumulator: its sums if it has any yet, and its constructor's keywords."""

    sums: Sums | None
    settings: dict[str, Any]


Saveable: TypeAlias = Estimate | Grouped | Unsolved


@dataclass(frozen=True)
class _Sums:
    recipe: Recipe
    state: StateArrays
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


def _stored(sums: Sums) -> _Sums:
    return _Sums(sums.recipe, sums.state.to_arrays(), sums.files)


def describe(item: Saveable) -> Document:
    if isinstance(item, Unsolved):
        stored = None if item.sums is None else _stored(item.sums)
        return Document("accumulator", (), stored, None, item.settings)
    if isinstance(item, Grouped):
        fit = _fit(item, item.sums.recipe.plan, None, item.sandwiches)
        return Document("groups", (), _stored(item.sums), fit, None)
    alpha = None if item.penalty is None else float(item.penalty.alpha)
    fit = _fit(item, item.plan, alpha, {} if item.sandwich is None else {"": item.sandwich})
    coefficients = tuple(zip(item.coding.names, item.solution.coef.tolist(), strict=True))
    return Document("model", coefficients, _stored(item.sums), fit, None)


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
    check_recipe(stored.recipe)
    plan = stored.recipe.plan
    sums = Sums.from_arrays(stored.recipe, stored.state, stored.files)
    if document.kind == "accumulator":
        return Unsolved(sums, document.settings or {})
    if fit is None or not 0 <= fit.response < plan.response_count:
        raise ValueError("it does not say which response was fitted")
    checked(keywords_of(fit.ridge), RidgeOptions, "ridge")
    check_value("alpha", fit.alpha or 0)
    if document.kind == "groups":
        require(plan.group is not None, "its sums have no groups")
        groups = Grouped(sums, fit.response, fit.ridge, None)
        if fit.sandwiches:
            groups.sandwiches = fit.sandwiches
            for _, estimate in groups.estimates():
                require(estimate.sandwich, "a group has no covariance")
                check_estimate(estimate)
        return groups
    check_terms(plan, fit.terms)
    plan = replace(plan, formula=fit.formula, intercept=fit.intercept, terms=fit.terms)
    estimate = restore(sums, plan, fit.response, fit.ridge, fit.alpha, fit.sandwiches.get(""))
    check_estimate(estimate)
    return estimate
