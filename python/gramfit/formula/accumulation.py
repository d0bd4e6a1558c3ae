"""The pass that sums a model's rows, and what later rows may show about its categories."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from .. import _core, execution
from ..data.base import CodesAreText, Data
from ..names import find_name
from ..plan import Factor, Plan
from ..plan.labels import merged_order
from .specification import Specification

_Result = TypeVar("_Result")
_QUOTED_NUMERAL = re.compile(r"""["'][-+.,\d]+(?:[eE][-+]?\d+)?["']""")


def check_size(plan: Plan, rows: Data, run: execution.Run, first_row: int = 0) -> None:
    """Refuses rows whose sums would pass a limit on memory."""
    if plan.has_levels and run.client is None:
        count_ahead(partial(_core.check_size, plan.native, first_row), plan, rows)


def count_ahead(
    check: Callable[[Iterator[_core.Source], int, int], None], plan: Plan, rows: Data
) -> None:
    """Gives `check` the sources, the most rows and their bytes, if they can be read again here."""
    if not rows.rereadable or rows.is_lazy:
        return
    inputs = plan.inputs_used
    size = 8 * (rows.rows or 0) * len(inputs) if rows.size is None else rows.size

    def sources() -> Iterator[_core.Source]:  # Most fits need none opened.
        yield from rows.open(inputs)

    with suppress(CodesAreText):  # The pass itself starts again when it meets one.
        check(sources(), rows.rows or size // len(inputs), size)


def accumulate_checked(
    spec: Specification, rows: Data, run: execution.Run, first_row: int = 0, is_new: bool = True
) -> tuple[Specification, _core.Sums]:
    """The sums, and the specification that they follow. `is_new` if `rows` gave rise to `spec`."""

    def read(spec: Specification) -> tuple[_core.Sums, Sequence[str]]:
        summing = execution.SumRows(spec.strict_plan, spec.qr, first_row)
        return execution.execute_with_notes(summing, rows, run)

    spec, (sums, notes) = with_text_codes(spec, read, is_new and rows.rereadable)
    if notes:
        spec = spec.with_notes(notes)
    return _with_levels_of(spec, sums, rows, is_new) if spec.plan.factors else spec, sums


def with_text_codes(
    spec: Specification, read: Callable[[Specification], _Result], may_restart: bool
) -> tuple[Specification, _Result]:
    """The result of a pass, and the specification that it followed.

    Codes pass for numbers until a word turns up among them. To look for one first would slow every
    clean file, so the pass starts again when it meets one.
    """
    try:
        return spec, read(spec)
    except CodesAreText as error:
        as_text = _with_text(spec, error.column) if may_restart else None
        if as_text is None:
            raise
        return with_text_codes(as_text, read, may_restart)


def _with_levels_of(
    spec: Specification, sums: _core.Sums, rows: Data, is_new: bool
) -> Specification:
    plan = spec.plan
    factors = tuple(
        _with_later_levels(plan, factor, sums.levels(index), rows, is_new)
        if factor.declared_levels
        else factor
        for index, factor in enumerate(plan.factors)
    )
    if all(new is old for new, old in zip(factors, plan.factors, strict=True)):
        return spec
    return replace(spec, plan=replace(plan, factors=factors))


def _with_text(spec: Specification, name: str) -> Specification | None:
    """With the column's levels as text. None if the formula names some in a spelling now lost."""
    plan = spec.plan
    slots = {at for at, each in enumerate(plan.inputs) if (each.name, each.role) == (name, "level")}
    named = [label for step in plan.steps if slots & {*step.arguments} for label in step.labels]
    for factor in plan.factors:
        if factor.slot in slots:
            named += [*factor.declared_levels, *filter(None, [factor.baseline])]
    kinds = {plan.inputs[slot].kind for slot in slots} - {"text"}
    quoted = _QUOTED_NUMERAL.findall(f"{plan.formula} {spec.where}")
    is_respelt = any(text[1:-1] not in named for text in quoted)
    if not kinds or (named and (is_respelt or "boolean" in kinds)):
        return None
    inputs = [replace(x, kind="text") if at in slots else x for at, x in enumerate(plan.inputs)]
    factors = [replace(x, kind="text") if x.slot in slots else x for x in plan.factors]
    return replace(spec, plan=replace(plan, inputs=tuple(inputs), factors=tuple(factors)))


def _with_later_levels(
    plan: Plan, factor: Factor, labels: list[str], rows: Data, is_new: bool
) -> Factor:
    """A column's dictionary may grow from batch to batch, and from table to table."""
    source = plan.input_at(factor.slot)
    if source is None or set(labels) <= set(factor.declared_levels):
        return factor
    name, columns = source.name, rows.columns()
    if (position := find_name(name, [column.name for column in columns])) is None:
        return factor
    column, levels = columns[position], factor.declared_levels
    # Levels that the formula lists stay first.
    if column.declared_levels != levels and (is_new or "," in factor.name.replace(name, "")):
        return factor
    for order in column.level_orders():
        levels = merged_order(levels, order)
    return replace(factor, declared_levels=levels)
