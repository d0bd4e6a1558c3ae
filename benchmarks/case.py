"""What a benchmark is: a named piece of work, done by gramfit and by its peers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# Does the work, and returns numbers that every contestant should agree on.
Call = Callable[[], object]


@dataclass
class Job:
    ours: Call
    peers: dict[str, Call]
    # The largest difference from a peer's answer, as a share of that answer's largest value.
    tolerance: float = 1e-7
    # Applied to each answer before they are compared, outside the timing.
    comparable: Callable = np.asarray
    # A name and a simpler job for gramfit itself, which then gives the ratio in place of a peer.
    baseline: tuple[str, Call] | None = None
    # The least that any method must do, which gives the machine's limit.
    bytes_read: int = 0
    flops: int = 0
    # Just the decoding of a file, by the library that gramfit uses. Its time is a limit too.
    decoding: Call | None = None
    # The same work as arguments of `gramfit`, whose whole process then gives the peak memory.
    command: list[str] | None = None


@dataclass(frozen=True)
class Case:
    name: str
    prepare: Callable[[], Job]


@dataclass(frozen=True)
class Bench:
    """What the cases of one run share."""

    folder: Path
    quick: bool
    seed: int

    def rows(self, full, at_least=2000):
        return min(full, max(full // 100, at_least)) if self.quick else full


def coefficients(model):
    """gramfit works out standard errors on first use, so a timing must ask for them."""
    _ = model.se
    return model.coef


def shape_name(rows, columns):
    for size, suffix in ((10**6, "M"), (10**3, "k")):
        if rows >= size:
            return f"{rows / size:.3g}{suffix} x {columns}"
    return f"{rows} x {columns}"
