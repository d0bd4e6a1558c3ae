"""The rule that decides the kind of values written as text: in files, frames or folders' names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from ... import _core
from ...plan import Kind
from ..base import Finding, TextOptions
from ..series import SAMPLE_ROWS
from ..values import Levels
from . import dates
from .options import checked, markers
from .parsing import formats, parse


def count_words(tally: _core.csv.Tally, options: TextOptions) -> _core.csv.WordCounts:
    return tally.count_words(markers(options), dates.patterns(options))


def kind_in_file(
    tally: _core.csv.Tally, words: _core.csv.WordCounts, options: TextOptions, values: Iterable[str]
) -> Finding:
    """Numbers or dates with some stray words are still that, so that the word is reported and does
    not turn the column into a factor. As a category, such numbers are codes, and so text.

    Some `values` as written show whether numbers such as 20240131 follow `date_format`.
    """
    kind: Kind = "text"
    if tally.numbers and dates.are_in_given_format(values, options):
        kind = "date"
    elif not words.distinct:
        return Finding("number", "number", is_doubtful=not tally.numbers)
    elif words.are_booleans and not tally.numbers:
        kind = "boolean"
    elif 2 * words.dates >= words.distinct + tally.distinct_numbers:
        kind = "date"
    elif (
        tally.distinct_numbers + words.amounts >= words.others
        or tally.numbers + words.amount_rows > words.other_rows
    ):
        return Finding("number", "text")
    return Finding(kind, kind)


def kind_in_frame(stretches: Iterable[Levels], options: TextOptions) -> Finding:
    """As in a file, except that plain numerals were made text on purpose, and are a factor.

    With a word or a mark for missing among them, wherever it stands, or spelt like 2,5, they are
    numbers that some reader gave up on.
    """
    options = checked(options)
    asks_for_values = options.decimal or options.date_format
    total = _core.csv.Tally()
    for codes, labels in stretches:
        tally = _core.csv.Tally(labels, np.bincount(codes + 1)[1:].tolist())
        is_plain = not (asks_for_values or tally.distinct_words or tally.formatted or "" in labels)
        if not is_plain or total.numbers < SAMPLE_ROWS:
            total.merge(tally)
        if not is_plain:
            found = kind_in_file(total, count_words(total, options), options, labels)
            if found.kind == "number" and not options.decimal and _are_codes(labels, options):
                found = found._replace(category_kind="text")
            if not found.is_doubtful:
                return found
    return Finding("text", "text") if total.numbers else Finding("number", "number", True)


def _are_codes(texts: Sequence[str], options: TextOptions) -> bool:
    """Whether some, such as 007, would change if they were labelled as numbers."""
    labels = _core.csv.label(texts, *formats(texts, "number", options, ()))[0]
    return any(label not in (None, text) for label, text in zip(labels, texts, strict=True))


def kind_of_distinct(values: Sequence[str]) -> Finding:
    """Of values that are all known, such as the keys of folders: any misfit makes them text."""
    options, tally = TextOptions(), _core.csv.Tally(values)
    kind = kind_in_file(tally, count_words(tally, options), options, values).kind
    if kind is None or kind == "text":
        return Finding("text", "text")
    numbers, faults = parse(values, kind, options, values)
    if faults:
        return Finding("text", "text")
    present = numbers[numbers == numbers]
    has_namesakes = kind == "number" and len(np.unique(present)) < len(present)
    return Finding(kind, "text" if has_namesakes else kind)
