"""The values that labels stand for. The sums label numbers, booleans and dates by number."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .plan import Kind


def composed(text: str) -> str:
    """The one spelling of text that Unicode can write in several ways, as it can é."""
    return unicodedata.normalize("NFC", text)


def merged_order(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    """The first order, with each new level before the known one that follows it in the second."""
    before: dict[str, list[str]] = {label: [] for label in first}
    waiting: list[str] = []
    for label in second:
        if label in before:
            before[label], waiting = waiting, []
        else:
            waiting.append(label)
    return (*(each for label, new in before.items() for each in (*new, label)), *waiting)


def number_of(label: str) -> int | float | None:
    """None for a word. Whole numbers stay exact."""
    with suppress(ValueError):
        number = int(label) if label.lstrip("-").isdecimal() else float(label)
        # Python alone reads 1_0 as ten.
        if number == number and "_" not in label:
            return number
    return None


def parts_of(label: str) -> list[str]:
    """The labels that the core has joined in the label of a group by several columns."""
    if "\\" not in label:
        return label.split(", ")
    return [
        re.sub(r"(?s)\\(.)", r"\1", part)
        for part in re.findall(r"(?s)((?:[^\\,]|\\.)*), ", f"{label}, ")
    ]


def key_of(label: str, kind: Kind | tuple[Kind, ...]) -> Any:
    """The label itself if it is text, or a word in a column of numbers."""
    if isinstance(kind, tuple):
        return tuple(map(key_of, parts_of(label), kind))
    if kind == "text" or (number := number_of(label)) is None:
        return label
    if kind != "date":
        return bool(number) if kind == "boolean" else number
    try:
        if isinstance(number, int):
            return date(1970, 1, 1) + timedelta(days=number)
        # Far from 1970, a count of days holds milliseconds but not microseconds.
        if (milliseconds := round(number * 86_400e3)) / 86_400e3 == number:
            return datetime(1970, 1, 1) + timedelta(milliseconds=milliseconds)
        return datetime(1970, 1, 1) + timedelta(days=number)
    except OverflowError:
        return label


def show_level(label: str, kind: Kind) -> str:
    """A level as the user knows it."""
    if kind in ("text", "number"):
        return label
    return str(key_of(label, kind)).removesuffix(" 00:00:00")


def by_value(label: str) -> tuple[float, str]:
    """The order of labels that are not text. Words among numbers come last."""
    number = number_of(label)
    return (math.inf if number is None else number), label


def canonical_key(key: Any, kind: Kind | tuple[Kind, ...]) -> Any:
    """A date may be given as text or as any library's date, and a category of numbers as one."""
    if isinstance(kind, tuple):
        is_whole = isinstance(key, tuple) and len(key) == len(kind)
        return tuple(map(canonical_key, key, kind)) if is_whole else key
    if kind == "text" and isinstance(key, int | np.integer):
        return str(key)
    if kind == "text" and isinstance(key, str):
        return composed(key)
    if kind == "boolean" and isinstance(key, str):
        return {"true": True, "t": True, "false": False, "f": False}.get(key.lower(), key)
    if kind == "date" and isinstance(key, str | date | np.datetime64):
        with suppress(ValueError):
            days = np.array(key, "datetime64[us]").astype(np.int64) / 86_400e6
            return key_of(_core.number_label(float(days)), kind)
    return key


def ordered_keys(
    labels: Sequence[str], kind: Kind | tuple[Kind, ...]
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Each label's key, and the order that sorts them."""
    if kind == "number" and "_" not in "".join(labels):
        with suppress(ValueError, OverflowError):
            whole = np.fromiter(map(int, labels), np.int64, len(labels))
            return whole, np.argsort(whole)
    values: Sequence[Any] = labels
    keys = np.array(labels, object)
    if isinstance(kind, tuple):
        columns = map(ordered_keys, zip(*map(parts_of, labels), strict=True), kind)
        parts = [(own, _ranks(own, order)) for own, order in columns]
        keys = np.fromiter(zip(*(own.tolist() for own, _ in parts), strict=True), object)
        return keys, np.lexsort([ranks for _, ranks in reversed(parts)])
    if kind != "text":
        values = list(map(by_value, labels))
        keys[:] = [key_of(label, kind) for label in labels]
    return keys, np.array(sorted(range(len(labels)), key=values.__getitem__), np.intp)


def _ranks(keys: NDArray[Any], order: NDArray[np.intp]) -> NDArray[np.intp]:
    """Equal keys share a rank."""
    ranks = np.zeros(len(keys), np.intp)
    ranks[order[1:]] = np.cumsum(keys[order[1:]] != keys[order[:-1]])
    return ranks
