"""The plain values that pass between Python and the core."""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Levels: TypeAlias = tuple[NDArray[np.int32], list[str]]
Output: TypeAlias = Literal[
    "fit",
    "residual",
    "variance",
    "error_variance",
    "mse",
    "df",
    "response",
    "weight",
    "dense",
    "design",
]
Unseen: TypeAlias = Literal["raise", "nan", "ignore", "require"]
SparseArrays: TypeAlias = tuple[NDArray[np.int32], NDArray[np.int32], Floats]
"""Each row's count of entries; then each entry's column, and its high and low parts."""
ScoreArrays: TypeAlias = tuple[NDArray[np.int64], SparseArrays, bool, tuple[int, ...]]
"""Each group's counts of scores, undetermined rows and clusters; the rows; whether reduced;
the groups whose covariance was repaired."""


class GroupTable(TypedDict):
    """Every group's fit. Group i has the entries `starts[i]:starts[i + 1]` of the last three."""

    starts: NDArray[np.int64]
    alpha: Floats
    n: Floats
    sse: Floats
    df: Floats
    singletons: int
    faults: dict[int, str]
    with_other_baseline: list[int]
    names: list[str]
    name_codes: NDArray[np.int32]
    coef: Floats
    se: Floats


class AbsorbedCounts(TypedDict):
    """Of a solution with absorbed effects. `levels` and `parameters` are without the singletons."""

    levels: list[int]
    parameters: int
    singletons: int
    singleton_log_weight: float
    within_squares: float


class AbsorbedArrays(TypedDict):
    """One group's sums by absorbed level and by pair. cpp/absorb/flat_levels.hpp has the fields."""

    group: int
    factors: list[dict[str, Any]]
    pairings: list[dict[str, Any]]


class SumsArrays(TypedDict):
    """`Sums` to the last bit. A stratum is the rows of one group in one fold."""

    rows_read: int
    rows_filtered: int
    rows_dropped: int
    dropped_by_input: list[int]
    dropped_by_group: list[int]
    resolution: list[float]
    levels: list[list[str]]
    groups: list[str]
    folds: list[str]
    strata: NDArray[np.int64]
    """A row a stratum: group, fold, rows, then its count of cells in each table."""
    cells: NDArray[np.int32]
    """The level codes of each cell, by stratum and then by table."""
    values: Floats
    """By stratum: Σ w, Σ log w, the weight when last centred, the shift, then each cell's sums."""
    absorbed: NotRequired[list[AbsorbedArrays]]
    forgotten: NotRequired[list[float]]
    """By stratum, what decay has taken from its count of rows."""
