"""A model's prediction as one SQL expression."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ... import _core
from ...estimators.absorbed import refuse_absorbed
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
    refuse_absorbed(model.plan, "SQL")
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
    return _by_group(slots, columns, list(zip(keys, predictions, strict=True))).text


def _by_group(slots: SqlSlots, columns: Sequence[int], groups: list[tuple[list[str], Sql]]) -> Sql:
    """`groups` are in the order of their labels, of which the last are for `columns`."""
    if not columns:
        return groups[0][1]
    runs = groupby(groups, lambda group: group[0][-len(columns)])
    results = {label: _by_group(slots, columns[1:], list(run)) for label, run in runs}
    return slots.look_up(columns[0], list(results), list(results.values()))


def _prediction(estimate: Estimate, slots: SqlSlots) -> Sql:
    offset = [] if estimate.plan.offset is None else [slots[estimate.plan.offset]]
    terms = _terms(estimate, slots, np.nan_to_num(estimate.coef), skips_zeros=False)
    prediction = total(terms + offset)
    dependences = _core.inference.combined_dependences(estimate.solution)
    if not len(dependences):
        return prediction
    breach = total(_terms(estimate, slots, dependences, skips_zeros=True))
    return case([(f"{call('ABS', breach)} <= 1", prediction)])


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
