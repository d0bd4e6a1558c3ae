"""The choice of a model's terms, from its sums."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

from .. import _core
from ..errors import DataError
from ..formula.restriction import with_terms
from ..names import suggestion
from ..plan import Plan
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
    candidates = find_candidates(plan, method, criterion, keep)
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


def find_candidates(
    plan: Plan, method: Method, criterion: Criterion, keep: Sequence[str]
) -> list[_core.select.Candidate]:
    """Each term with its margins, the terms that it contains."""
    variables = [frozenset(name for name, _ in term.variables) for term in plan.terms]
    names = [term.name for term in plan.terms]
    for name in (name for name in keep if name not in names):
        raise DataError(f"the model has no term {name!r}. " + suggestion(name, names, "terms"))
    kept = [variables[names.index(name)] for name in keep]
    is_kept = [any(own <= other for other in kept) for own in variables]
    if method == "best" and (free := is_kept.count(False)) > _MOST_TERMS[criterion]:
        raise DataError(
            f"there are {free:,} terms to choose among, and the limit for the best subset by "
            f"{criterion} is {_MOST_TERMS[criterion]}. Use method='both', or keep= some terms."
        )
    return [
        _core.select.Candidate(
            [j for j, other in enumerate(variables) if other < own] if len(own) > 1 else [],
            _contrasts(plan, variables, position),
            is_kept[position],
        )
        for position, own in enumerate(variables)
    ]


def _contrasts(plan: Plan, variables: list[frozenset[str]], position: int) -> list[bool]:
    """Whether each factor of a term may leave out its baseline, whatever else is chosen."""
    term, result = plan.terms[position], []
    for margin in (variables[position] - {name} for name, count in term.variables if not count):
        result.append(margin in variables if margin else plan.intercept)
        if result[-1] or not margin:
            continue
        # R then leaves the baseline out beside such a term, although that does not make up for it.
        for other in plan.terms[:position]:
            counts = dict(other.variables)
            if margin < counts.keys() and any(counts[name] for name in counts.keys() - margin):
                raise DataError(
                    f"the columns of {term.name} depend on whether {other.name} is chosen. "
                    f"Add the term {':'.join(sorted(margin))} to the model."
                )
    return result
