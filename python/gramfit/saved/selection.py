"""How a model's terms were chosen, to its record and back."""

from __future__ import annotations

from itertools import pairwise

from ..estimators.selection_path import Selection
from .records import SelectionRecord
from .values import copy_as, require


def describe_selection(selection: Selection | None) -> SelectionRecord | None:
    return None if selection is None else copy_as(SelectionRecord, selection)


def build_selection(record: SelectionRecord | None) -> Selection | None:
    if record is None:
        return None
    steps = pairwise(record.subsets if record.method != "best" else ())
    require(
        all(each.sse >= 0 for each in record.subsets)
        and all(len(set(one.terms) ^ set(two.terms)) == 1 for one, two in steps),
        "its steps of selection are not possible",
    )
    return copy_as(Selection, record)
