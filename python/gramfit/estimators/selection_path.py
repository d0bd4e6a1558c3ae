"""How a model's terms were chosen. Plain data, which stays with the model."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Subset:
    """Some terms and their fit.

    Under cross-validation `score` is the held-out SSE. `is_proven` is false if the search may have
    missed a better subset of this size.
    """

    terms: tuple[str, ...]
    rank: int
    sse: float
    score: float
    is_proven: bool


@dataclass(frozen=True)
class Selection:
    """`subsets` are the steps, or the best of each size, among so many `candidates`.

    A later fit of the chosen terms, or of some of them, has no subsets.
    """

    method: str
    criterion: str
    candidates: int
    subsets: tuple[Subset, ...]
