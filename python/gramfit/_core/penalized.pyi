from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from . import Estimator as _Estimator
from . import Layout, Plan, Solution, Source, Sums
from .types import Floats

_Split: TypeAlias = tuple[Floats, Floats, Floats, Floats]
"""The penalties, and at each the degrees of freedom, the variance and the rest of the loss."""

class Options:
    """`alpha` is a number, or "gcv" or "cv". Without `alphas` the grid is the estimator's own."""

    def __init__(
        self,
        alpha: float | str,
        alphas: Sequence[float] | None = None,
        penalize_intercept: bool = False,
        standardize: bool = False,
    ) -> None: ...

class Estimator(_Estimator):
    """One that has a fit at any penalty."""

    def factored(self, sums: Sums, layout: Layout, response: int, fit: Solution, /) -> Solution:
        """The same fit, with the leverages of the columns that it keeps."""

class Ridge(Estimator):
    def __init__(self, options: Options, /) -> None: ...

class ElasticNet(Estimator):
    """Adds alpha·(l1_ratio·‖b‖₁ + (1 - l1_ratio)·‖b‖² / 2) to SSE / 2, or to SSE / 2Σw."""

    def __init__(
        self, options: Options, l1_ratio: float, is_per_weight: bool, positive: bool, /
    ) -> None: ...

class StoredRows:
    """A copy of some rows. Its counts are those that their `Sums` would have."""

    rows: int
    weight: float
    log_weight: float
    rows_read: int
    rows_filtered: int
    rows_dropped: int
    dropped_by_input: list[int]

    def sum(self, qr: bool, /) -> Sums:
        """What `accumulate` would have given."""
    def solve(
        self, layout: Layout, estimator: Estimator, responses: Sequence[int], needs_df: bool, /
    ) -> list[Solution]:
        """A solution for each response. It may have no factorization, and so no leverages.

        Unless `needs_df`, its `parameters` may be NaN.
        """

def store(
    plan: Plan, sources: Iterable[Source], threads: int, progress: Any, count: int, /
) -> StoredRows | None:
    """Copies `count` rows. None unless they are plain numbers, in range, and some are kept."""

def paths(
    sums: Sums | StoredRows, layout: Layout, estimator: Estimator, responses: Sequence[int], /
) -> list[dict[str, Any]]:
    """For each response: `alphas`, and at each `coef` (a column), `df`, `sse` and `gcv`.

    "cv" adds `cv` and `cv_se`. `sst`, `weight` and the slopes' `scales` describe the rows.
    """

def shared_errors(
    sums: Sums | StoredRows,
    layout: Layout,
    estimator: Estimator,
    blocks: Iterable[tuple[Any, Any, Any]] | None,
    /,
) -> tuple[Floats, Floats]:
    """One grid for all responses, and a row for each of its estimated mean squared errors.

    Given the fitted rows again, as `blocks` of X, y and weights, they are ridge's leave-one-out
    errors.
    """

def largest_penalty(sums: Sums | StoredRows, layout: Layout, estimator: Estimator, /) -> float:
    """The least l1 penalty at which no response keeps a column."""

def held_out_errors(
    sums: Sums | StoredRows, layout: Layout, estimator: Estimator, /
) -> tuple[Floats, Floats]:
    """The responses' mean squared error at each of `alphas`: in all, and with a row a fold."""

def split_resampled(
    sums: Sums | StoredRows, layout: Layout, estimator: Estimator, response: int, /
) -> _Split:
    """Leaves out a fold at a time. The rest of the loss is bias² and noise together."""

def split_known(
    model: Sums,
    layout: Layout,
    estimator: Estimator,
    training: Sums,
    test: Sums | None,
    sigma: float,
    repeats: int,
    draw: Callable[[], Sums] | Callable[[int], Floats],
    draws_noise: bool,
    /,
) -> _Split:
    """For responses without noise, judged at `test` or else at `training`. The rest is bias².

    Ridge's is exact if `repeats` is 0, and otherwise fits that many noisy sets from `draw`.
    With `draws_noise`, `draw` gives just so many values of noise, for the rows of `training`.
    The layout has the level codes of `model`.
    """
