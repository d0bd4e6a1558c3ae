"""Whether one model is a special case of another, as far as their sums can tell.

Names cannot settle it: `x0` is a different column in each fit of arrays, and `poly(x, 2)[1]` is
`poly(x, 3)[1]`. So a column of numbers is recognised by its moments with the response.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _core
from ..estimators.estimate import Estimate
from ..plan import AbsorbedFactor, Plan
from ..plan.slots import input_names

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


def _absorbed_sources(plan: Plan, factor: AbsorbedFactor) -> set[object]:
    return {input_names(plan, x) if plan.input_at(x) else factor.name for x in factor.slots}


def _blocks(estimate: Estimate) -> list[tuple[Moments | None, set[object]]]:
    """The model as columns, with None for the constant, each times all cells of some factors."""
    plan = estimate.plan
    terms = [term for term in plan.terms if not plan.is_indicator(term)]
    columns = sorted({column for term in terms for column in term.columns} - {0})
    known = dict(zip(columns, moments(estimate, columns), strict=False))
    sources = [
        # A column is the same factor whatever its baseline.
        input_names(plan, factor.slot) if plan.input_at(factor.slot) else factor.name
        for factor in plan.factors
    ]
    factors = [(source, *sorted(estimate.sums.levels(j))) for j, source in enumerate(sources)]
    blocks: list[tuple[Moments | None, set[object]]] = [(None, set())] * plan.intercept
    for term in terms:
        blocks += [(known.get(j), {factors[k] for k in term.factors}) for j in term.columns]
    blocks += [(None, _absorbed_sources(plan, factor)) for factor in plan.absorbed]
    # Another model may hold the same boolean as a factor.
    for term in filter(plan.is_indicator, plan.terms):
        source = (plan.inputs[plan.columns[term.columns[0] - 1]].name,)
        blocks.append((None, {(source, "0", "1")}))
    return blocks


def is_nested(small: Estimate, large: Estimate) -> bool:
    """True only if each of the small model's columns is found in the large one."""
    if small is large:
        return True
    if small.solution.sse < large.solution.sse * (1 - _TOLERANCE):
        return False
    offered = _blocks(large)

    def is_offered(column: Moments | None, factors: set[object]) -> bool:
        others = [other for other, its_factors in offered if factors <= its_factors]
        if column is None:
            return None in others
        return any(
            column.equal(other) or (column.equal_but_for_units(other) and None in others)
            for other in others
            if other is not None
        )

    return all(is_offered(*block) for block in _blocks(small))


def _named_moments(estimate: Estimate) -> dict[str, Moments]:
    names = estimate.plan.column_names[: estimate.plan.first_response]
    return dict(zip(names, moments(estimate, list(range(1, len(names) + 1))), strict=False))


def added_columns(small: Estimate, large: Estimate) -> list[int] | None:
    """The large model's coefficients that are 0 in the small one, if it has the others too."""
    kept, all_kept = (
        {each.coding.names[j]: j for j in np.flatnonzero(~np.isnan(each.solution.coef)).tolist()}
        for each in (small, large)
    )
    effects, all_effects = ({x.name for x in each.plan.absorbed} for each in (small, large))
    if not kept.keys() <= all_kept.keys() or effects != all_effects:
        return None
    ours, theirs = _named_moments(small), _named_moments(large)
    if not all(column.equal(theirs[name]) for name, column in ours.items() if name in theirs):
        return None
    return [j for j, name in enumerate(large.coding.names) if name not in kept]
