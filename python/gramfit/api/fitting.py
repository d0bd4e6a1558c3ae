"""`fit` and `lm`: from rows to a model in one call."""

from __future__ import annotations

from typing import Any, Unpack, overload

from numpy.typing import ArrayLike

from ..arguments import preparation
from ..covariance import CLASSICAL, covariance_named
from ..data.base import Data
from ..errors import DataError, FormulaError
from ..estimators.registry import estimator_for
from ..estimators.sample import sum_rows
from ..formula.specification import Specification
from ..options import (
    ARRAYS_ONLY,
    FITTING,
    FitOptions,
    Options,
    checked,
    run_of,
)
from .groups import Groups
from .model import Model
from .results import Results, results_of


# No type tells a 2-D y from a 1-D one, nor cbind from another formula, so the overloads describe
# one response.
@overload
def fit(X: object, y: object, *, by: None = None, **options: Unpack[FitOptions]) -> Model: ...
@overload
def fit(X: object, y: object, *, by: str | ArrayLike, **options: Unpack[FitOptions]) -> Groups: ...
def fit(X: object, y: object, **options: Any) -> Results:
    """Regresses y on the columns of X, and returns a `Model`.

    X is an array, with one predictor if it is 1-D, or a table, which keeps its names. y is an
    array, or the name of a column of X. A 2-D y gives a mapping of response to `Model`.

    The options are those of `lm`, with `missing="raise"` as the default, and also:

    intercept: True, or False for a fit through the origin.
    basis: one of `gramfit.basis`, applied to X.
    """
    given = checked(options, FITTING | ARRAYS_ONLY, "fit") if options else options
    spec, rows = preparation.prepare_array_fit(X, y, given, True)
    return _fit(spec, rows, given)


@overload
def lm(formula: str, data: object, *, by: None = None, **options: Unpack[FitOptions]) -> Model: ...
@overload
def lm(
    formula: str, data: object, *, by: str | ArrayLike, **options: Unpack[FitOptions]
) -> Groups: ...
def lm(formula: str, data: object, **options: Any) -> Results:
    """Fits an R formula such as "price ~ area + city", and returns a `Model`.

    `data` is a path, URL, glob, folder or list of them; a binary file; a pandas, polars or Arrow
    table; a dict of arrays; an Arrow stream; a database cursor; an iterable of tables; or a
    function that returns one of these.

    weights: a column name or an array.
    weight_kind: "precision" (inverse variances) or "frequency" (repeated rows).
    missing: "drop" or "raise".
    where: a condition on columns, such as "train == 1".
    solver: "cholesky" or "qr".
    cov: "classical"; or "HC0" to "HC3" or "HAC", which read the rows twice.
    cluster: a column name or an array, for clustered errors. A list gives several ways.
    lags, time: for "HAC", the count of lags, and the column that orders the rows.
    by: a column name or an array, or a list of them. The result is then `Groups`, a mapping of
        group to `Model`.
    alpha: a penalty, or "gcv" or "cv" to choose one among `alphas`.
    penalty, l1_ratio: "ridge", "lasso", or "elasticnet" with this share of lasso, 0.5 by default.
    positive: True keeps every slope at 0 or more, with or without a penalty.
    folds, seed: the count of folds for "cv", or a column that holds each row's fold.
    penalize_intercept, standardize: what the penalty applies to.
    threads, progress, client: the count of threads, a progress bar, a Dask client.
    sep, decimal, thousands, header, skip_rows, skip_footer, n_rows, na_values, date_format,
        encoding: for text files.
    sheet, storage_options: for workbooks, and for URLs.
    """
    if not isinstance(formula, str):
        raise FormulaError(
            f"lm takes a formula such as 'y ~ x' first, not {type(formula).__name__}. "
            "For arrays, use fit(X, y)."
        )
    given = checked(options, FITTING, "lm")
    return _fit(*preparation.prepare_formula_fit(formula, data, given, may_scan=True), given)


def _fit(spec: Specification, data: Data, options: Options) -> Results:
    run, estimator = run_of(options), estimator_for(options, spec.plan)
    if (covariance := covariance_named(spec.cov)) is CLASSICAL:
        return results_of(estimator.read(spec, data, run), estimator)
    if not estimator.has_errors:
        raise ValueError(
            f"this {estimator.name} fit has no standard errors: leave out cov= and cluster="
        )
    covariance.check(spec.plan)
    if not data.rereadable:
        raise DataError(
            f"{spec.cov} errors need a second pass, but this source can be read only once. "
            "Save it to a file first, or use classical errors."
        )
    return results_of(sum_rows(spec, data, run), estimator, (data, run))
