"""`bias_variance`: what it is asked, and the candidates that it goes through."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple, Unpack

import numpy as np

from ..._core import penalized
from ...data import is_table, open_data
from ...errors import DataError
from ...estimators.penalized.estimator import revised
from ...estimators.penalized.path import path_estimator
from ...estimators.penalized.penalties import Ridge
from ...estimators.sample import Sample
from ...options import ARRAYS_ONLY, FITTING, FitOptions, Options, checked, text_of
from ...plan import Floats
from ...report.bias_variance import BiasVariance
from ...report.notes import on_rows
from ..accumulator import Accumulator
from ..model import Model
from ..summing import prepare_study, stored_sample, summed
from .known import KnownCase, Truth

__all__ = ["BiasVariance", "bias_variance"]

_FOLDS = 20
_REPEATS = 200
_PLACEHOLDER = "{size}"


class _Candidate(NamedTuple):
    label: Any
    formula: str | None
    options: Options


def bias_variance(
    source: Any,
    data: Any = None,
    /,
    *,
    sizes: Iterable[int] | None = None,
    truth: Any = None,
    sigma: float | None = None,
    test: Any = None,
    repeats: int | None = None,
    **options: Unpack[FitOptions],
) -> BiasVariance:
    """Splits the expected squared loss into bias², variance and noise, and finds its minimum.

    It takes `X, y`, or `formula, data`, or a `Model` or `Accumulator` whose sums are kept by fold.
    What varies is the penalty, over `alphas`; or the model, over a list of formulas or of bases.

    penalty, l1_ratio, positive: ridge by default. With `truth`, the others' parts are simulated.
    sizes: fill "{size}" in the formula, or are given to `basis`, such as `basis.Polynomial`.
    truth: the true function of the rows, or its values, in place of y. With a formula it fills
        the left side, and True says that the left side is free of noise already.
    sigma: the noise's standard deviation. `truth` needs it.
    test: other rows at which to judge the fits, given `truth`.
    repeats: simulate this many training sets, where the result would otherwise be exact. In place
        of X or the data, a function of a `numpy.random.Generator` draws new inputs for each.
    folds, seed: without `truth` the rows are resampled, by leaving out each of 20 folds in turn.

    The other options are those of `fit` and `lm`.
    """
    given = checked(options, FITTING | ARRAYS_ONLY, "bias_variance")
    if sigma is not None and not (isinstance(sigma, Real) and 0 <= float(sigma) < math.inf):
        raise ValueError(f"sigma must be a finite number that is 0 or more, not {sigma!r}")
    axis, candidates = _candidates(source, sizes, given)
    penalties = _penalties(axis, given)
    candidates = [each._replace(options={**each.options, **penalties}) for each in candidates]
    has_formula = candidates[0].formula is not None
    rows = data if has_formula else source
    if truth is None or truth is False:
        if test is not None or repeats is not None or callable(rows):
            raise ValueError("test rows, repeats and drawn inputs need truth=, the true function")
        method, results = "resampled", _resampled(source, data, candidates)
    else:
        if isinstance(source, Model | Accumulator) or (data is None) == has_formula:
            raise TypeError("truth= takes the place of y: give X alone, or a formula and data")
        known = _truth(truth, sigma, test, repeats, rows, has_formula, given)
        if len(candidates) > 1 or (known.repeats and not known.draws_noise):
            _require_rereadable(rows, given)
        method = "simulated" if known.repeats else "exact"
        results = [KnownCase(c.formula, rows, known, c.options).split() for c in candidates]
    samples, splits = zip(*results, strict=True)
    if len({(each.observations.rows, each.spec.responses) for each in samples}) > 1:
        raise DataError(
            "the models differ in their response or, through missing values, in their rows, so "
            "their losses cannot be compared"
        )
    alphas, df, variance, rest = map(np.concatenate, zip(*splits, strict=True))
    values = alphas if axis == "alpha" else [candidate.label for candidate in candidates]
    result = BiasVariance(method, axis, values, df, variance, rest, sigma)
    if not callable(rows):
        result._row_notes = tuple(on_rows(samples[0]))
    return result


def _candidates(
    source: Any, sizes: Iterable[int] | None, options: Options
) -> tuple[str, list[_Candidate]]:
    """The name of what varies, and the models."""
    basis = options.get("basis")
    if sizes is not None:
        sizes = list(sizes) if isinstance(sizes, Iterable) else []
        if not sizes or not all(isinstance(size, Integral) for size in sizes):
            raise ValueError("sizes must be a list of whole numbers, such as range(1, 10)")
        if isinstance(source, str) and _PLACEHOLDER in source:
            formulas = [source.replace(_PLACEHOLDER, str(size)) for size in sizes]
            return "size", [_Candidate(*x, options) for x in zip(sizes, formulas, strict=True)]
        if isinstance(source, str) or not callable(basis):
            raise ValueError(
                "sizes needs a place to go: a formula such as 'y ~ poly(x, {size})', or for arrays "
                "a function of the size such as basis=gramfit.basis.Polynomial"
            )
        return "size", [_Candidate(n, None, {**options, "basis": basis(n)}) for n in sizes]
    if isinstance(source, list | tuple) and source and isinstance(source[0], str):
        return "model", [_Candidate(formula, formula, options) for formula in source]
    formula = source if isinstance(source, str) else None
    if formula is not None and _PLACEHOLDER in formula:
        raise ValueError(f"the formula has {_PLACEHOLDER}, so it needs sizes= to fill that with")
    if isinstance(basis, list | tuple):
        if not basis:
            raise ValueError("basis is an empty list")
        return "model", [_Candidate(repr(b), formula, {**options, "basis": b}) for b in basis]
    return "alpha", [_Candidate(None, formula, options)]


def _penalties(axis: str, options: Options) -> Options:
    """The option that gives each model its one penalty, if it is the model that varies."""
    if axis == "alpha":
        if "alpha" in options:
            raise ValueError("give alphas=, a list of penalties, or sizes= with one alpha")
        return {}
    if "alphas" in options or isinstance(options.get("alpha"), str):
        raise ValueError("vary the penalty or the model, not both: give alpha= one number")
    if options.get("penalty", "ridge") != "ridge" and "alpha" not in options:
        raise ValueError("where the model varies, penalty= needs alpha=, one number")
    return {"alphas": [options.get("alpha", 0)]}


def _truth(
    values: Any, sigma: Any, test: Any, repeats: Any, rows: Any, has_formula: bool, options: Options
) -> Truth:
    if sigma is None:
        raise ValueError("a known truth needs sigma=, the standard deviation of the noise")
    if isinstance(values, str):
        raise ValueError(f"to use a column, put {values!r} on a formula's left with truth=True")
    if repeats is None and callable(rows):
        repeats = _REPEATS
    if repeats is not None and not (isinstance(repeats, Integral) and int(repeats) >= 2):
        raise ValueError(f"repeats must be a whole number, 2 or more, not {repeats!r}")
    if "folds" in options:
        raise ValueError("leave out folds=: with a known truth nothing is resampled")
    if values is True and (repeats or not has_formula):
        raise ValueError("truth=True is for the exact split of a formula. Give a function instead.")
    if not callable(values) and (callable(rows) or (test is not None and values is not True)):
        raise ValueError("truth must be a function, to give its values at test= or at drawn inputs")
    if "weights" in options and (repeats or test is not None):
        raise ValueError("weights go with neither repeats nor test rows")
    # Only ridge is linear in y, which the exact split needs.
    draws_noise = not repeats and not isinstance(path_estimator(options), Ridge)
    repeats = _REPEATS if draws_noise else int(repeats or 0)
    return Truth(values, float(sigma), test, repeats, options.get("seed", 0), draws_noise)


def _require_rereadable(rows: Any, options: Options) -> None:
    if not callable(rows) and is_table(rows) and not open_data(rows, text_of(options)).rereadable:
        raise DataError(
            "each model needs a pass of its own, but this source can be read only once. "
            "Save it to a file first."
        )


def _resampled(
    source: Any, data: Any, candidates: Sequence[_Candidate]
) -> list[tuple[Sample, tuple[Floats, ...]]]:
    is_stored = isinstance(source, Model | Accumulator)
    if data is None and not is_stored:
        raise TypeError("bias_variance takes X and y, a formula and data, or X and truth=")
    if len(candidates) > 1:
        _require_rereadable(data if candidates[0].formula else source, candidates[0].options)
    results: list[tuple[Sample, tuple[Floats, ...]]] = []
    for _, formula, options in candidates:
        if is_stored:
            sample = stored_sample(source, data, options)
        else:
            options = {"folds": _FOLDS, **options}
            sample = summed(*prepare_study(formula or source, data, options), options)
        plan, response = sample.spec.plan, 0
        if isinstance(source, Model):
            plan, response = source._estimate.plan, source._estimate.response
            earlier = {name: x for name, x in source.ridge_options.items() if name != "alphas"}
            options = revised(earlier, options)
        elif len(sample.spec.responses) > 1:
            raise DataError("bias_variance takes one response")
        layout, asked = sample.coding(plan).layout, path_estimator(options, plan).native
        results.append(
            (sample, penalized.split_resampled(sample.observations, layout, asked, response))
        )
    return results
