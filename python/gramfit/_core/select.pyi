from collections.abc import Sequence

from . import Layout, Sums

class Candidate:
    """A term, with the terms that it contains in ascending order, and the coding of its factors."""

    def __init__(
        self, margins: Sequence[int], is_contrasted: Sequence[bool], is_kept: bool, /
    ) -> None: ...

def search(
    sums: Sums,
    layout: Layout,
    candidates: Sequence[Candidate],
    response: int,
    method: str,
    penalty: float | None,
    /,
) -> tuple[list[tuple[list[int], int, float, float, bool]], int]:
    """Each step's or size's terms, rank, SSE, score and proof, and the position of the chosen.

    `penalty` is the criterion's for each parameter. Without one the score is the held-out SSE.
    """
