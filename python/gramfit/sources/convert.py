"""What a table's column holds, and its conversion to what a plan asks for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..plan import Input, Kind
from . import written
from .base import Column, TextOptions
from .series import SAMPLE_ROWS, Series
from .values import (
    Levels,
    Masked,
    UnusableType,
    Values,
    array_of,
    kind_of,
    relabel,
    spell,
    with_gaps,
)

_PLURALS = {"number": "numbers", "text": "text", "boolean": "true and false", "date": "dates"}
_DTYPES_OF_KIND = {"number": "fiumb", "boolean": "b", "date": "M", "text": ""}


class BadValue(Exception):
    """The arguments are the row within the stretch, and what is wrong."""


class SeriesColumn(Column):
    """A column whose kind is found only if it is asked for, since text must be read to tell."""

    blocks: Callable[[], Iterable[Series]]
    options: TextOptions

    def __init__(
        self,
        name: str,
        is_index: bool,
        blocks: Callable[[], Iterable[Series]],
        options: TextOptions,
    ) -> None:
        vars(self).update(name=name, is_index=is_index, blocks=blocks, options=options)

    @cached_property
    def kind(self) -> Kind | None:  # type: ignore[override]
        try:
            return _find_kind(self.blocks(), self.options)
        except UnusableType:
            return None

    @cached_property
    def declared_levels(self) -> tuple[str, ...]:  # type: ignore[override]
        for series in self.blocks() if self.kind == "text" else ():
            if (levels := series.declared_levels()) or not series.is_categorical or series.rows:
                return levels
        return ()


def _find_kind(blocks: Iterable[Series], options: TextOptions) -> Kind:
    """Text that is all numerals was made text on purpose, and is a factor. With a word or a mark
    for missing among them, wherever it stands, it is numbers that some reader gave up on."""
    numerals: list[str] = []
    for series in blocks:
        for start in range(0, max(series.rows, 1), SAMPLE_ROWS):
            values = series.read(start, min(start + SAMPLE_ROWS, series.rows))
            if not isinstance(values, Levels):
                return kind_of(values)
            if series.is_categorical:
                return "text"
            if not written.are_numerals(values.labels, options):
                sample = numerals + _sample(values)
                if kind := written.written_kind(sample, options):
                    return "text" if kind == "boolean" else kind
            elif len(numerals) < SAMPLE_ROWS:
                numerals += _sample(values)
    return "text" if numerals else "number"


def _sample(values: Levels) -> list[str]:
    return [values.labels[code] for code in values.codes.tolist() if code >= 0]


def can_borrow(series: Series, wanted: Input) -> bool:
    return (
        series.array is not None
        and wanted.role != "verbatim"
        and series.array.dtype.kind in _DTYPES_OF_KIND[wanted.kind]
    )


def convert(values: Values, wanted: Input, options: TextOptions) -> NDArray[Any] | Levels:
    """Values of the wanted kind, where that is safe. The core labels numbers that are levels."""
    if isinstance(values, Levels):
        return _from_text(values, wanted, options)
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
    if wanted.role == "level" and isinstance(values, Masked) and array.dtype.kind in "iu":
        if max(int(array.max(initial=0)), -int(array.min(initial=0))) > 2**53:
            return spell(values)
    return with_gaps(values)


def _from_text(values: Levels, wanted: Input, options: TextOptions) -> NDArray[Any] | Levels:
    codes, labels = values
    if wanted.kind == "text" and wanted.role == "level":
        if options.na_values is None:
            return values
        return relabel(codes, [None if label in options.na_values else label for label in labels])
    if not labels:
        return np.full(len(codes), np.nan)
    try:
        numbers, words = written.parse(labels, wanted.kind, options, strict=wanted.role == "number")
    except written.BadLabel as error:
        position, fault = error.args
        row = int(np.argmax(codes == position))
        raise BadValue(row, f"holds {labels[position][:80]!r}, which {fault}") from None
    if wanted.role == "number":
        return np.append(numbers, np.nan)[codes]
    spelt = [None if value != value else _core.number_label(value) for value in numbers.tolist()]
    for position in words:
        spelt[position] = labels[position]
    return relabel(codes, spelt)
