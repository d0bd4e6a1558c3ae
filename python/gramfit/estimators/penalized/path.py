"""Coefficients and scores over many penalties."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..._core import penalized
from ...options import Options
from ...plan import Floats, Plan
from ...table import read_only
from ..registry import estimator_for
from ..sample import Sample
from .estimator import Penalized


def path_estimator(
    options: Options, plan: Plan | None = None, *, cross_validate: bool = False
) -> Penalized:
    """The estimator of a call's keywords, whatever their `alpha`. It must suit the plan."""
    estimator = estimator_for({**options, "alpha": "cv" if cross_validate else "gcv"}, plan)
    assert isinstance(estimator, Penalized)
    return estimator


class _Source(NamedTuple):
    """What a path was solved from."""

    sample: Sample
    plan: Plan
    response: int
    estimator: Penalized


class PathScores:
    """The attributes of `RidgePath` and `LassoPath`."""

    response: str
    """The name of the response."""
    names: list[str]
    """The design's columns, intercept first."""
    alphas: Floats
    """The penalties."""
    coef: Floats
    """A row for each penalty, and a column for each of `names`."""
    df: Floats
    """The effective degrees of freedom, with the intercept."""
    sse: Floats
    """The error sum of squares, without the penalty."""
    r2: Floats
    """1 - SSE / SST. NaN for a constant response."""
    gcv: Floats
    """The mean squared error on new rows, by generalised cross-validation."""
    cv: Floats | None = None
    """The mean squared error on held-out rows. None without folds."""
    cv_se: Floats | None = None
    """The standard error of `cv` among the folds."""
    _scales: Floats
    _response_scale: float
    _source: _Source

    @classmethod
    def _of(
        cls, sample: Sample, plan: Plan, options: Options, responses: Sequence[int]
    ) -> list[Self]:
        """A path for each response. `plan` may have fewer terms than the sums."""
        coding = sample.coding(plan)
        asked = path_estimator(
            options, plan, cross_validate=plan.fold is not None or plan.folds > 1
        )
        solved = penalized.paths(sample.observations, coding.layout, asked.native, responses)
        paths = [cls() for _ in responses]
        for path, response, arrays in zip(paths, responses, solved, strict=True):
            sst, weight, path._scales = map(arrays.pop, ("sst", "weight", "scales"))
            arrays.update(coef=arrays["coef"].T.copy(), r2=1 - arrays["sse"] / (sst or math.nan))
            vars(path).update({name: read_only(values) for name, values in arrays.items()})
            path.response, path.names = plan.response_name(response), list(coding.names)
            path._response_scale = math.sqrt(sst / weight)
            path._source = _Source(sample.classical(), plan, response, asked)
        return paths

    @property
    def best(self) -> int:
        """The position of the least `cv`, or without folds of the least `gcv`."""
        return int(np.argmin(self.gcv if self.cv is None else self.cv))

    @property
    def alpha(self) -> float:
        """The penalty at `best`."""
        return float(self.alphas[self.best])

    @property
    def alpha_1se(self) -> float | None:
        """The largest penalty whose `cv` is within a standard error of the least."""
        if self.cv is None or self.cv_se is None:
            return None
        return float(self.alphas[self.cv <= (self.cv + self.cv_se)[self.best]].max())
