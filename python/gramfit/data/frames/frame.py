"""Named columns in memory. Every kind of frame, and each block of a binary file, is one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import Any, TypeAlias

from ... import _core
from ...errors import DataError, error_in
from ...names import is_unnamed_index, positions_of
from ...plan import Input
from ..base import CodesAreText, Column, Data
from ..options import NO_OPTIONS, TextOptions, n_rows_refusal
from .convert import BadValue, are_final, can_borrow, convert, find_examples
from .series import Series, SeriesColumn
from .values import (
    Encoded,
    Levels,
    UnusableType,
    Values,
    for_core,
    has_lost_digits,
    in_seconds,
    relabel,
)

Examples: TypeAlias = dict[str, list[str]]
"""By column, texts that settle how its numbers or dates are read."""

VALUES_PER_PART = 1 << 20
_FEW_ROWS = 4096


class Frame(Data):
    """`make_series` is called once for each column in use. Errors count rows from `first_row`."""

    rows: int
    options = NO_OPTIONS
    name = ""
    first_row = 0
    index_names: Collection[str] = ()
    examples: Examples | None = None
    """For a table that is part of larger data, that data's `find_examples`."""
    is_empty_text_missing = False
    """As in a text file. Otherwise it is a level."""

    def __init__(
        self, names: Sequence[str], make_series: Callable[[int], Series], rows: int
    ) -> None:
        self.names = names
        self.rows = rows
        made: dict[int, Series] = {}

        def series(position: int) -> Series:
            if position not in made:
                made[position] = make_series(position)
            return made[position]

        # Unlike a method, it lets the columns refer to it without keeping the table in a cycle.
        self.series = series

    def placed(
        self,
        options: TextOptions,
        name: str = "",
        first_row: int = 0,
        examples: Examples | None = None,
    ) -> Frame:
        if options.n_rows is not None:
            raise n_rows_refusal(name)
        self.options, self.name, self.first_row, self.examples = options, name, first_row, examples
        return self

    def _find_columns(self) -> Sequence[Column]:
        return [
            SeriesColumn(
                name,
                self.is_index(position),
                partial(_one_block, self.series, position),
                self.options,
            )
            for position, name in enumerate(self.names)
        ]

    def is_index(self, position: int) -> bool:
        name = self.names[position]
        return name in self.index_names or is_unnamed_index(name, position)

    def positions(self, wanted: Sequence[str]) -> list[int]:
        return positions_of(wanted, self.names, self.name)

    def stored_type(self, name: str) -> Any:
        return self.series(*self.positions([name])).stored_type()

    def select(self, inputs: Sequence[Input]) -> list[Series]:
        return list(map(self.series, self.positions([wanted.name for wanted in inputs])))

    def find_examples(self, series: Sequence[Series], inputs: Sequence[Input]) -> Examples:
        return {
            wanted.name: find_examples([each], wanted, self.options)
            for each, wanted in zip(series, inputs, strict=True)
            if each.array is None
        }

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        series = self.select(inputs)
        if self.examples is None and self.rows > _FEW_ROWS:
            self.examples = self.find_examples(series, inputs)
        is_cheap = self.rows <= _FEW_ROWS or all(
            map(can_borrow, series, inputs, repeat(self.options))
        )
        if inputs and is_cheap and self.size is None:
            yield self.load(series, inputs, 0, self.rows)
        else:
            size = 8 * self.rows * len(inputs) if self.size is None else self.size
            load = partial(self.load, series, inputs)
            yield _core.deferred_source(load, self.rows, max(len(inputs), 1), size)

    def open_copies(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        """As `open`, for a table whose memory is reused as soon as the next one is asked for."""
        if not inputs:
            yield from self.open(inputs)
            return
        series = self.select(inputs)
        step = max(_FEW_ROWS, VALUES_PER_PART // len(inputs))
        for start in range(0, self.rows, step):
            yield self.load(series, inputs, start, min(start + step, self.rows), copy=True)

    def load(
        self,
        series: Sequence[Series],
        inputs: Sequence[Input],
        start: int,
        stop: int,
        *,
        copy: bool = False,
    ) -> _core.Source:
        """Some rows of `series`, converted now."""
        columns = [self._read(*pair, start, stop) for pair in zip(series, inputs, strict=True)]
        as_levels = [
            position
            for position, wanted in enumerate(inputs)
            if wanted.role == "level" and not isinstance(columns[position], Levels | Encoded)
        ]
        arrays = [for_core(values, copy=copy) for values in columns]
        return _core.array_source(arrays, as_levels, self.name, self.first_row + start)

    def _read(self, series: Series, wanted: Input, start: int, stop: int) -> Values | Encoded:
        try:
            if wanted.role == "verbatim":
                return series.spell(start, stop)
            if can_borrow(series, wanted, self.options):
                return series.read(start, stop)
            text = None if series.holds_durations else series.encode(start, stop)
            may_have_gaps = self.is_empty_text_missing and (not text or text.labels.has_empty())
            if text and not may_have_gaps and are_final(text.labels, wanted, self.options):
                return text
            values = text.decoded() if text else series.read(start, stop)
            if may_have_gaps and isinstance(values, Levels):
                values = relabel(values.codes, [label or None for label in values.labels])
            if series.holds_durations and wanted.spelling != "version1":
                assert isinstance(values, Levels)
                values = Levels(values.codes, in_seconds(values.labels))
            if wanted.role == "level" and has_lost_digits(values):
                values, wanted = series.spell(start, stop), replace(wanted, is_strict=False)
            return convert(values, wanted, self.options, (self.examples or {}).get(wanted.name, []))
        except BadValue as error:
            row, fault = error.args
            place = f"row {self.first_row + start + row}"
            place = f"{self.name}, {place}" if self.name else place
            raise DataError(f"{place}: column {wanted.name!r} {fault}") from None
        except CodesAreText as error:
            raise CodesAreText(self.name, *error.args[1:]) from None
        except UnusableType as error:
            raise error_in(
                self.name,
                f"column {wanted.name!r} holds {error}. Only numbers, text, booleans, dates and "
                "times can be used.",
            ) from None


def _one_block(series: Callable[[int], Series], position: int) -> list[Series]:
    return [series(position)]
