"""The records of absorbed effects' sums. As in records.py, no field ever changes its meaning."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from .._core.types import AbsorbedArrays


@dataclass(frozen=True)
class LevelsRecord:
    labels: list[list[str]]
    codes: NDArray[np.int32]
    sums: NDArray[np.float64]
    tallies: NDArray[np.uint64]


@dataclass(frozen=True)
class PairsRecord:
    lengths: NDArray[np.uint32]
    codes: NDArray[np.int32]
    rows: NDArray[np.uint32]
    values: NDArray[np.float64]


@dataclass(frozen=True)
class AbsorbedSumsRecord:
    group: int
    factors: tuple[LevelsRecord, ...]
    pairings: tuple[PairsRecord, ...] = ()


def describe_absorbed(arrays: AbsorbedArrays) -> AbsorbedSumsRecord:
    return AbsorbedSumsRecord(
        arrays["group"],
        tuple(LevelsRecord(**each) for each in arrays["factors"]),
        tuple(PairsRecord(**each) for each in arrays["pairings"]),
    )


def build_absorbed(record: AbsorbedSumsRecord) -> AbsorbedArrays:
    lists = {name: list(map(vars, getattr(record, name))) for name in ("factors", "pairings")}
    return cast("AbsorbedArrays", {"group": record.group, **lists})
