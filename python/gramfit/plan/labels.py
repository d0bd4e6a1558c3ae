"""The keys of groups: the values that their labels in the sums stand for."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .plan import Kind


def key_of(label: str, kind: Kind) -> Any:
    """The label itself if it is text, or a word in a column of numbers."""
    if kind == "text":
        return label
    try:
        number = int(label) if label.lstrip("-").isdecimal() else float(label)
        if kind != "date":
            return bool(number) if kind == "boolean" else number
        if isinstance(number, int):
            return date(1970, 1, 1) + timedelta(days=number)
        # A count of days does not hold microseconds.
        return datetime(1970, 1, 1) + timedelta(milliseconds=round(number * 86_400e3))
    except (ValueError, OverflowError):
        return label


def canonical_key(key: Any, kind: Kind) -> Any:
    """A date may be given as text, or as any library's date."""
    if kind == "date" and isinstance(key, str | date | np.datetime64):
        with suppress(ValueError):
            days = np.array(key, "datetime64[us]").astype(np.int64) / 86_400e6
            return key_of(_core.number_label(float(days)), kind)
    return key


def ordered_keys(labels: Sequence[str], kind: Kind) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Each label's key, and the order that sorts them."""
    if kind == "number":
        with suppress(ValueError, OverflowError):
            whole = np.fromiter(map(int, labels), np.int64, len(labels))
            return whole, np.argsort(whole)
    values: Sequence[Any] = labels
    keys = np.array(labels, object)
    if kind != "text":
        # Dates do not compare with times, nor numbers with the odd word among them.
        values = [(isinstance(x := key_of(label, "number"), str), x) for label in labels]
        keys[:] = [key_of(label, kind) for label in labels]
    return keys, np.array(sorted(range(len(labels)), key=values.__getitem__), np.intp)
