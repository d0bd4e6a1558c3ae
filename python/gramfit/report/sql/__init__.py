"""A model's prediction as one SQL expression."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from ... import _core
from ...estimators.estimate import Estimate
from ...estimators.groups import GroupEstimate
from ...inference.evaluation import Fitted
from ...plan import Floats
from ...plan.labels import parts_of
from .dialects import DIALECTS
from .expression import Sql, call, case, sql, total
from .slots import SqlSlots


def to_sql(model: Fitted, dialect: str) -> str:
    if dialect not in DIALECTS:
        raise ValueError(
            f"dialect must be one of {', '.join(map(repr, DIALECTS))}, not {dialect!r}"
        )
    if isinstance(model, Estimate):
        return f"({_prediction(model, SqlSlots(model.plan, DIALECTS[dialect]))})"
    positions = model.ordered[1].tolist()
    groups = [GroupEstimate(model, position) for position in positions]
    slots = SqlSlots(groups[0].plan, DIALECTS[dialect])
    predictions = [
        _prediction(x, slots if x.plan is model.plan else SqlSlots(x.plan, DIALECTS[dialect]))
        for x in groups
    ]
    labels, columns = [model.labels[position] for position in positions], model.plan.group_slots
    keys = [parts_of(label) if len(columns) > 1 else [label] for label in labels]
    return slots.look_up_crossed(columns, keys, predictions).text


def _prediction(estimate: Estimate, slots: SqlSlots) -> Sql:
    plan, solution = estimate.plan, estimate.solution
    by_level = partial(_by_absorbed_level, estimate, slots)
    terms = _terms(estimate, slots, np.nan_to_num(estimate.coef), skips_zeros=False)
    terms += [by_level(f, _core.absorb.effects(solution, f)) for f in range(len(plan.absorbed))]
    terms += [] if plan.offset is None else [slots[plan.offset]]
    conditions = [
        f"{by_level(*first)} = {by_level(*second)}"
        for first, second in _core.inference.connected_levels(solution)
    ]
    coef, effects = _core.inference.combined_dependences(solution)
    if len(coef):
        breach = _terms(estimate, slots, coef, skips_zeros=True)
        breach += [by_level(*each) for each in enumerate(effects)]
        conditions.append(f"{call('ABS', total(breach))} <= 1")
    return case([(" AND ".join(conditions), total(terms))]) if conditions else total(terms)


def _by_absorbed_level(
    estimate: Estimate, slots: SqlSlots, factor: int, values: Iterable[float]
) -> Sql:
    columns = _core.absorb.levels(estimate.solution, factor)
    keys = zip(*([labels[code] for code in codes] for codes, labels in columns), strict=True)
    return slots.look_up_crossed(estimate.plan.absorbed[factor].slots, keys, values)


def _terms(estimate: Estimate, slots: SqlSlots, coef: Floats, skips_zeros: bool) -> list[Sql]:
    """A term whose coefficient is 0 still makes the sum NULL where an input is missing."""
    plan = estimate.plan

    def coefficient(column: int | None, factors: Sequence[tuple[int, list[str], list[int]]]) -> Sql:
        """`column` is None under a baseline."""
        if not factors:
            return sql(0 if column is None else coef[column])
        (factor, labels, offsets), *others = factors
        results = [
            coefficient(None if column is None or offset < 0 else column + offset, others)
            for offset in offsets
        ]
        return slots.look_up(plan.factors[factor].slot, labels, results)

    terms = [sql(coef[0])] if plan.intercept else []
    for columns, positions, factors in _core.inference.term_columns(estimate.solution):
        for column, position in zip(columns, positions, strict=True):
            if factors or coef[position] or not skips_zeros:
                term = coefficient(position, factors)
                terms.append(term * slots[plan.columns[column - 1]] if column else term)
    return terms
