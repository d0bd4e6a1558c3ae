"""The plain values that pass between Python and the core."""

from typing import Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Levels: TypeAlias = tuple[NDArray[np.int32], list[str]]
Output: TypeAlias = Literal["fit", "residual", "variance", "response", "weight", "dense", "design"]
Unseen: TypeAlias = Literal["raise", "nan", "ignore"]
ResidualUse: TypeAlias = Literal["HC0", "HC2", "HC3", "response"]
Scores: TypeAlias = dict[str, tuple[list[str], Floats]]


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
