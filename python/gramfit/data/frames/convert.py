"""The conversion of a table's column to what a plan asks for."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...plan import Input
from ..base import CodesAreText
from ..options import TextOptions
from .series import Series, stretches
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


def find_examples(blocks: Iterable[Series], wanted: Input, options: TextOptions) -> list[str]:
    """Texts that show how a column spells its dates or numbers, so that all its parts agree."""
    if wanted.kind not in ("date", "number") or wanted.role == "verbatim":
        return []
    with suppress(UnusableType):  # It is reported when the column is read.
        for values in (values for series in blocks for values in stretches(series)):
            if not isinstance(values, Levels):
                break
            texts = values.labels
            if (
                texts
                and not _core.csv.parse(texts, wanted.kind, options.native, (), wanted.unit)[1]
            ):
                return texts
    return []


def can_borrow(series: Series, wanted: Input, options: TextOptions) -> bool:
    return (
        series.array is not None
        and wanted.role != "verbatim"
        and series.array.dtype.kind in _DTYPES_OF_KIND[wanted.kind]
        and wanted.spelling != "version1"
        and not options.missing_numbers
    )


def are_final(labels: _core.labels.Labels, wanted: Input, options: TextOptions) -> bool:
    """Whether `convert` would leave these labels as they are."""
    if wanted.role != "level" or options.na_values is not None:
        return False
    if wanted.kind != "text":
        return wanted.kind == "number" and labels.largest_byte() < 0
    # The UTF-8 of combining marks starts at 0xCC.
    return labels.largest_byte() < (0xCC if wanted.spelling == "NFC" else 0x80)


def convert(values: Values, wanted: Input, options: TextOptions, examples: list[str]) -> Values:
    """Values of the wanted kind, where that is safe. The core labels numbers that are levels."""
    if isinstance(values, Levels):
        return _from_text(values, wanted, options, examples)
    dtype, found = array_of(values).dtype, kind_of(values)
    if dtype.kind in "fiu" and (markers := options.missing_numbers):
        values = _without(markers, values)
    if dtype.kind not in _DTYPES_OF_KIND[wanted.kind]:
        filled = with_gaps(values)
        misfits = filled == filled
        if found == "number" and wanted.kind == "boolean":
            misfits &= (filled != 0) & (filled != 1)
        # A number has lost its spelling: 2134 may or may not be the level "02134".
        elif wanted.kind == "text" and not (
            misfits.any() and (wanted.is_strict or found == "boolean")
        ):
            return spell(values)
        if misfits.any():
            raise BadValue(
                int(misfits.argmax()),
                f"holds {_PLURALS[found]}, but the model was made for {_PLURALS[wanted.kind]} "
                "there. Give the column the same type in all the data.",
            )
    elif wanted.spelling == "version1" and dtype.name.endswith("[ns]"):
        times = with_gaps(values)
        return np.where(np.isnat(times), np.nan, times.astype(np.int64) / 86_400e9)
    return values


def _without(markers: Sequence[float], values: NDArray[Any] | Masked) -> Masked:
    array = array_of(values)
    with np.errstate(over="ignore"):  # A float32 holds -99.9 rounded to its own precision.
        missing = np.isin(
            array, np.array(markers, array.dtype if array.dtype.kind == "f" else float)
        )
    return Masked(array, missing | values.missing if isinstance(values, Masked) else missing)


def _from_text(values: Levels, wanted: Input, options: TextOptions, examples: list[str]) -> Values:
    codes, texts = values
    if wanted.kind == "text" and wanted.role == "level":
        labels = _normalized(texts, wanted)
        if options.na_values is None:
            return Levels(codes, labels)
        missing = set(_normalized(options.na_values, wanted))
        return relabel(codes, [None if label in missing else label for label in labels])
    if not texts:
        return np.full(len(codes), np.nan)
    if wanted.role == "number":
        numbers, faults = _core.csv.parse(texts, wanted.kind, options.native, examples, wanted.unit)
        _refuse(values, faults)
        return np.append(numbers, np.nan)[codes]
    spelt, words, faults = _core.csv.label(texts, wanted.kind, options.native, examples)
    _refuse(values, faults)
    if wanted.is_strict and words:
        raise CodesAreText("", wanted.name, repr(texts[words[0]][:80]))
    if wanted.is_strict and wanted.kind == "number" and not options.decimal:
        first: dict[str | None, str] = {}
        for label, text in zip(spelt, texts, strict=True):
            if label is not None and first.setdefault(label, text) != text:
                raise CodesAreText("", wanted.name, f"both {first[label]!r} and {text!r}")
    for position in words:
        spelt[position] = _normalized([texts[position]], wanted)[0]
    return relabel(codes, spelt)


def _normalized(texts: Sequence[str], wanted: Input) -> list[str]:
    if wanted.spelling == "version1" or all(map(str.isascii, texts)):
        return list(texts)
    return [unicodedata.normalize(wanted.spelling, text) for text in texts]


def _refuse(values: Levels, faults: dict[int, str]) -> None:
    if faults:
        row = int(np.isin(values.codes, list(faults)).argmax())
        code = values.codes[row]
        raise BadValue(row, f"holds {values.labels[code][:80]!r}, which {faults[code]}")
