"""The sums of whatever a study of penalties is given: arrays, a formula and data, or a fit."""

from __future__ import annotations

from typing import Any

from ..arguments import preparation
from ..data.base import Data
from ..errors import DataError
from ..estimators.penalized.path import path_estimator
from ..estimators.sample import Sample
from ..formula.specification import Specification
from ..options import ARRAYS_ONLY, COVARIANCE, SUMMING, Options, run_of
from .accumulator import Accumulator
from .model import Model


def prepare_study(first: Any, second: Any, options: Options) -> tuple[Specification, Data]:
    """X and y, or a formula and its data."""
    for name in sorted((COVARIANCE | {"by"}).intersection(options)):
        raise TypeError(f"{name}= does not apply to a study of penalties or sizes")
    if not isinstance(first, str):
        penalized = {**options, "alpha": "gcv"}  # which allows more columns
        return preparation.prepare_array_fit(first, second, penalized, may_scan=True)
    for name in sorted({"intercept", "basis"}.intersection(options)):
        raise TypeError(f"{name}= is for arrays. A formula says it with '- 1' or 'poly(x, 3)'.")
    return preparation.prepare_formula_fit(first, second, options, may_scan=True)


def summed(spec: Specification, rows: Data, options: Options) -> Sample:
    sample = path_estimator(options, spec.plan).read(spec, rows, run_of(options))
    sample.require_rows()
    return sample


def stored_sample(holder: Model | Accumulator, second: Any, options: Options) -> Sample:
    unusable = sorted((SUMMING - {"storage_options"} | ARRAYS_ONLY).intersection(options))
    if unusable or second is not None:
        raise ValueError(
            f"the rows have been summed already, so {unusable[0] if unusable else 'data'} "
            "comes too late. Give it where the rows are read."
        )
    if isinstance(holder, Model):
        return holder._estimate.sample
    sample = holder._share()
    if sample is None:
        raise DataError("the Accumulator has no rows. Add some with update.")
    if sample.spec.plan.group is not None:
        raise DataError("these sums are kept by group. Give one group's model: fit()[group].")
    sample.require_rows()
    return sample
