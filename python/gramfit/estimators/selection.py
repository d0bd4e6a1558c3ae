"""The choice of a model's terms, from its sums."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from .. import _core
from ..errors import DataError
from ..formula.restriction import with_terms
from ..names import suggestion
from ..plan import Plan, Term
from .estimate import Estimate, solve
from .least_squares import LEAST_SQUARES
from .selection_path import Selection, Subset

Method: TypeAlias = Literal["forward", "backward", "both", "best"]
Criterion: TypeAlias = Literal["aic", "bic", "cv"]

_MOST_TERMS = {"aic": 50, "bic": 50, "cv": 20}


def select(full: Estimate, method: Method, criterion: Criterion, keep: Sequence[str]) -> Estimate:
    """The least-squares fit of the chosen terms, with the steps or sizes that led to it."""
    plan = full.plan
    if full.estimator != LEAST_SQUARES:
        raise DataError(
            f"selection compares least-squares fits, but this is a fit by {full.estimator.name}"
        )
    if method != "forward" and criterion != "cv" and full.n <= full.solution.rank:
        raise DataError(
            "the model has no residual degrees of freedom, so its criterion is undefined. "
            "Use method='forward', or fewer terms."
        )
    candidates = _candidates(plan, method, criterion, keep)
    penalty = {"aic": 2, "bic": math.log(full.n), "cv": None}[criterion]
    rows, chosen = _core.select.search(
        full.sums, full.coding.layout, candidates, full.response, method, penalty
    )
    subsets = [
        Subset(tuple(plan.terms[j].name for j in sorted(terms)), rank, sse, score, is_proven)
        for terms, rank, sse, score, is_proven in rows
    ]
    chosen_plan = with_terms(plan, [plan.terms[j] for j in sorted(rows[chosen][0])], plan.intercept)
    (result,) = solve(full.sample.classical(), LEAST_SQUARES, chosen_plan, full.response)
    result.selection = Selection(method, criterion, len(plan.terms), tuple(subsets))
    return result


def inheriting(fit: Estimate, earlier: Estimate) -> Estimate:
    """A new `fit` to the rows of an `earlier` one, which remembers any search that they served."""
    fit.selection = earlier.selection and replace(earlier.selection, subsets=())
    return fit


def _candidates(
    plan: Plan, method: Method, criterion: Criterion, keep: Sequence[str]
) -> list[_core.select.Candidate]:
    """Each term with its margins, the terms that it contains."""
    # A term that omits its reference does not span its variables, and so is no margin.
    spans = {j: _variables(term) for j, term in enumerate(plan.terms) if not term.omits_reference}
    margins = [
        [j for j, other in spans.items() if other < own] if len(own) > 1 else []
        for own in map(_variables, plan.terms)
    ]
    names, kept = [term.name for term in plan.terms], set[int]()
    for name in keep:
        if name not in names:
            raise DataError(f"the model has no term {name!r}. " + suggestion(name, names, "terms"))
        kept.update([names.index(name)], margins[names.index(name)])
    if method == "best" and (free := len(names) - len(kept)) > _MOST_TERMS[criterion]:
        raise DataError(
            f"there are {free:,} terms to choose among, and the limit for the best subset by "
            f"{criterion} is {_MOST_TERMS[criterion]}. Use method='both', or keep= some terms."
        )
    return [
        _core.select.Candidate(own, _contrasts(plan, j, [spans[i] for i in own]), j in kept)
        for j, own in enumerate(margins)
    ]


def _variables(term: Term) -> frozenset[str]:
    return frozenset(name for name, _ in term.variables)


def _contrasts(plan: Plan, position: int, margins: list[frozenset[str]]) -> list[bool]:
    """Whether each factor of a term may leave out its baseline, whatever else is chosen."""
    term = plan.terms[position]
    result: list[bool] = []
    for margin in (_variables(term) - {name} for name, count in term.variables if not count):
        has_margin = margin in margins if margin else plan.intercept
        result.append(has_margin or (term.omits_reference and not result))
        if result[-1] or not margin:
            continue
        # R's rule lets a product of the margin with numbers stand for it, which spans less.
        for other in plan.terms[:position]:
            has_numbers = any(count for name, count in other.variables if name not in margin)
            if margin < _variables(other) and has_numbers and not other.omits_reference:
                raise DataError(
                    f"the columns of {term.name} depend on whether {other.name} is chosen. "
                    f"Add the term {':'.join(sorted(margin))} to the model."
                )
    return result
