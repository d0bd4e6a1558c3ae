from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from .. import plan as _plan
from . import absorb as absorb
from . import arrow as arrow
from . import covariance as covariance
from . import csv as csv
from . import inference as inference
from . import instruments as instruments
from . import labels as labels
from . import penalized as penalized
from . import rolling as rolling
from . import select as select
from . import sketch as sketch
from . import wald as wald
from .describe import GroupHistograms as GroupHistograms
from .describe import GroupQuantiles as GroupQuantiles
from .describe import GroupStatistics as GroupStatistics
from .describe import Histogram as Histogram
from .describe import RunningStatistics as RunningStatistics
from .describe import recurrences as recurrences
from .types import Floats, GroupTable, Levels, Output, SumsArrays, Unseen

_Progress: TypeAlias = Callable[[int], object]

instruction_set: str
limits: dict[str, int]
"""The most `dense_columns`, `design_columns`, `levels`, `groups` and `folds` allowed.

Without a penalty, the largest factor's main effect does not count towards `design_columns`.
"""

def instruction_sets() -> tuple[str, ...]: ...
def drop_unused_labels(codes: NDArray[Any], labels: list[str | None], /) -> Levels:
    """New codes, and the labels that occur. A label of None stands for missing."""

def number_label(value: float) -> str:
    """The label of a numeric level."""

class Source:
    """Rows in numbered parts. It can be read once."""

def array_source(
    arrays: Sequence[
        NDArray[Any] | Levels | labels.Encoded | tuple[NDArray[Any], NDArray[np.uint8]]
    ],
    as_levels: Sequence[int] = (),
    name: str = "",
    first_row: int = 0,
) -> Source:
    """Borrows arrays of any real, datetime64 or timedelta64 dtype and any layout.

    A 2-D array gives a column for each of its own. A pair is codes (negative where missing) and
    labels, or a vector and Arrow's bitmap of its valid rows. Number columns at the positions
    `as_levels` are delivered as levels. Errors place a row as "`name`, row `first_row` + i".
    """

def sparse_source(csr: Any, columns: Sequence[int], /) -> Source:
    """Borrows a SciPy CSR matrix whose entries are sorted and distinct, for these columns."""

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

def has_operation(name: str) -> bool: ...

class Plan:
    def __init__(self, plan: _plan.Plan) -> None: ...
    @property
    def tables(self) -> list[tuple[list[int], list[int], int]]:
        """Each table of cells: its factors, its columns, and how many of those meet all."""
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
    def decay(self, factor: float) -> None:
        """Multiplies the weight of every row, and what it adds to n."""
    @property
    def forgotten(self) -> float:
        """What decay has taken from the count of rows."""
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

class Coding:
    """The design columns of the terms of a `gramfit.plan.Plan`, for the levels in some sums.

    A factor is its name, its labels in order, how they are shown, and whether its baseline is
    required.
    """

    def __init__(
        self,
        sums: Sums,
        plan: object,
        factors: Sequence[tuple[str, Sequence[str], Sequence[str], bool]],
        /,
    ) -> None: ...
    def layout(self, terms: Sequence[int] | None = None, absorbed: int | None = None) -> Layout:
        """`absorbed` is a term to put first, or -1 for none. Otherwise the solver chooses."""
    def instrument_widths(self) -> list[int]: ...
    def type3_contrasts(self, term: int, indicators: Sequence[int], /) -> Floats: ...
    def widths(self) -> list[int]: ...
    def names(self) -> list[str]: ...

class Solution:
    """One response's fit. Vectors follow the layout, with NaN where aliased."""

    @property
    def coef(self) -> Floats: ...
    @property
    def exact_coef(self) -> Floats:
        """A row of high and low parts for each coefficient."""
    @property
    def se(self) -> Floats:
        """Under the robust covariance, if it has one."""
    @property
    def unit_se(self) -> Floats:
        """The root of the diagonal of (XᵀWX + penalty)⁻¹."""
    @property
    def vif(self) -> Floats:
        """Each column's variance inflation; NaN for the intercept."""
    @property
    def rank(self) -> int: ...
    @property
    def parameters(self) -> float:
        """The rank, or the effective degrees of freedom."""
    @property
    def alpha(self) -> float: ...
    @property
    def has_errors(self) -> bool: ...
    @property
    def clusters(self) -> int: ...
    @property
    def sse(self) -> float:
        """Without the penalty. Exactly 0 for an exact fit."""
    @property
    def mse(self) -> float: ...
    @property
    def ssr(self) -> float: ...
    @property
    def sst(self) -> float:
        """Centred if the layout has an intercept. Exactly 0 for a constant response."""
    def adopt(self, exact_coef: Floats, /) -> None:
        """Takes these coefficients in place of its own."""
    def whiten(self, contrasts: Floats) -> Floats:
        """For (q, k) contrasts L, the (q, rank) matrix Z with Z Zᵀ = L (XᵀWX)⁻¹ Lᵀ.

        Aliased columns of L are ignored.
        """
    def robust_root(self, whitened: Floats, /) -> Floats:
        """A with A Aᵀ the robust covariance of these contrasts. A row is NaN if undetermined."""

class Estimator:
    def solve(
        self, sums: Sums, layout: Layout, responses: Sequence[int], alpha: float | None, /
    ) -> list[Solution]: ...

class LeastSquares(Estimator): ...

class Solutions:
    """One solution, or one for each group of some sums, solved when first needed."""

    @overload
    def __init__(self, only: Solution, /) -> None: ...
    @overload
    def __init__(
        self,
        sums: Sums,
        coding: Coding,
        estimator: Estimator,
        response: int,
        stored: tuple[NDArray[np.int64], Floats, Floats] | None,
        scores: covariance.Scores | None,
        /,
    ) -> None: ...
    def solve(self, position: int, /) -> Solution: ...
    def table(self) -> GroupTable: ...

def solve(sums: Sums, layout: Layout, penalty: Sequence[float] = ()) -> list[Solution]:
    """Least squares for each response. `penalty` adds to the diagonal of XᵀWX."""

def solution_at(sums: Sums, layout: Layout, response: int, coef: Floats) -> Solution:
    """The fit with these coefficients, as `exact_coef` has them. The design is not factored."""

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
    exact: bool = False,
) -> Sums:
    """Sums the rows. `progress` is given each part's bytes. `first_row` numbers rows for folds."""

def check_size(
    plan: Plan, first_row: int, sources: Iterable[Source], most_rows: int, size: int, /
) -> None:
    """Raises DataError if the rows' sums would pass a limit. `size` is the bytes of all parts."""

def sum_squared_residuals(
    plan: Plan,
    sources: Iterable[Source],
    threads: int,
    progress: _Progress | None,
    solutions: Solutions,
    /,
) -> Sums:
    """The unweighted sums of the rows, with w·e² in place of the response."""

def evaluate(
    plan: Plan,
    sources: Iterable[Source],
    threads: int,
    progress: _Progress | None,
    outputs: Sequence[Output],
    sink: Callable[[dict[str, Floats], list[Floats | Levels]], object] | Floats,
    solutions: Solutions | None = None,
    unseen: Unseen = "raise",
) -> None:
    """Gives `sink` each part's outputs, in order, on the calling thread, a row for each row in.

    A row is NaN in every output if it would be dropped or filtered. "fit" and "response" include
    the offset. "variance" is xᵀ(XᵀWX)⁻¹x, and times "error_variance" it is the fit's
    variance. With groups, each row goes to the solution of its own. "dense" is (n, columns)
    and "design" (n, k). Columns that the sources deliver beyond the plan's are the sink's second
    argument. An array as `sink` is filled with the one output. "ignore" takes aliased
    coefficients as 0 for a row that the data cannot determine.
    """
