from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from . import Estimator as _Estimator
from . import Layout, Plan, Solution, Source, Sums
from .types import Floats

_Split: TypeAlias = tuple[Floats, Floats, Floats, Floats]
"""The penalties, and at each the degrees of freedom, the variance and the rest of the loss."""

class Options:
    """`alpha` is a number, or "gcv" or "cv". Without `alphas` the grid spans the eigenvalues."""

    def __init__(
        self,
        alpha: float | str,
        alphas: Sequence[float] | None = None,
        penalize_intercept: bool = False,
        standardize: bool = False,
    ) -> None: ...

class Estimator(_Estimator):
    def __init__(self, options: Options, /) -> None: ...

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
        self, layout: Layout, options: Options, responses: Sequence[int], /
    ) -> list[Solution]:
        """A solution for each response. It may have no factorization, and so no leverages."""

def store(
    plan: Plan, sources: Iterable[Source], threads: int, progress: Any, count: int, /
) -> StoredRows | None:
    """Copies `count` rows. None unless they are plain numbers, in range, and some are kept."""

def paths(
    sums: Sums | StoredRows, layout: Layout, options: Options, responses: Sequence[int], /
) -> list[dict[str, Any]]:
    """For each response: `alphas`, and at each `coef` (a column), `df`, `sse` and `gcv`.

    "cv" adds `cv` and `cv_se`. `sst`, `weight` and the slopes' `scales` describe the rows.
    """

def shared_errors(
    sums: Sums | StoredRows,
    layout: Layout,
    options: Options,
    blocks: Iterable[tuple[Any, Any, Any]] | None,
    /,
) -> tuple[Floats, Floats]:
    """One grid for all responses, and a row for each of its estimated mean squared errors.

    Given the fitted rows again, as `blocks` of X, y and weights, they are leave-one-out errors.
    """

def split_resampled(
    sums: Sums | StoredRows, layout: Layout, options: Options, response: int, /
) -> _Split:
    """Leaves out a fold at a time. The rest of the loss is bias² and noise together."""

def split_known(
    model: Sums,
    layout: Layout,
    options: Options,
    training: Sums,
    test: Sums | None,
    sigma: float,
    repeats: int,
    draw: Callable[[], Sums],
    /,
) -> _Split:
    """For responses without noise, judged at `test` or else at `training`. The rest is bias².

    It is exact if `repeats` is 0, and otherwise fits that many noisy sets from `draw`.
    The layout has the level codes of `model`.
    """
