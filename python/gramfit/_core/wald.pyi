from collections.abc import Sequence

from . import Solution
from .types import Floats

class Test:
    """Wald's test of the part of a hypothesis Lβ = c that the data determine."""

    @property
    def df(self) -> int: ...
    @property
    def ss(self) -> float:
        """How much the hypothesis raises the SSE."""
    @property
    def robust(self) -> float:
        """dᵀ(LVLᵀ)⁻¹d for d = Lβ − c and the sandwich V, if it was asked for.

        NaN if LVLᵀ is singular or undetermined.
        """

def of_contrasts(
    solution: Solution, contrasts: Floats, targets: Sequence[float] = (), robust: bool = False
) -> Test:
    """Without `targets`, c is 0."""

def of_columns(
    solution: Solution, steps: Sequence[Sequence[int]], robust: bool = False
) -> list[Test]:
    """Sets each step's coefficients to 0 in turn, and gives what it adds to the earlier steps."""

def robust_statistics(solution: Solution, steps: Sequence[Sequence[int]]) -> list[float]:
    """The `robust` of `of_columns` alone, which a large factor can often give far sooner."""

def differences(solution: Solution, contrasts: Floats, targets: Sequence[float], /) -> list[float]:
    """Lβ − c, rounded once, with aliased coefficients as 0."""
