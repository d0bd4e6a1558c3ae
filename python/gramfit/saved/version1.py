"""The migration from the JSON of format version 1 to that of version 2."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any
from unicodedata import is_normalized

import numpy as np
from numpy.typing import NDArray

from .document import build_sample
from .records import Document
from .sums import TableShape, split_arrays
from .values import decode, encode, require
from .version1_fit import migrate_covariance, migrate_fit

_MICROSECONDS = 86_400_000_000  # in a day
_FINE_DURATION = r"-?\d+ (milli|micro|nano)seconds"
_ARRAYS = {"strata": NDArray[np.int64], "cells": NDArray[np.int32], "values": NDArray[np.float64]}


def migrate(old: dict[str, Any]) -> dict[str, Any]:
    """Both are without `format`, `version` and `sha256`."""
    new = {name: old[name] for name in ("kind", "coefficients")}
    new["settings"] = old["settings"] or {}
    if (sums := old["sums"]) is not None:
        new["specification"] = _specification(**sums["recipe"])
        new["sums"] = _sums(sums["state"], sums["recipe"]["plan"])
        plan = new["specification"]["plan"]
        plan["inputs"] = [
            each | {"spelling": _spelling(each, _labels(slot, sums))}
            for slot, each in enumerate(plan["inputs"])
        ]
        new["files"] = [{"name": name, "fingerprint": digest} for name, digest in sums["files"]]
    if old["fit"] is not None:
        new["fit"] = migrate_fit(old)
        if old["fit"]["sandwiches"] and (sample := build_sample(decode(new, Document, ""))):
            new["fit"]["covariance"] = migrate_covariance(old, new["fit"], sample)
    return new


def _specification(plan: dict[str, Any], qr: bool, **same: Any) -> dict[str, Any]:
    return {"plan": _plan(**plan), "solver": "qr" if qr else "cholesky", **same}


def _plan(steps: list[Any], group: int | None, cluster: int | None, **same: Any) -> dict[str, Any]:
    return {
        "steps": [_step(**step) for step in steps],
        "by": [] if group is None else [group],
        "clusters": [] if cluster is None else [cluster],
        **same,
    }


def _step(function: object, **same: Any) -> dict[str, Any]:
    require(function is None, "it calls a function")
    return same


def _labels(slot: int, sums: dict[str, Any]) -> list[str]:
    """Every label that the file has for the values of an input."""
    plan, state = sums["recipe"]["plan"], sums["state"]
    lists = [step["labels"] for step in plan["steps"] if step["arguments"] == [slot]]
    lists += [state[f"{role}s"] for role in ("group", "fold") if plan[role] == slot]
    for factor, levels in zip(plan["factors"], state["levels"], strict=True):
        if factor["slot"] == slot:
            lists += [levels, factor["declared_levels"], [factor["baseline"]]]
    return [label for each in lists for label in each if label is not None]


def _spelling(column: dict[str, Any], labels: list[str]) -> str:
    """The spelling under which later rows find the old labels, which are never changed."""
    if column["role"] != "level" or column["kind"] == "boolean":
        return "NFC"
    # Categorical durations were labelled in the unit that they were stored in.
    if column["kind"] == "text" and not any(re.fullmatch(_FINE_DURATION, x) for x in labels):
        for form in ("NFC", "NFD"):
            if all(is_normalized(form, label) for label in labels):
                return form
    if column["kind"] == "date" and all(map(_is_whole_microseconds, labels)):
        return "NFC"
    return "version1"


def _is_whole_microseconds(label: str) -> bool:
    try:
        days = float(label)
    except ValueError:
        return True
    return not math.isfinite(days) or round(Fraction(days) * _MICROSECONDS) / _MICROSECONDS == days


def _sums(state: dict[str, Any], plan: dict[str, Any]) -> Any:
    arrays = state | {name: decode(state[name], kind, name) for name, kind in _ARRAYS.items()}
    width = len(plan["columns"]) + 1
    return encode(split_arrays(arrays, width, _tables(plan["terms"], width)))


def _tables(terms: list[Any], width: int) -> list[TableShape]:
    """The tables of cells, which version 1 did not list but derived from the terms like this."""
    columns_of: dict[tuple[int, ...], set[int]] = {(): set(range(width))}
    for term in terms:
        columns_of.setdefault(tuple(sorted(term["factors"])), set()).update(term["columns"])
    sides: dict[tuple[int, ...], tuple[set[int], set[int]]] = {}
    for first, second in combinations_with_replacement(sorted(columns_of), 2):
        if factors := tuple(sorted({*first, *second})):
            smaller, larger = sorted((columns_of[first], columns_of[second]), key=len)
            left, right = sides.setdefault(factors, ({0}, set()))
            left |= smaller
            right |= larger
    return [
        TableShape(factors, (*sorted(left), *sorted(right - left)), len(left))
        for factors, (left, right) in sorted(sides.items())
    ]
