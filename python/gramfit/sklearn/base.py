"""What the estimators share: summing rows, and predicting."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import assert_all_finite, check_is_fitted

from .. import _core
from ..api.accumulator import Accumulator
from ..api.model import Model
from ..api.summing import prepare_study
from ..errors import DataError
from ..estimators.estimate import solve
from ..estimators.penalized.stored import is_wide, store_or_sum
from ..estimators.registry import estimator_for
from ..estimators.sample import Sample
from ..options import ARRAYS_ONLY, FITTING, SOLVING, Options, checked, run_of
from ..plan import Floats
from .inputs import Features, TrainingSet, row_weights, targets, with_names


class LinearEstimator(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    fit_intercept: bool
    positive: bool
    standardize = False
    weight_kind: str
    threads: int | None
    # scikit-learn's penalised classes flatten the coefficients of a y with one column.
    _flattens = True

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits these rows, and forgets any earlier ones."""
        return self._learn(X, y, sample_weight, None)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Adds rows. The result is that of `fit` on all the rows so far."""
        if self._is_too_wide_to_sum:
            raise DataError(
                f"partial_fit needs the sums of {self.n_features_in_:,} columns, and the limit is "
                f"{_core.limits['dense_columns']:,}. Call fit with all the rows."
            )
        return self._learn(X, y, sample_weight, getattr(self, "_sample", None))

    def predict(self, X: Any) -> Floats:
        """The fitted values, `X @ coef_.T + intercept_`."""
        check_is_fitted(self)
        features = Features(self, X, reset=False)
        fits = []
        for _, block in features.blocks(whole=True):
            with np.errstate(invalid="ignore"):
                fit = block @ self.coef_.T
                fit += self.intercept_
                # A bad value shows in its row's fit, unless its coefficient is 0.
                if not (np.isfinite(fit.sum()) and self.coef_.all()):
                    assert_all_finite(block, input_name="X")
            fits.append(fit)
        result: Floats = fits[0] if len(fits) == 1 else np.concatenate(fits)
        return result

    def _solve(self, sample: Sample, training: TrainingSet) -> list[Model]:
        """A model for each target."""
        raise NotImplementedError

    def _penalty(self, **options: Any) -> Options:
        """These options and the estimator's own, checked."""
        options |= {"positive": self.positive, "standardize": self.standardize}
        return checked(options, SOLVING, type(self).__name__)

    def _at_penalties(self, sample: Sample, alpha: Any, **options: Any) -> list[Model]:
        """`alpha` is one penalty for all targets, or one for each."""
        count, alphas = len(sample.spec.responses), np.ravel(alpha).tolist()
        if len(alphas) not in (1, count) or isinstance(alpha, str | None):
            raise ValueError(f"alpha must be a number, or {count} for as many targets")
        models: list[Model] = []
        for response, each in enumerate(alphas):
            estimator = estimator_for(self._penalty(alpha=each, **options))
            estimates = solve(sample, estimator, response=None if len(alphas) == 1 else response)
            models += map(Model, estimates)
        return models

    @property
    def _may_store_rows(self) -> bool:
        return True

    def _fold_options(self) -> dict[str, Any]:
        return {}

    def _learn(
        self, X: Any, y: Any, weights: Any, earlier: Sample | None, folds: Any = None
    ) -> Self:
        if earlier is None:
            # A fit that fails must not leave old coefficients under the new columns' names.
            for name in [name for name in vars(self) if name.endswith("_") or name == "_sample"]:
                delattr(self, name)
        features = Features(self, X, reset=earlier is None)
        training = TrainingSet(
            features, targets(self, y, features.rows), row_weights(weights, features.rows)
        )
        if earlier is None and self._may_store_rows and is_wide(features.rows, features.width):
            sample = self._stored(training, folds)
        else:
            sample = self._summed(training, folds, earlier)
        if not sample.observations.rows:
            raise DataError("sample_weight is zero in every row")
        models = self._solve(sample, training)
        coef = np.array([_shortest_coef(model) for model in models])
        slopes = coef[:, int(self.fit_intercept) :]
        intercept = coef[:, 0] if self.fit_intercept else np.zeros(len(coef))
        self._sample = sample
        if sample.spec.several:
            self.model_: Any = {model.response: model for model in models}
            self.coef_: Floats = slopes[0] if self._flattens and len(slopes) == 1 else slopes
            self.intercept_: Any = intercept
        else:
            self.model_, self.coef_, self.intercept_ = models[0], slopes[0], intercept[0]
        return self

    def _stored(self, training: TrainingSet, folds: Any) -> Sample:
        features, y, weights = training
        options = {"weights": weights, "folds": folds, "threads": self.threads, "progress": False}
        given = checked(options | self._options(), FITTING | ARRAYS_ONLY, type(self).__name__)
        X = features.for_fitting(getattr(self, "feature_names_in_", None))
        with _explaining_nan():
            return store_or_sum(*prepare_study(X, y, given), run_of(given))

    def _options(self) -> dict[str, Any]:
        options = {"intercept": self.fit_intercept, "weight_kind": self.weight_kind}
        return options | self._fold_options()

    def _summed(self, training: TrainingSet, folds: Any, earlier: Sample | None) -> Sample:
        features, y, weights = training
        accumulator = Accumulator(**self._options())
        names = getattr(self, "feature_names_in_", None)
        if earlier is not None:
            if earlier.spec.plan.intercept != self.fit_intercept:
                raise ValueError("fit_intercept has changed since the first rows: call fit")
            if earlier.spec.plan.weight is not None and weights is None:
                weights = row_weights(1, features.rows)
            elif earlier.spec.plan.weight is None and weights is not None:
                earlier = _with_unit_weights(earlier, accumulator, names)
            accumulator = Accumulator._holding(earlier)
        X = features.for_fitting(names)
        with _explaining_nan():
            accumulator.update(
                X, y, weights=weights, folds=folds, threads=self.threads, progress=False
            )
        sample = accumulator._share()
        assert sample is not None
        return sample

    @property
    def _is_too_wide_to_sum(self) -> bool:
        if not self.__sklearn_is_fitted__():
            return False
        return bool(self.n_features_in_ + np.size(self.intercept_) > _core.limits["dense_columns"])

    def __getstate__(self) -> dict[str, Any]:
        """Rows are never pickled, so a fit that can have no sums keeps only its coefficients."""
        left_out = ("_sample", "model_") if self._is_too_wide_to_sum else ()
        return {name: x for name, x in super().__getstate__().items() if name not in left_out}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@contextmanager
def _explaining_nan() -> Iterator[None]:
    """Rewords the error for a missing value, whose advice is for `gramfit.fit`."""
    try:
        yield
    except DataError as error:
        cause, advice, _ = str(error).partition(" Pass missing=")
        if not advice:
            raise
        raise DataError(f"Input contains NaN: {cause} Impute it or drop the row first.") from None


def _with_unit_weights(sample: Sample, blank: Accumulator, names: Any) -> Sample:
    """Unweighted sums under the plan of weighted ones, which a row of weight 0 makes."""
    spec = sample.spec
    row = with_names(np.zeros((1, len(spec.predictors))), names)
    y = np.zeros((1, len(spec.responses)) if spec.several else 1)
    weighted = blank.update(row, y, weights=[0.0])._share()
    assert weighted is not None
    arrays = sample.sums.to_arrays()
    arrays["dropped_by_input"] = weighted.sums.dropped_by_input
    return Sample.from_arrays(weighted.spec, arrays, ())


def _shortest_coef(model: Model) -> Floats:
    """With redundant columns, the slopes of least length that give the same fit."""
    estimate = model._estimate
    coef = np.nan_to_num(model.coef, posinf=np.inf, neginf=-np.inf)
    slopes = coef[int(estimate.plan.intercept) :]
    aliased = np.isnan(model.coef[int(estimate.plan.intercept) :])
    if not aliased.any() or aliased.all():
        return coef
    upper, means = _core.root(estimate.sums, estimate.coding.layout)
    columns = upper[:, : len(slopes)]
    kept = columns[:, ~aliased]
    sizes = np.linalg.norm(kept, axis=0)
    # Each column as a combination of the kept ones.
    combinations = np.eye(len(slopes))[~aliased]
    dependence = np.linalg.lstsq(kept / sizes, columns[:, aliased])[0]
    combinations[:, aliased] = dependence / sizes[:, np.newaxis]
    orthonormal, upper = np.linalg.qr(combinations.T)
    shortest = orthonormal @ np.linalg.solve(upper.T, slopes[~aliased])
    if estimate.plan.intercept:
        coef[0] += means[: len(slopes)] @ (slopes - shortest)
    slopes[:] = shortest
    return coef
