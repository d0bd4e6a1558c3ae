"""R's coding of factors and interactions, applied once the levels are known."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from functools import cached_property

from .. import _core
from ..errors import DataError
from ..names import suggestion
from ..plan import Factor, Floats, Plan
from ..plan.labels import by_value, show_level
from ..plan.slots import input_names
from .syntax import spell_name

# A text column is taken for an identifier past this many levels, and this many levels a row.
_IDENTIFIER_LEVELS = 20
_IDENTIFIER_SHARE = 0.95


class Coding:
    """The design columns of a plan's terms, for the levels that occur in some sums.

    Within a term the first variable varies fastest. A factor is coded by contrasts, which leave
    out its baseline, or in full, with a column for every level. `levels` has each factor's levels
    as they are shown, the baseline first.
    """

    def __init__(self, plan: Plan, sums: _core.Sums) -> None:
        self._plan = plan
        self.levels: list[list[str]] = []
        used = {index for term in plan.terms + plan.instruments for index in term.factors}
        factors = []
        for index, factor in enumerate(plan.factors):
            labels = sums.levels(index) if index in used else []
            _refuse_identifier(plan, factor, len(labels), sums)
            labels = _in_order(factor, labels)
            self.levels.append([show_level(label, factor.kind) for label in labels])
            factors.append((factor.name, labels, self.levels[-1], factor.baseline is not None))
        self.native = _core.Coding(sums, plan, factors)

    @cached_property
    def layout(self) -> _core.Layout:
        return self.native.layout()

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.native.names())

    @cached_property
    def term_slices(self) -> tuple[slice, ...]:
        ends = itertools.accumulate(self.native.widths(), initial=int(self._plan.intercept))
        return tuple(itertools.starmap(slice, itertools.pairwise(ends)))

    def subset(self, term_indices: Iterable[int]) -> _core.Layout:
        """The intercept, if any, and these terms, coded as in the whole model."""
        return self.native.layout(list(term_indices))

    def type3_contrasts(self, term_index: int) -> Floats:
        """L such that Lβ = 0 says that the term is absent under sum-to-zero coding."""
        indicators = [j for j, term in enumerate(self._plan.terms) if self._plan.is_indicator(term)]
        return self.native.type3_contrasts(term_index, indicators)


def _refuse_identifier(plan: Plan, factor: Factor, level_count: int, sums: _core.Sums) -> None:
    """Such a factor fits each row on its own, and leaves nothing for the other terms."""
    is_repeated = plan.weight is not None and plan.weight_kind == "frequency"
    rows = max(sums.weight, sums.rows) if is_repeated else sums.rows
    if (
        factor.kind == "text"
        and level_count > max(_IDENTIFIER_LEVELS, _IDENTIFIER_SHARE * rows)
        and factor.name in input_names(plan, factor.slot)  # C(name) says that it is meant
    ):
        name = spell_name(factor.name)
        remedy = "Drop it from X"
        if plan.formula is not None:
            remedy = f"Leave it out, as in 'y ~ . - {name}', or write C({name}) to keep it"
        raise DataError(
            f"column {factor.name!r} has {level_count:,} different values in {sums.rows:,} rows, "
            f"so it looks like an identifier, which would explain every row by itself. {remedy}."
        )


def _in_order(factor: Factor, labels: Sequence[str]) -> list[str]:
    """The baseline, then declared levels, then the others by value or by code point."""
    ordered = sorted(labels) if factor.kind == "text" else sorted(labels, key=by_value)
    first = list(factor.declared_levels)
    if factor.baseline is not None and labels:
        if factor.baseline not in labels:
            shown = show_level(factor.baseline, factor.kind)
            levels = [show_level(label, factor.kind) for label in ordered]
            raise DataError(
                f"the baseline {shown!r} of {factor.name} is in none of the rows used. "
                + suggestion(shown, levels, "levels")
            )
        first.insert(0, factor.baseline)
    present = set(labels)
    return [label for label in dict.fromkeys([*first, *ordered]) if label in present]
