"""Least squares, ridge, and ridge with its penalty chosen."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.model_selection import check_cv

from .._core import ridge
from ..api.model import Model
from ..estimators.estimate import solve
from ..estimators.least_squares import LEAST_SQUARES
from ..estimators.registry import estimator_for
from ..estimators.ridge.path import path_options
from ..estimators.sample import Sample
from ..options import check_value
from .base import LinearEstimator
from .inputs import TrainingSet, fold_numbers


class LinearRegression(LinearEstimator):
    """Least squares. `model_` is the `gramfit.Model`, or a mapping of them for a 2-D y.

    `weight_kind` says what `sample_weight` means to `model_`: "precision" or "frequency".
    """

    _flattens = _is_ridge = False

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        weight_kind: str = "precision",
        threads: int | None = None,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.weight_kind = weight_kind
        self.threads = threads

    def _solve(self, sample: Sample, training: TrainingSet) -> list[Model]:
        estimates = solve(sample, LEAST_SQUARES)
        self.rank_ = estimates[0].solution.rank - self.fit_intercept
        return [Model(estimate) for estimate in estimates]


class Ridge(LinearEstimator):
    """Minimises SSE + alpha·‖coef_‖². `alpha` is a number, or one for each target.

    `standardize` applies the penalty to standardised columns; `coef_` stays in the units of X.
    """

    def __init__(
        self,
        alpha: Any = 1.0,
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
        weight_kind: str = "precision",
        threads: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.weight_kind = weight_kind
        self.threads = threads

    def _solve(self, sample: Sample, training: TrainingSet) -> list[Model]:
        count, alphas = len(sample.spec.responses), np.ravel(self.alpha).tolist()
        if len(alphas) not in (1, count) or isinstance(self.alpha, str):
            raise ValueError(f"alpha must be a number, or {count} for as many targets")
        return _at_penalties(sample, alphas, self.standardize)


class RidgeCV(LinearEstimator):
    """Ridge at the best of `alphas`, which if None span the eigenvalues. It reads the rows once.

    `cv` is None for generalised cross-validation; a count of folds, drawn by `random_state`; a
    splitter that holds out each row once; or "loo" for leave-one-out, which reads the rows twice.
    `mse_path_` has the estimated error at each of `alphas_`, and `best_score_` is minus the least.
    Targets share a penalty unless `alpha_per_target`.
    """

    def __init__(
        self,
        alphas: Any = (0.1, 1.0, 10.0),
        *,
        fit_intercept: bool = True,
        cv: Any = None,
        alpha_per_target: bool = False,
        standardize: bool = False,
        random_state: int = 0,
        weight_kind: str = "precision",
        threads: int | None = None,
    ) -> None:
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.alpha_per_target = alpha_per_target
        self.standardize = standardize
        self.random_state = random_state
        self.weight_kind = weight_kind
        self.threads = threads

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fits these rows, and forgets earlier ones. `groups` go to a splitter given as `cv`."""
        folds = None
        if self._needs_all_rows and self.cv != "loo":
            rows = X.shape[0] if hasattr(X, "shape") else len(np.asarray(y))
            folds = fold_numbers(check_cv(self.cv).split(X, y, groups), rows)
        return self._learn(X, y, sample_weight, None, folds)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Adds rows, and chooses the penalty again. `cv` must be None or a count of folds."""
        if self._needs_all_rows:
            raise ValueError("this cv needs all rows at once: give cv a count of folds, or None")
        return super().partial_fit(X, y, sample_weight)

    @property
    def _needs_all_rows(self) -> bool:
        return not (self.cv is None or isinstance(self.cv, Integral))

    def _fold_options(self) -> dict[str, Any]:
        if self.cv is None or self._needs_all_rows:
            return {}
        return {"folds": self.cv, "seed": self.random_state}

    def _solve(self, sample: Sample, training: TrainingSet) -> list[Model]:
        options: dict[str, Any] = {"standardize": self.standardize}
        if self.alphas is not None:
            options["alphas"] = np.ravel(self.alphas)
            check_value("alphas", options["alphas"])
        alphas, errors = ridge.shared_errors(
            sample.observations,
            sample.coding(sample.spec.plan).layout,
            path_options(options, cross_validate=self.cv is not None),
            _blocks(training) if self.cv == "loo" else None,
        )
        is_per_target = self.alpha_per_target and sample.spec.several
        self.alphas_, self.mse_path_ = alphas, errors.T if is_per_target else errors.mean(axis=0)
        self.alpha_ = alphas[self.mse_path_.argmin(axis=0)]
        self.best_score_ = -self.mse_path_.min(axis=0)
        return _at_penalties(sample, np.ravel(self.alpha_).tolist(), self.standardize)


def _blocks(training: TrainingSet) -> Iterator[tuple[Any, Any, Any]]:
    """X, y and the weights, some rows at a time."""
    features, y, weights = training
    for rows, block in features.blocks():
        yield block, y[rows], np.ones(len(block)) if weights is None else weights[rows]


def _at_penalties(sample: Sample, alphas: list[float], standardize: bool) -> list[Model]:
    """`alphas` has one penalty for all targets, or one for each."""
    check_value("standardize", standardize)
    models: list[Model] = []
    for response, alpha in enumerate(alphas):
        check_value("alpha", alpha)
        penalty = estimator_for({"alpha": alpha, "standardize": standardize})
        estimates = solve(sample, penalty, response=None if len(alphas) == 1 else response)
        models += map(Model, estimates)
    return models
