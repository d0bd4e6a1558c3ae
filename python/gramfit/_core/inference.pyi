from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Plan, Solution, Solutions, Source
from .types import Floats

_TermTotals: TypeAlias = tuple[int, int, Sequence[int], Sequence[bool]]
_Components: TypeAlias = tuple[int, list[int]]
"""An absorbed factor, and the component of each of its levels."""
_FactorColumns: TypeAlias = tuple[int, list[str], list[int]]

def test_groups(
    solutions: Solutions,
    threads: int,
    groups: NDArray[np.intp],
    columns: NDArray[np.intp],
    contrasts: Floats,
    targets: Floats,
    /,
) -> tuple[Floats, Floats, NDArray[np.intp]]:
    """Tests Lβ = c in each group, where β are its own `columns`, unless one of them is -1.

    `contrasts` has one L, or one for each group. The results are the estimate and error of Lβ − c
    by group and equation, and for several equations each group's F and its degrees of freedom.
    """

class ColumnTotals:
    """Weighted totals of dense columns, by group and by the cells of some factors. It pickles."""

    def merge(self, other: ColumnTotals, /) -> None: ...

def total_columns(
    plan: Plan,
    sources: Iterable[Source],
    threads: int,
    progress: Callable[[int], object] | None,
    tables: Sequence[tuple[Sequence[int], Sequence[int]]],
    /,
) -> ColumnTotals:
    """A table is its factors and its dense columns."""

def margins(
    totals: ColumnTotals,
    solutions: Solutions,
    threads: int,
    scenarios: Sequence[tuple[bool, Sequence[_TermTotals]]],
    averages: Sequence[tuple[int, str]],
    margins: Sequence[tuple[int, int]],
    level_names: Sequence[str],
    absorbed_tables: Sequence[int],
    /,
) -> tuple[list[str], Floats, Floats]:
    """The groups, their degrees of freedom, and an estimate and error by group and margin.

    cpp/inference/margins.hpp explains the arguments.
    """

def term_columns(solution: Solution, /) -> list[tuple[list[int], list[int], list[_FactorColumns]]]:
    """Each term's dense columns, their design columns, and its factors.

    A factor has its labels, and what each adds to those design columns, or -1 for a baseline.
    """

def combined_dependences(solution: Solution, /) -> tuple[Floats, list[list[float]]]:
    """Coefficients and absorbed effects that predict within ±1 for rows that the fit determines.

    Empty at full rank.
    """

def connected_levels(solution: Solution, /) -> list[tuple[_Components, _Components]]:
    """For each pair of absorbed factors whose levels fall into several connected components."""
