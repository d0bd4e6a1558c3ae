"""The migration from the JSON of format version 1 to that of version 2."""

from __future__ import annotations

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .sums import TableShape, split_arrays
from .values import decode, encode, require
from .version1_fit import migrate_fit

_ARRAYS = {"strata": NDArray[np.int64], "cells": NDArray[np.int32], "values": NDArray[np.float64]}


def migrate(old: dict[str, Any]) -> dict[str, Any]:
    """Both are without `format`, `version` and `sha256`."""
    new = {name: old[name] for name in ("kind", "coefficients")}
    new["settings"] = old["settings"] or {}
    if (sums := old["sums"]) is not None:
        new["specification"] = _specification(**sums["recipe"])
        new["sums"] = _sums(sums["state"], sums["recipe"]["plan"])
        new["files"] = [{"path": path, "fingerprint": mark} for path, mark in sums["files"]]
    if old["fit"] is not None:
        new["fit"] = migrate_fit(old)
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
