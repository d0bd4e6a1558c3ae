"""The table of each absorbed factor's effects."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..estimators.estimate import Estimate
from ..plan.labels import ordered_keys
from ..table import Table


def effect_tables(estimate: Estimate) -> dict[str, Table]:
    """In each connected component, every later factor's first level gets the effect 0."""
    solution, factors = estimate.solution, estimate.plan.absorbed
    effects = [_core.absorb.effects(solution, index) for index in range(len(factors))]
    levels = [_ordered_levels(estimate, index) for index in range(len(factors))]
    for index, (_, order) in enumerate(levels[1:], 1):
        of_first, of_own = _core.absorb.components(solution, index) or (
            np.zeros(len(effects[0]), np.int32),
            np.zeros(len(order), np.int32),
        )
        components, firsts = np.unique(of_own[order], return_index=True)
        references = np.zeros(components[-1] + 1)
        references[components] = effects[index][order[firsts]]
        effects[index] -= references[of_own]
        effects[0] += references[of_first]
    return {
        factor.name: Table({"level": keys, "effect": values[order]})
        for factor, values, (keys, order) in zip(factors, effects, levels, strict=True)
    }


def _ordered_levels(estimate: Estimate, index: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """A factor's levels in order, as tuples if it crosses columns, and their codes."""
    plan, factor = estimate.plan, estimate.plan.absorbed[index]
    columns = _core.absorb.levels(estimate.solution, index)
    parts, ranks = [], []
    kinds = dict(zip(factor.slots, factor.kinds, strict=False))
    for slot, (codes, labels) in zip(factor.slots, columns, strict=True):
        column, step = plan.input_at(slot), plan.step_at(slot)
        keys, order = ordered_keys(labels, column.kind if column else kinds.get(slot, "number"))
        if step and step.operation == "cut":
            keys = np.array(labels, object)
            order = np.argsort([step.labels.index(label) for label in labels])
        if len(columns) == 1:
            return keys[order], order
        parts.append(keys[codes])
        ranks.append(np.argsort(order)[codes])
    order = np.lexsort(ranks[::-1])
    tuples = zip(*(part[order].tolist() for part in parts), strict=True)
    return np.fromiter(tuples, object, len(order)), order
