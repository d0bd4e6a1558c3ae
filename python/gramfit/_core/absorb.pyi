import numpy as np
from numpy.typing import NDArray

from . import Estimator, Solution
from .types import AbsorbedCounts, Floats, Levels

class AbsorbedEffects(Estimator):
    def __init__(self) -> None: ...

def counts(solution: Solution, /) -> AbsorbedCounts: ...
def levels(solution: Solution, factor: int, /) -> list[Levels]:
    """Each level's label in each column that the factor crosses."""

def effects(solution: Solution, factor: int, /) -> Floats:
    """What each level adds to the fit. Constants may move between the factors."""

def components(
    solution: Solution, factor: int, /
) -> tuple[NDArray[np.int32], NDArray[np.int32]] | None:
    """The connected component of each level of the first factor, and of this one.

    None if there is only one.
    """
