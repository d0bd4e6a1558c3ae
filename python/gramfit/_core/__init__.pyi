from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import plan as _plan
from . import arrow as arrow
from . import csv as csv
from . import sketch as sketch
from .types import Floats, Levels, Output, ResidualUse, Scores, SumsArrays, Unseen

_Progress: TypeAlias = Callable[[int], object]

instruction_set: str
limits: dict[str, int]
"""The most `dense_columns`, `design_columns`, `levels`, `groups` and `folds` allowed.

Without a penalty, the largest factor's main effect does not count towards `design_columns`.
"""

def instruction_sets() -> tuple[str, ...]: ...
def number_label(value: float) -> str:
    """The label of a numeric level."""

class Source:
    """Rows in numbered parts. It can be read once."""

def array_source(
    arrays: Sequence[NDArray[Any] | Levels | tuple[NDArray[Any], NDArray[np.uint8]]],
    as_levels: Sequence[int] = (),
    name: str = "",
    first_row: int = 0,
) -> Source:
    """Borrows arrays of any real, datetime64 or timedelta64 dtype and any layout.

    A 2-D array gives a column for each of its own. A pair is codes (negative where missing) and
    labels, or a vector and Arrow's bitmap of its valid rows. Number columns at the positions
    `as_levels` are delivered as levels. Errors place a row as "`name`, row `first_row` + i".
    """

def deferred_source(
    load: Callable[[int, int], Source], rows: int, columns: int, bytes: int, most_rows: int = 0
) -> Source:
    """Calls `load(start, stop)` for each part, on any thread, to get an `array_source`.

    Parts are sized for a table of `columns` columns. With 0 the rows stay in one part.
    """

def widened_source(
    sources: Iterable[Source],
    load: Callable[[int, int], Source],
    positions: Sequence[int],
    finish: Callable[[int], object] | None = None,
) -> Source:
    """The rows of `sources`, with the columns of `load(start, stop)` put in at `positions`.

    `finish` is given the count of all rows.
    """

def drained_source(sources: Iterable[Source]) -> Source:
    """The rows of `sources`. It ends only when all its parts have been decoded."""

def format_csv(arrays: Source, separator: str, /) -> bytes:
    """The rows of an `array_source` as lines of CSV."""

class Plan:
    def __init__(self, plan: _plan.Plan) -> None: ...
    @property
    def inputs_used(self) -> list[int]: ...

class Sums:
    """The mergeable sums of a plan's rows, kept by group and fold."""

    def __init__(self, plan: Plan) -> None: ...
    def copy(self) -> Sums: ...
    def merge(self, other: Sums) -> None:
        """Adds the sums of the same plan. Levels, groups and folds are matched by label.

        A DataError leaves this state as it was.
        """
    @property
    def rows_read(self) -> int: ...
    @property
    def rows_filtered(self) -> int:
        """Rows that `where` excluded or that had no weight."""
    @property
    def rows_dropped(self) -> int:
        """Rows with a missing value."""
    @property
    def dropped_by_input(self) -> list[int]:
        """For each of the plan's inputs, the dropped rows in which it was missing."""
    @property
    def rows(self) -> int:
        """Rows in the sums."""
    @property
    def weight(self) -> float: ...
    @property
    def log_weight(self) -> float:
        """Σ log w, under precision weights."""
    @property
    def groups(self) -> list[str]:
        """Labels in the order met, those whose rows were all dropped included."""
    @property
    def folds(self) -> list[str]: ...
    @property
    def group_rows(self) -> NDArray[np.int64]:
        """Rows in the sums, for each group."""
    def levels(self, factor: int) -> list[str]:
        """The labels of a factor's codes: those in kept rows, in the order met."""
    def group(self, index: int) -> Sums:
        """What a pass over one group's rows alone would give. Drops are not kept by input."""
    def fold_parts(self, index: int) -> tuple[Sums, Sums]:
        """One fold, and all the others. Both keep this state's level codes."""
    def to_arrays(self) -> SumsArrays: ...
    @staticmethod
    def from_arrays(plan: Plan, arrays: SumsArrays) -> Sums:
        """Raises DataError unless the arrays suit the plan."""

class CodedTerm:
    """Where a term's values go among its own `width` design columns.

    Dense column `columns[i]` of a row goes to `column_offsets[i]` plus, for each j,
    `level_offsets[j][code of factors[j]]`. An offset of -1 marks a baseline, which has no column.
    """

    def __init__(
        self,
        width: int,
        columns: Sequence[int],
        column_offsets: Sequence[int],
        factors: Sequence[int],
        level_offsets: Sequence[Sequence[int]],
    ) -> None: ...

class Layout:
    """The design columns: the intercept, if any, then each term's. Responses are dense columns."""

    def __init__(
        self, intercept: bool, terms: Sequence[CodedTerm], responses: Sequence[int]
    ) -> None: ...

class Solution:
    """One response's least squares. Vectors follow the layout, with NaN where aliased."""

    @property
    def coef(self) -> Floats: ...
    @property
    def unit_se(self) -> Floats:
        """The root of the diagonal of (XᵀWX + penalty)⁻¹."""
    @property
    def vif(self) -> Floats:
        """Each column's variance inflation; NaN for the intercept."""
    @property
    def rank(self) -> int: ...
    @property
    def sse(self) -> float:
        """Without the penalty. Exactly 0 for an exact fit."""
    @property
    def ssr(self) -> float: ...
    @property
    def sst(self) -> float:
        """Centred if the layout has an intercept. Exactly 0 for a constant response."""
    def whiten(self, contrasts: Floats) -> Floats:
        """For (q, k) contrasts L, the (q, rank) matrix A with A Aᵀ = L (XᵀWX)⁻¹ Lᵀ.

        With a meat M, A M Aᵀ is the sandwich. Aliased columns of L are ignored.
        """
    def meat(self, reweighted: Sums) -> Floats:
        """The (rank, rank) meat, from the sums of a pass with `residual_use` "HC0" to "HC3"."""

def solve(sums: Sums, layout: Layout, penalty: Sequence[float] = ()) -> list[Solution]:
    """A solution a response, over all folds. `penalty` adds to the diagonal of XᵀWX."""

def solve_groups(sums: Sums, layout: Layout, threads: int) -> dict[str, Floats]:
    """For a layout without factors and with one response, every group at once.

    `coef` and `unit_se` have a row a group; `rows`, `weight`, `rank`, `sse`, `sst` an entry.
    """

def root(sums: Sums, layout: Layout) -> tuple[Floats, Floats]:
    """R and the weighted means of [X Y] without the intercept; RᵀR is its cross-products.

    They are centred if the layout has an intercept. Otherwise the means are 0.
    """

def accumulate(
    plan: Plan,
    sources: Iterable[Source],
    threads: int,
    progress: _Progress | None = None,
    first_row: int = 0,
    qr: bool = False,
    solutions: dict[str, Solution] | None = None,
    residual_use: ResidualUse = "HC0",
) -> Sums:
    """Sums the rows. `progress` is given each part's bytes. `first_row` numbers rows for folds.

    With `solutions` (by group label, or "" without groups) the residuals enter the sums: as the
    weights of a sandwich's meat, unscaled, or with w·e² in place of the response, unweighted.
    """

def cluster_scores(
    plan: Plan,
    sources: Iterable[Source],
    threads: int,
    progress: _Progress | None,
    solutions: dict[str, Solution],
) -> Scores:
    """For each group, its clusters' labels and a row of scores for each. Rows add across passes."""

def evaluate(
    plan: Plan,
    sources: Iterable[Source],
    threads: int,
    progress: _Progress | None,
    outputs: Sequence[Output],
    sink: Callable[[dict[str, Floats], list[Floats | Levels]], object] | Floats,
    solution: Solution | None = None,
    meat: Floats | None = None,
    unseen: Unseen = "raise",
) -> None:
    """Gives `sink` each part's outputs, in order, on the calling thread, a row for each row in.

    A row is NaN in every output if it would be dropped or filtered. "fit" and "response" include
    the offset. "variance" is xᵀ(XᵀWX)⁻¹x, or the sandwich with `meat`. "dense" is (n, columns)
    and "design" (n, k). Columns that the sources deliver beyond the plan's are the sink's second
    argument. An array as `sink` is filled with the one output. "ignore" takes aliased
    coefficients as 0 for a row that the data cannot determine.
    """
