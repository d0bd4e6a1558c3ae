"""Plans made from other plans: all that adds, renumbers or leaves out slots is here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from .._core import limits
from ..names import find_name
from .plan import Input, NumberInputs, Plan, Step, Term, names_of

_MATRIX = "X"
_SLOT_FIELDS = ("offset", "weight", "where", "group", "fold")


def renumbered(plan: Plan, move: Callable[[int], int]) -> Plan:
    """The plan with `move(slot)` wherever it had `slot`."""
    slots = {name: getattr(plan, name) for name in _SLOT_FIELDS}
    moved: dict[str, Any] = {name: move(slot) for name, slot in slots.items() if slot is not None}
    steps = (replace(step, arguments=tuple(map(move, step.arguments))) for step in plan.steps)
    return replace(
        plan,
        steps=tuple(steps),
        columns=tuple(map(move, plan.columns)),
        clusters=tuple(map(move, plan.clusters)),
        factors=tuple(replace(factor, slot=move(factor.slot)) for factor in plan.factors),
        absorbed=tuple(replace(x, slots=tuple(map(move, x.slots))) for x in plan.absorbed),
        **moved,
    )


def with_inputs(plan: Plan, added: Sequence[Input]) -> Plan:
    """The plan with more inputs after its own."""
    count = len(plan.inputs)
    plan = renumbered(plan, lambda slot: slot if slot < count else slot + len(added))
    return replace(plan, inputs=(*plan.inputs, *added))


def with_predictors(plan: Plan, names: tuple[str, ...]) -> Plan:
    """A plan of one plain predictor and no steps, with these numbers in that one's place.

    All its inputs are plain numbers. Too many predictors to be summed are one term, since a term
    for each takes longer to make than their fit.
    """
    first, added = plan.columns[0], len(names) - 1
    plan = renumbered(plan, lambda slot: slot + added if slot > first else slot)
    others = names_of(plan.inputs)
    plan = replace(
        plan,
        inputs=NumberInputs((*others[:first], *names, *others[first + 1 :])),
        columns=(*range(first, first + len(names)), *plan.columns[1:]),
        column_names=names + plan.column_names[1:],
        terms=(Term(_MATRIX, tuple(range(1, len(names) + 1))),),
    )
    return plan if len(names) > limits["dense_columns"] else with_term_for_each_predictor(plan)


def with_term_for_each_predictor(plan: Plan) -> Plan:
    """Splits the one term that `with_predictors` may have made."""
    if [(term.name, term.variables) for term in plan.terms] != [(_MATRIX, ())]:
        return plan
    names = enumerate(plan.column_names[: plan.first_response], 1)
    terms = tuple([Term(name, (j,), (), ((name, 1),)) for j, name in names])
    return replace(plan, inputs=tuple(map(Input, names_of(plan.inputs))), terms=terms)


def with_condition(plan: Plan, condition: Plan) -> Plan:
    """The plan with the `where` of `condition` in place of its own."""
    inputs, added, end = len(plan.inputs), len(condition.inputs), plan.slot_count
    condition = renumbered(condition, lambda slot: slot + (inputs if slot < added else end))
    plan = with_inputs(plan, condition.inputs)
    return replace(plan, steps=plan.steps + condition.steps, where=condition.where)


def with_curvature(plan: Plan, fit: Input, unit: float) -> Plan:
    """The plan with a last term: the square and the cube of `fit` less the offset, over `unit`."""
    plan = with_inputs(plan, [fit])
    value, first, count = len(plan.inputs) - 1, plan.slot_count, plan.first_response
    steps = [
        Step("constant", (), fit.name, parameters=(0.0,)),
        Step("constant", (), fit.name, parameters=(unit,)),
        Step("subtract", (value, first if plan.offset is None else plan.offset), fit.name),
        Step("divide", (first + 2, first + 1), fit.name),
        Step("multiply", (first + 3, first + 3), fit.name),
        Step("multiply", (first + 4, first + 3), fit.name),
    ]
    return replace(
        plan,
        steps=(*plan.steps, *steps),
        columns=(*plan.columns[:count], first + 4, first + 5, *plan.columns[count:]),
        column_names=(*plan.column_names[:count], "fit^2", "fit^3", *plan.column_names[count:]),
        terms=(*plan.terms, Term(fit.name, (count + 1, count + 2), (), ((fit.name, 2),))),
    )


def with_spare_columns(plan: Plan, count: int) -> Plan:
    """The plan with more dense columns at its end, which an estimator's working rows may fill."""
    if count <= 0:
        return plan
    # Sums leave out the products among many responses, which are the last columns.
    return replace(
        plan,
        columns=plan.columns + plan.columns[-1:] * count,
        column_names=plan.column_names + plan.column_names[-1:] * count,
        response_count=1,
    )


def for_reweighting(plan: Plan) -> Plan:
    """The plan of sums in which one response's residuals weight the predictors."""
    count = plan.first_response + 1
    return replace(
        plan,
        columns=plan.columns[:count],
        column_names=plan.column_names[:count],
        response_count=1,
        clusters=(),
        fold=None,
        folds=1,
    )


def for_new_rows(plan: Plan, response: int | None = None) -> Plan:
    """Reads the terms' inputs, and perhaps one response, from every row."""
    count = plan.first_response
    responses: tuple[int, ...] = ()
    if response is not None:
        responses = (plan.columns[plan.response_columns[response] - 1],) * plan.response_count
    # A refit's solution still numbers the columns and factors that it left out.
    unread = plan.slot_count
    columns_used = {column - 1 for term in plan.terms for column in term.columns}
    if response is not None:
        columns_used.add(plan.response_columns[response] - 1)
    factors_used = {factor for term in plan.terms for factor in term.factors}
    columns = [slot if j in columns_used else unread for j, slot in enumerate(plan.columns[:count])]
    return replace(
        plan,
        steps=(*plan.steps, Step("constant", (), "1", parameters=(1.0,))),
        columns=(*columns, *responses),
        column_names=plan.column_names[: count + len(responses)],
        response_count=len(responses),
        factors=tuple(
            factor if j in factors_used else replace(factor, slot=unread, kind="number")
            for j, factor in enumerate(plan.factors)
        ),
        instruments=(),
        weight=None,
        where=None,
        group=None,
        clusters=(),
        fold=None,
        folds=1,
        drop_missing=True,
    )


def for_fitted_rows(plan: Plan, response: int, groups: Sequence[str], names: Sequence[str]) -> Plan:
    """Keeps the rows that the fit of `groups` kept, as far as the columns `names` can tell."""

    def can_read(candidate: Plan) -> bool:
        return all(find_name(each.name, names) is not None for each in candidate.inputs_used)

    # A column that the terms do not need still decides, by its gaps, which rows were dropped.
    result = replace(plan, group=None, folds=1, drop_missing=True)
    if not can_read(result):
        result = replace(for_new_rows(plan, response), weight=plan.weight, where=plan.where)
    if plan.group is None:
        return result
    slot = result.slot_count
    steps = [Step("is_level", (plan.group,), "by", labels=tuple(groups))]
    if plan.where is not None:
        steps.append(Step("and", (slot, plan.where), "by"))
    of_groups = replace(result, steps=(*result.steps, *steps), where=slot + len(steps) - 1)
    return of_groups if can_read(of_groups) else result


def with_strict_levels(plan: Plan) -> Plan:
    """The plan that refuses a level of another kind, where that might split or merge levels.

    Declared levels have one spelling each, and words among dates cannot be mistaken for any.
    """
    declared = {factor.slot for factor in plan.factors if factor.declared_levels}
    inputs = [
        replace(each, is_strict=True)
        if each.role == "level"
        and each.kind != "date"
        and each.spelling != "version1"
        and not (each.kind == "text" and slot in declared)
        else each
        for slot, each in enumerate(plan.inputs)
    ]
    # Equality of inputs ignores `is_strict`.
    is_same = all(new is old for new, old in zip(inputs, plan.inputs, strict=True))
    return plan if is_same else replace(plan, inputs=tuple(inputs))
