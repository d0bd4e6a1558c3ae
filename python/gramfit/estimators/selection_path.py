"""How a model's terms were chosen. Plain data, which stays with the model."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Subset:
    """Some terms and their fit. `held_out_sse` is 0 unless the criterion was cross-validation."""

    terms: tuple[str, ...]
    rank: int
    sse: float
    held_out_sse: float


@dataclass(frozen=True)
class Selection:
    """`subsets` are the steps, or the best of each size, among so many `candidates`."""

    method: str
    criterion: str
    candidates: int
    subsets: tuple[Subset, ...]
