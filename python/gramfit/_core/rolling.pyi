from collections.abc import Callable, Iterable, Sequence

from . import Layout, Plan, Source
from .types import Floats, Levels

class Window:
    """It expands if it has no length."""

    def __init__(self, length: int | None, half_life: float | None, min_rows: int, /) -> None: ...

def check_size(
    plan: Plan,
    layout: Layout,
    window: Window,
    sources: Iterable[Source],
    most_rows: int,
    size: int,
    /,
) -> None:
    """Raises DataError if the windows would pass their limit. `size` is the bytes of all parts."""

def roll(
    plan: Plan,
    sources: Iterable[Source],
    threads: int,
    progress: Callable[[int], object] | None,
    layout: Layout,
    requires_baseline: Sequence[bool],
    window: Window,
    allocate: Callable[[int], Floats],
    sink: Callable[[Floats, list[Floats | Levels]], object],
    /,
) -> list[int]:
    """Fills `allocate(rows)` for each batch in turn, and gives it to `sink` with the kept columns.

    A row holds its window's coefficients, their standard errors, R², sigma and n. The result
    counts the missing values of each input.
    """
