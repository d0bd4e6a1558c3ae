"""R's coding of factors and interactions, applied once the levels are known."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from .. import _core
from .._core.types import TermFields
from ..errors import DataError
from ..names import suggestion
from ..plan import Factor, Floats, Plan, Term
from ..plan.labels import by_value, show_level
from ..plan.slots import input_names
from .syntax import spell_name

# A text column is taken for an identifier past this many levels, and this many levels a row.
_IDENTIFIER_LEVELS = 20
_IDENTIFIER_SHARE = 0.95


class Coding:
    """The design columns of a plan's terms, for the levels that occur in a state.

    Within a term the first variable varies fastest. A factor is coded by contrasts, which leave
    out its baseline, or in full, with a column for every level.
    """

    def __init__(self, plan: Plan, sums: _core.Sums) -> None:
        self._plan = plan
        self._labels: dict[int, list[str]] = {}
        used = {index for term in plan.terms for index in term.factors}
        factors: list[tuple[str, list[int], list[str], bool]] = []
        for index, factor in enumerate(plan.factors):
            labels = sums.levels(index) if index in used else []
            _refuse_identifier(plan, factor, len(labels), sums)
            self._labels[index] = _in_order(factor, labels)
            rank_of = dict(zip(self._labels[index], itertools.count()))
            shown = [show_level(label, factor.kind) for label in labels]
            ranks = list(map(rank_of.__getitem__, labels))
            factors.append((factor.name, ranks, shown, factor.baseline is not None))
        self._contrasted = _contrasted_factors(plan)
        terms = [self._describe(*each) for each in zip(plan.terms, self._contrasted, strict=True)]
        responses = range(plan.first_response + 1, len(plan.columns) + 1)
        self.native = _core.Coding(sums, plan.intercept, terms, factors, responses)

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

    def levels(self, factor: int) -> list[str]:
        """A factor's levels as they are shown, the baseline first."""
        kind = self._plan.factors[factor].kind
        return [show_level(label, kind) for label in self._labels[factor]]

    def baseline(self, factor: int) -> str:
        return show_level(self._labels[factor][0], self._plan.factors[factor].kind)

    def subset(self, term_indices: Iterable[int]) -> _core.Layout:
        """The intercept, if any, and these terms, coded as in the whole model."""
        return self.native.layout(list(term_indices))

    def averaged_over_indicators(self, term_index: int, contrasts: Floats) -> Floats:
        """Type 3 contrasts of the means of cells lie halfway between each 0/1 column's values."""
        if self._plan.terms[term_index].columns == (0,) and not self._contrasted[term_index]:
            scale = contrasts[:, self.term_slices[term_index]].max(initial=0)
            for term, columns in zip(self._plan.terms, self.term_slices, strict=True):
                if self._plan.is_indicator(term):
                    contrasts[:, columns] = scale / 2
        return contrasts

    def type3_contrasts(self, term_index: int) -> Floats:
        """L such that Lβ = 0 says that the term is absent under sum-to-zero coding.

        It takes the term's effect averaged over the levels of every other factor, so each term
        with the same numeric variables contributes. L is scaled to whole numbers, which are exact.
        """
        tested = self._plan.terms[term_index]
        rows = self.term_slices[term_index]
        contrasts = np.zeros((rows.stop - rows.start, self.term_slices[-1].stop))
        cells = {
            index: math.prod(len(self._labels[j]) for j in term.factors if j not in tested.factors)
            for index, term in enumerate(self._plan.terms)
            if index != term_index
            and term.columns == tested.columns
            and self._contrasted[term_index] <= set(term.factors)
            and not set(term.factors) < set(tested.factors)
        }
        scale = math.lcm(*cells.values())
        np.fill_diagonal(contrasts[:, rows], scale)
        for index, count in cells.items():
            contrasts[:, self.term_slices[index]] = self._summed(term_index, index) * (
                scale / count
            )
        return contrasts

    def _summed(self, tested: int, other: int) -> Floats:
        """What the other term's columns add to each effect of the tested term, over all cells."""
        row_levels, row_columns = self._positions(tested)
        levels, columns = self._positions(other)
        block = (row_columns[:, None] == columns).astype(np.float64)
        for factor, level in levels.items():
            if factor in row_levels:
                effect = (row_levels[factor][:, None] == level).astype(np.float64)
                block *= effect - (level == 0) if factor in self._contrasted[tested] else effect
        return np.asarray(block)

    def _positions(self, index: int) -> tuple[dict[int, Floats], Floats]:
        """For each column of a term, the rank of each factor's level, and the dense column."""
        sizes = self._variable_sizes(index)
        positions = np.arange(math.prod(sizes), dtype=np.float64)
        levels, columns, stride = {}, np.zeros_like(positions), 1
        for factor, size in zip(_variable_factors(self._plan.terms[index]), sizes, strict=True):
            positions, position = np.divmod(positions, max(size, 1))
            if factor is None:
                columns += stride * position
                stride *= size
            else:
                levels[factor] = position + (factor in self._contrasted[index])
        return levels, columns

    def _variable_sizes(self, index: int) -> list[int]:
        term = self._plan.terms[index]
        return [
            count
            if factor is None
            else max(0, len(self._labels[factor]) - (factor in self._contrasted[index]))
            for (_, count), factor in zip(term.variables, _variable_factors(term), strict=True)
        ]

    def _describe(self, term: Term, contrasted: set[int]) -> TermFields:
        products = [self._plan.column_names[column - 1] for column in term.columns if column]
        if not term.factors:
            return term.name, term.columns, [(-1, False, products)]
        numeric = iter(_numeric_parts(term, products))
        variables = [
            (-1, False, next(numeric)) if factor is None else (factor, factor in contrasted, [name])
            for (name, _), factor in zip(term.variables, _variable_factors(term), strict=True)
        ]
        return term.name, term.columns, variables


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


def _variable_factors(term: Term) -> list[int | None]:
    """For each variable of a term, its factor, or None for numbers."""
    factors = iter(term.factors)
    return [None if count else next(factors) for _, count in term.variables]


def _contrasted_factors(plan: Plan) -> list[set[int]]:
    """For each term, the factors coded by contrasts.

    By R's rule these are the ones whose removal leaves nothing, or leaves part of an earlier term.
    Without an intercept, the first factor of all is coded in full.
    """
    result: list[set[int]] = []
    holders: dict[str, set[int]] = {}
    needs_full = not plan.intercept
    for index, term in enumerate(plan.terms):
        names = [name for name, _ in term.variables]
        result.append(set())
        for name, factor in zip(names, _variable_factors(term), strict=True):
            if factor is None:
                continue
            rest = sorted((holders.get(other, set()) for other in names if other != name), key=len)
            if not needs_full and (not rest or set.intersection(*rest)):
                result[-1].add(factor)
            needs_full = False
        for name in names:
            holders.setdefault(name, set()).add(index)
    return result


def _numeric_parts(term: Term, dense_names: Sequence[str]) -> list[list[str]]:
    """The column names of each numeric variable, read back from those of their products."""
    numeric = [(name, count) for name, count in term.variables if count]
    parts: list[dict[str, None]] = [{} for _ in numeric]
    for rest in dense_names:
        for found, (name, count) in zip(parts, numeric, strict=True):
            end = len(name) if count == 1 else rest.find("]", len(name)) + 1
            found[rest[:end]] = None
            rest = rest[end + 1 :]
    return [list(found) for found in parts]
