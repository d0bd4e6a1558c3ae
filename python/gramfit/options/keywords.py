"""The keywords that each kind of call accepts, and their types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from ..plan import WeightKind

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Options: TypeAlias = Mapping[str, Any]
Alpha: TypeAlias = float | Literal["gcv", "cv"]
CovarianceName: TypeAlias = Literal["classical", "HC0", "HC1", "HC2", "HC3", "CR1", "HAC"]


PlotKind: TypeAlias = Literal[
    "fit", "residuals", "qq", "coefficients", "leverage", "scale", "ridge", "lasso"
]


class ReadOptions(TypedDict, total=False):
    """For every call that reads rows."""

    threads: int | None
    progress: bool | None
    client: Any
    sep: str | None
    decimal: str | None
    thousands: str | None
    header: bool | None
    skip_rows: int | None
    na_values: str | float | Sequence[str | float] | None
    date_format: str | None
    encoding: str | None
    skip_footer: int | None
    n_rows: int | None
    sheet: str | int | None
    storage_options: Mapping[str, Any] | None


class GroupOptions(ReadOptions, total=False):
    """For calls whose rows may fall into groups."""

    by: str | ArrayLike | None


class NewRowOptions(GroupOptions, total=False):
    unseen: Literal["raise", "nan"]


class PredictOptions(NewRowOptions, total=False):
    weights: str | ArrayLike | None


class SolveOptions(TypedDict, total=False):
    """For a fit from stored sums, besides `alpha`."""

    penalty: Literal["ridge", "lasso", "elasticnet"] | None
    l1_ratio: float | None
    positive: bool
    alphas: ArrayLike | None
    penalize_intercept: bool
    standardize: bool
    cov: CovarianceName | None
    cluster: str | ArrayLike | Sequence[str | ArrayLike] | None
    time: str | ArrayLike | None
    lags: int | None


class DesignOptions(ReadOptions, total=False):
    """For calls that make a design of the rows."""

    intercept: bool
    basis: Any
    weights: str | ArrayLike | None
    weight_kind: WeightKind
    missing: Literal["raise", "drop"] | None
    where: str | None


class FitOptions(DesignOptions, SolveOptions, total=False):
    """For a fit from rows, besides `by`, which decides the type of the result."""

    alpha: Alpha | None
    solver: Literal["cholesky", "qr"]
    folds: int | str | ArrayLike | None
    seed: int


class AccumulatorOptions(FitOptions, GroupOptions, total=False):
    """For an accumulator, which has one type whether or not it has groups."""


class RollingOptions(DesignOptions, GroupOptions, total=False):
    """For `rolling`, besides `window`."""

    half_life: float | None
    min_rows: int | None


# The names that each kind of call accepts.
READING = frozenset(ReadOptions.__annotations__)
UPDATING = READING | {"weights", "folds", "by"}
SOLVING = frozenset(SolveOptions.__annotations__) | {"alpha"}
ARRAYS_ONLY = frozenset({"intercept", "basis"})
FITTING = frozenset(AccumulatorOptions.__annotations__) - ARRAYS_ONLY
COVARIANCE = frozenset({"cov", "cluster", "time", "lags"})
SUMMING = FITTING - SOLVING | COVARIANCE
ROLLING = frozenset(RollingOptions.__annotations__) - ARRAYS_ONLY - {"client"} | {"window"}
