"""Least squares, ridge, and ridge with its penalty chosen."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._core import penalized
from ..api.model import Model
from ..estimators.penalized.path import path_estimator
from ..estimators.sample import Sample
from .base import LinearEstimator
from .cross_validated import CrossValidated
from .inputs import TrainingSet


class LinearRegression(LinearEstimator):
    """Least squares. `model_` is the `gramfit.Model`, or a mapping of them for a 2-D y.

    `positive` keeps every slope at 0 or more.
    `weight_kind` says what `sample_weight` means to `model_`: "precision" or "frequency".
    """

    _flattens = False

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        positive: bool = False,
        weight_kind: str = "precision",
        threads: int | None = None,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.positive = positive
        self.weight_kind = weight_kind
        self.threads = threads

    @property
    def _may_store_rows(self) -> bool:
        return self.positive

    def _solve(self, sample: Sample, training: TrainingSet) -> list[Model]:
        models = self._at_penalties(sample, 0)
        if not self.positive:
            self.rank_ = models[0].rank - self.fit_intercept
        return models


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
        positive: bool = False,
        weight_kind: str = "precision",
        threads: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.positive = positive
        self.weight_kind = weight_kind
        self.threads = threads

    def _solve(self, sample: Sample, training: TrainingSet) -> list[Model]:
        return self._at_penalties(sample, self.alpha)


class RidgeCV(CrossValidated):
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
        positive: bool = False,
        weight_kind: str = "precision",
        threads: int | None = None,
    ) -> None:
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.alpha_per_target = alpha_per_target
        self.standardize = standardize
        self.random_state = random_state
        self.positive = positive
        self.weight_kind = weight_kind
        self.threads = threads

    @property
    def _leaves_one_out(self) -> bool:
        return isinstance(self.cv, str) and self.cv == "loo"

    def _solve(self, sample: Sample, training: TrainingSet) -> list[Model]:
        if self._leaves_one_out and self.positive:
            raise ValueError("cv='loo' is for slopes of any sign: give cv a count, or None")
        options = self._penalty(alphas=None if self.alphas is None else np.ravel(self.alphas))
        alphas, errors = penalized.shared_errors(
            sample.observations,
            sample.coding(sample.spec.plan).layout,
            path_estimator(options, cross_validate=self.cv is not None).native,
            _blocks(training) if self._leaves_one_out else None,
        )
        is_per_target = self.alpha_per_target and sample.spec.several
        self.alphas_, self.mse_path_ = alphas, errors.T if is_per_target else errors.mean(axis=0)
        self.alpha_ = alphas[self.mse_path_.argmin(axis=0)]
        self.best_score_ = -self.mse_path_.min(axis=0)
        return self._at_penalties(sample, self.alpha_)


def _blocks(training: TrainingSet) -> Iterator[tuple[Any, Any, Any]]:
    """X, y and the weights, some rows at a time."""
    features, y, weights = training
    for rows, block in features.blocks():
        yield block, y[rows], np.ones(len(block)) if weights is None else weights[rows]
