"""Whether one model is a special case of another, as far as their sums can tell.

Names cannot settle it: `x0` is a different column in each fit of arrays, and `poly(x, 2)[1]` is
`poly(x, 3)[1]`. So a column of numbers is recognised by its moments with the response.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _core
from ..estimators.estimate import Estimate
from ..plan import Plan, Term

_TOLERANCE = 1e-9


class Moments(NamedTuple):
    """A column's weighted mean and standard deviation, and its correlation with the response."""

    mean: float
    spread: float
    correlation: float

    def equal(self, other: Moments) -> bool:
        slack = _TOLERANCE * self.spread + 1e-14 * abs(self.mean)
        return (
            abs(self.mean - other.mean) <= slack
            and abs(self.spread - other.spread) <= slack
            and abs(self.correlation - other.correlation) <= _TOLERANCE
        )

    def equal_but_for_units(self, other: Moments) -> bool:
        mine, its = abs(self.correlation), abs(other.correlation)
        return mine > 1e-6 and abs(mine - its) <= _TOLERANCE * mine


def moments(estimate: Estimate, columns: list[int]) -> list[Moments]:
    """Those of some dense columns, and last of the response."""
    plan = estimate.plan
    response = plan.response_columns[estimate.response]
    result = []
    for terms in (*([_core.CodedTerm(1, [column], [0], [], [])] for column in columns), []):
        root, means = _core.root(estimate.sums, _core.Layout(True, terms, [response]))
        first, last = np.hypot.reduce(np.abs(root[:, [0, -1]]))
        correlation = (root[:, 0] / first) @ (root[:, -1] / last) if first and last else 0.0
        result.append(Moments(means[0], first / estimate.sums.weight**0.5, correlation))
    return result


def _slot_sources(plan: Plan) -> list[str]:
    """For each slot, a key that is the same in every plan that computes it in the same way."""
    keys = [each.name for each in plan.inputs]
    for step in plan.steps:
        arguments = [keys[slot] for slot in step.arguments]
        if step.operation in ("add", "multiply"):
            arguments.sort()
        recipe = repr((step.operation, arguments, step.parameters, step.labels, id(step.function)))
        keys += [f"{hash(recipe)}[{index}]" for index in range(step.width)]
    return keys


class _Factors(NamedTuple):
    """A model's factors by their sources, which ignore baselines and whether they are absorbed."""

    of_terms: list[set[str]]
    absorbed: list[set[str]]
    levels: dict[str, set[str]]


def _factors(estimate: Estimate) -> _Factors:
    plan, sources = estimate.plan, _slot_sources(estimate.plan)
    found = _Factors([], [{sources[slot] for slot in x.slots} for x in plan.absorbed], {})
    for term in plan.terms:
        levels = {sources[plan.factors[j].slot]: set(estimate.sums.levels(j)) for j in term.factors}
        # Another model may hold the same boolean as a factor.
        if plan.is_indicator(term):
            levels = {sources[plan.columns[term.columns[0] - 1]]: {"0", "1"}}
        found.of_terms.append(set(levels))
        found.levels.update(levels)
    return found


def _columns(plan: Plan, term: Term) -> tuple[int, ...]:
    return (0,) if plan.is_indicator(term) else term.columns


def _blocks(estimate: Estimate, factors: _Factors) -> list[tuple[Moments | None, set[str]]]:
    """The model as columns, with None for the constant, each times all cells of some factors."""
    plan = estimate.plan
    columns = sorted({column for term in plan.terms for column in _columns(plan, term)} - {0})
    known = dict(zip(columns, moments(estimate, columns), strict=False))
    blocks: list[tuple[Moments | None, set[str]]] = [(None, set())] * plan.intercept
    for term, crossed in zip(plan.terms, factors.of_terms, strict=True):
        blocks += [(known.get(column), crossed) for column in _columns(plan, term)]
    return blocks + [(None, crossed) for crossed in factors.absorbed]


def is_nested(small: Estimate, large: Estimate) -> bool:
    """True only if each of the small model's columns is found in the large one."""
    if small is large:
        return True
    if small.solution.sse < large.solution.sse * (1 - _TOLERANCE):
        return False
    ours, theirs = _factors(small), _factors(large)
    if any(theirs.levels.get(source, own) != own for source, own in ours.levels.items()):
        return False
    offered = _blocks(large, theirs)

    def is_offered(column: Moments | None, factors: set[str]) -> bool:
        others = [other for other, its_factors in offered if factors <= its_factors]
        if column is None:
            return None in others
        return any(
            column.equal(other) or (column.equal_but_for_units(other) and None in others)
            for other in others
            if other is not None
        )

    return all(is_offered(*block) for block in _blocks(small, ours))


def _named_moments(estimate: Estimate) -> dict[str, Moments]:
    names = estimate.plan.column_names[: estimate.plan.first_response]
    return dict(zip(names, moments(estimate, list(range(1, len(names) + 1))), strict=False))


def _constant_terms(estimate: Estimate, factors: _Factors) -> list[tuple[set[str], slice]]:
    """The intercept and the terms of factors alone, with their coefficients' places."""
    plan = estimate.plan
    terms = zip(plan.terms, factors.of_terms, estimate.coding.term_slices, strict=True)
    found = [(crossed, places) for term, crossed, places in terms if _columns(plan, term) == (0,)]
    return [(set(), slice(1))] * plan.intercept + found


def added_columns(small: Estimate, large: Estimate) -> list[int] | None:
    """The large model's coefficients that the small one lacks. None if it lacks effects too.

    With these at 0, the large model lies within the small one, and is that if their ranks agree.
    """
    ours, theirs = _factors(small), _factors(large)
    cells = ours.absorbed + [crossed for crossed, _ in _constant_terms(small, ours)]
    if not all(any(effects <= each for each in cells) for effects in theirs.absorbed):
        return None
    columns, its_columns = _named_moments(small), _named_moments(large)
    if not all(each.equal(its_columns.get(name, each)) for name, each in columns.items()):
        return None
    shared = {small.coding.names[j] for j in np.flatnonzero(~np.isnan(small.coef)).tolist()}
    for crossed, places in _constant_terms(large, theirs):
        if any(crossed <= effects for effects in ours.absorbed):
            shared.update(large.coding.names[places])
    return [j for j, name in enumerate(large.coding.names) if name not in shared]
