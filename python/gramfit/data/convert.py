"""What a table's column holds, and its conversion to what a plan asks for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..plan import Input, Kind
from .base import Column, TextOptions
from .series import SAMPLE_ROWS, Series
from .values import Levels, UnusableType, Values, array_of, kind_of, relabel, spell, with_gaps

_PLURALS = {"number": "numbers", "text": "text", "boolean": "true and false", "date": "dates"}
_DTYPES_OF_KIND = {"number": "fiumb", "boolean": "b", "date": "M", "text": ""}
_WHOLE = re.compile(r"(-?)0*([0-9]+)(?:\.0*)?")


class BadValue(Exception):
    """The arguments are the row within the stretch, and what is wrong."""


class SeriesColumn(Column):
    """A column whose kind is found only if it is asked for, since text must be read to tell."""

    blocks: Callable[[], Iterable[Series]]
    options: TextOptions
    _finding: tuple[Kind | None, bool] | None = None

    def __init__(
        self,
        name: str,
        is_index: bool,
        blocks: Callable[[], Iterable[Series]],
        options: TextOptions,
    ) -> None:
        vars(self).update(name=name, is_index=is_index, blocks=blocks, options=options)

    def _find(self) -> tuple[Kind | None, bool]:
        # Python 3.11's cached_property takes a lock, which a small fit would feel.
        if self._finding is None:
            finding: tuple[Kind | None, bool]
            try:
                finding = _find_kind(self.blocks(), self.options)
            except UnusableType:
                finding = None, False
            vars(self)["_finding"] = finding
            return finding
        return self._finding

    @property
    def kind(self) -> Kind | None:
        return self._find()[0]

    def is_doubtful(self) -> bool:
        return self._find()[1]

    @property
    def declared_levels(self) -> tuple[str, ...]:
        return self._levels if self.kind == "text" else ()

    @cached_property
    def _levels(self) -> tuple[str, ...]:
        for series in self.blocks():
            if (levels := series.declared_levels()) or not series.is_categorical or series.rows:
                return levels
        return ()


def _stretches(blocks: Iterable[Series]) -> Iterator[tuple[Series, Values]]:
    for series in blocks:
        for start in range(0, max(series.rows, 1), SAMPLE_ROWS):
            yield series, series.read(start, min(start + SAMPLE_ROWS, series.rows))


def _find_kind(blocks: Iterable[Series], options: TextOptions) -> tuple[Kind, bool]:
    """The kind, and whether it is in doubt.

    Text that is all numerals was made text on purpose, and is a factor. With a word or a mark for
    missing among them, wherever it stands, it is numbers that some reader gave up on.
    """
    numerals: list[str] = []
    for series, values in _stretches(blocks):
        if not isinstance(values, Levels):
            return kind_of(values), False
        if series.is_categorical:
            return "text", False
        from .text import strings

        if not _are_numerals(values.labels, options):
            if kind := strings.written_kind(numerals + _texts(values), options):
                return "text" if kind == "boolean" else kind, False
        elif len(numerals) < SAMPLE_ROWS:
            numerals += _texts(values)
    return "text" if numerals else "number", True


def _are_numerals(labels: list[str], options: TextOptions) -> bool:
    """Whether all are digits and signs that no option asks to have read as numbers or dates."""
    is_asked = options.decimal or options.thousands or options.date_format
    return not is_asked and "" not in labels and not _core.csv.tally(labels)[0]


def _texts(values: Levels) -> list[str]:
    return [values.labels[code] for code in values.codes.tolist() if code >= 0]


def find_sample(blocks: Iterable[Series], wanted: Input, options: TextOptions) -> list[str]:
    """Texts that show how a column spells its dates or numbers, so that all its parts agree."""
    if wanted.kind not in ("date", "number") or wanted.role == "verbatim":
        return []
    with suppress(UnusableType):  # It is reported when the column is read.
        for _, values in _stretches(blocks):
            if not isinstance(values, Levels):
                break
            from .text import strings

            if values.labels and not strings.parse(values.labels, wanted.kind, options, [])[1]:
                return values.labels
    return []


def can_borrow(series: Series, wanted: Input) -> bool:
    return (
        series.array is not None
        and wanted.role != "verbatim"
        and series.array.dtype.kind in _DTYPES_OF_KIND[wanted.kind]
    )


def convert(values: Values, wanted: Input, options: TextOptions, sample: list[str]) -> Values:
    """Values of the wanted kind, where that is safe. The core labels numbers that are levels."""
    if isinstance(values, Levels):
        return _from_text(values, wanted, options, sample)
    array, found = array_of(values), kind_of(values)
    if array.dtype.kind not in _DTYPES_OF_KIND[wanted.kind]:
        filled = with_gaps(values)
        misfits = filled == filled
        if found == "number" and wanted.kind == "boolean":
            misfits &= (filled != 0) & (filled != 1)
        elif found != "boolean" and wanted.kind == "text":
            return spell(values)
        if misfits.any():
            raise BadValue(
                int(misfits.argmax()),
                f"holds {_PLURALS[found]}, but the model was made for {_PLURALS[wanted.kind]} "
                "there. Give the column the same type in all the data.",
            )
    return values


def _from_text(
    values: Levels, wanted: Input, options: TextOptions, sample: list[str]
) -> NDArray[Any] | Levels:
    codes, labels = values
    if wanted.kind == "text" and wanted.role == "level":
        if options.na_values is None:
            return values
        return relabel(codes, [None if label in options.na_values else label for label in labels])
    if not labels:
        return np.full(len(codes), np.nan)
    from .text import strings

    numbers, faults = strings.parse(labels, wanted.kind, options, sample)
    # As levels, numbers may have words among them.
    if faults and (wanted.role == "number" or wanted.kind != "number"):
        row = int(np.isin(codes, list(faults)).argmax())
        raise BadValue(row, f"holds {labels[codes[row]][:80]!r}, which {faults[codes[row]]}")
    if wanted.role == "number":
        return np.append(numbers, np.nan)[codes]
    spelt = [None if value != value else _core.number_label(value) for value in numbers.tolist()]
    for position in np.flatnonzero(np.abs(numbers) >= 2**53).tolist():
        if whole := _WHOLE.fullmatch(labels[position]):
            spelt[position] = whole[1] + whole[2]
    for position in faults:
        spelt[position] = labels[position]
    return relabel(codes, spelt)
