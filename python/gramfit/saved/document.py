"""What a saved file holds, and how that becomes a model, groups or an accumulator."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from ..api.accumulator import Accumulator
from ..api.groups import Groups
from ..api.model import Model
from ..errors import DataError
from ..inference.estimate import Sandwich, restore
from ..options import Ridge, RidgeOptions, check_value, checked, keywords_of
from ..passes import Run
from ..plan import Floats, Term
from ..sums.sums import Files, Recipe, Sums
from .consistency import check_estimate, check_recipe, check_terms, require


class _State(TypedDict):
    rows_read: int
    rows_filtered: int
    rows_dropped: int
    dropped_by_input: list[int]
    dropped_by_group: list[int]
    resolution: list[float]
    levels: list[list[str]]
    groups: list[str]
    folds: list[str]
    strata: NDArray[np.int64]
    cells: NDArray[np.int32]
    values: Floats


@dataclass(frozen=True)
class _Sums:
    recipe: Recipe
    state: _State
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


def describe(item: Model | Groups | Accumulator) -> Document:
    if isinstance(item, Model):
        estimate = item._estimate
        plan = estimate.plan
        fit = _Fit(
            *(plan.formula, plan.intercept, plan.terms, estimate.response, estimate.ridge),
            None if estimate.ridge is None else item.alpha,
            {} if estimate.sandwich is None else {"": estimate.sandwich},
        )
        coefficients = tuple(zip(item.names, item.coef.tolist(), strict=True))
        return Document("model", coefficients, _stored(estimate.sums), fit, None)
    if isinstance(item, Groups):
        plan = item._sums.recipe.plan
        fit = _Fit(
            plan.formula,
            plan.intercept,
            plan.terms,
            item._response,
            item._ridge,
            None,
            item._sandwiches,
        )
        return Document("groups", (), _stored(item._sums), fit, None)
    settings: dict[str, Any] = {"allow_repeats": item._allow_repeats}
    if (sums := item._share()) is not None:
        return Document("accumulator", (), _stored(sums), None, settings)
    if "basis" in item._options:
        raise DataError("an accumulator with a basis can be saved once it has had an update")
    options = {k: v for k, v in item._options.items() if k not in ("threads", "progress", "client")}
    return Document("accumulator", (), None, None, {**settings, "formula": item.formula, **options})


def build(document: Document) -> Model | Groups | Accumulator:
    """Raises ValueError or TypeError if the parts do not suit one another."""
    stored, fit = document.sums, document.fit
    if document.kind == "accumulator" and stored is None:
        return Accumulator(**(document.settings or {}))
    if stored is None:
        raise ValueError("it has no sums")
    check_recipe(stored.recipe)
    plan = stored.recipe.plan
    sums = Sums.from_arrays(stored.recipe, stored.state, stored.files)
    if document.kind == "accumulator":
        return Accumulator._holding(sums, bool((document.settings or {}).get("allow_repeats")))
    if fit is None or not 0 <= fit.response < plan.response_count:
        raise ValueError("it does not say which response was fitted")
    checked(keywords_of(fit.ridge), RidgeOptions, "ridge")
    check_value("alpha", fit.alpha or 0)
    if document.kind == "groups":
        require(plan.group is not None, "its sums have no groups")
        sums.require_rows()
        groups = Groups(sums, fit.response, fit.ridge, Run())
        if fit.sandwiches:
            groups._sandwiches = fit.sandwiches
            for _, estimate in groups._estimates():
                require(estimate.sandwich, "a group has no covariance")
                check_estimate(estimate)
        return groups
    check_terms(plan, fit.terms)
    plan = replace(plan, formula=fit.formula, intercept=fit.intercept, terms=fit.terms)
    estimate = restore(sums, plan, fit.response, fit.ridge, fit.alpha, fit.sandwiches.get(""))
    check_estimate(estimate)
    return Model(estimate)
