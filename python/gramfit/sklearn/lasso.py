"""The lasso and the elastic net, at a given penalty or at one that cross-validation chooses."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any

import numpy as np

from .._core import Layout, penalized
from ..api.model import Model
from ..estimators.penalized.path import path_estimator
from ..estimators.sample import Sample
from ..plan import Floats
from .base import LinearEstimator
from .cross_validated import CrossValidated
from .inputs import TrainingSet


class Lasso(LinearEstimator):
    """Minimises SSE / 2n + alpha·‖coef_‖₁. `alpha` is a number, or one for each target.

    `standardize` applies the penalty to standardised columns; `coef_` stays in the units of X.
    """

    def __init__(
        self,
        alpha: Any = 1.0,
        *,
        fit_intercept: bool = True,
        positive: bool = False,
        standardize: bool = False,
        weight_kind: str = "precision",
        threads: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.positive = positive
        self.standardize = standardize
        self.weight_kind = weight_kind
        self.threads = threads

    def _solve(self, sample: Sample, training: TrainingSet) -> list[Model]:
        return self._at_penalties(sample, self.alpha, penalty="lasso")


class ElasticNet(LinearEstimator):
    """Minimises SSE / 2n + alpha·(l1_ratio·‖coef_‖₁ + (1 - l1_ratio)·‖coef_‖² / 2).

    The other parameters are those of `Lasso`.
    """

    def __init__(
        self,
        alpha: Any = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        positive: bool = False,
        standardize: bool = False,
        weight_kind: str = "precision",
        threads: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.positive = positive
        self.standardize = standardize
        self.weight_kind = weight_kind
        self.threads = threads

    def _solve(self, sample: Sample, training: TrainingSet) -> list[Model]:
        return self._at_penalties(sample, self.alpha, penalty="elasticnet", l1_ratio=self.l1_ratio)


class _OnGrid(CrossValidated):
    _default_folds = 5
    alphas: Any
    eps: float

    def _choose(self, sample: Sample, penalties: list[dict[str, Any]]) -> dict[str, Any]:
        """Sets the results, with an axis for `penalties` if there are several. Gives the best."""
        layout = sample.coding(sample.spec.plan).layout
        grids = np.array([self._grid(sample, layout, each) for each in penalties])
        means, by_fold = [], []
        for grid, each in zip(grids, penalties, strict=True):
            solver = path_estimator(self._penalty(alphas=grid, **each)).native
            errors = penalized.held_out_errors(sample.observations, layout, solver)
            means.append(errors[0])
            by_fold.append(errors[1].T)
        best, position = np.unravel_index(np.argmin(means), grids.shape)
        shown = slice(None) if len(penalties) > 1 else 0
        self.alpha_ = grids[best, position]
        self.alphas_ = grids[shown if isinstance(self.alphas, Integral) else 0]
        self.mse_path_ = np.array(by_fold)[shown]
        return penalties[best]

    def _grid(self, sample: Sample, layout: Layout, penalty: dict[str, Any]) -> Floats:
        if not isinstance(self.alphas, Integral):
            return np.sort(np.asarray(self._penalty(alphas=self.alphas)["alphas"], float))[::-1]
        if int(self.alphas) < 1 or not (isinstance(self.eps, Real) and 0 < self.eps <= 1):
            raise ValueError("a count of alphas must be 1 or more, and eps between 0 and 1")
        if penalty.get("l1_ratio") == 0:
            raise ValueError("with l1_ratio=0 no penalty keeps no column, so give a list of alphas")
        solver = path_estimator(self._penalty(**penalty)).native
        top = penalized.largest_penalty(sample.observations, layout, solver)
        return np.geomspace(top, top * self.eps, int(self.alphas))


class LassoCV(_OnGrid):
    """The lasso at the best of `alphas`, by cross-validation. It reads the rows once.

    `alphas` is a list, or a count of penalties from the least that keeps no column down to `eps`
    times that. `cv` is a count of folds, 5 by default, drawn by `random_state`; or a splitter that
    holds out each row once. `mse_path_` has a row for each of `alphas_` and a column for each fold.
    Targets share a penalty.
    """

    def __init__(
        self,
        *,
        alphas: Any = 100,
        eps: float = 1e-3,
        cv: Any = None,
        fit_intercept: bool = True,
        positive: bool = False,
        standardize: bool = False,
        random_state: int = 0,
        weight_kind: str = "precision",
        threads: int | None = None,
    ) -> None:
        self.alphas = alphas
        self.eps = eps
        self.cv = cv
        self.fit_intercept = fit_intercept
        self.positive = positive
        self.standardize = standardize
        self.random_state = random_state
        self.weight_kind = weight_kind
        self.threads = threads

    def _solve(self, sample: Sample, training: TrainingSet) -> list[Model]:
        best = self._choose(sample, [{"penalty": "lasso"}])
        return self._at_penalties(sample, self.alpha_, **best)


class ElasticNetCV(_OnGrid):
    """The elastic net at the best of `alphas`, and of `l1_ratio` if that is a list.

    `l1_ratio_` is the one chosen. The other parameters are those of `LassoCV`.
    """

    def __init__(
        self,
        *,
        l1_ratio: Any = 0.5,
        alphas: Any = 100,
        eps: float = 1e-3,
        cv: Any = None,
        fit_intercept: bool = True,
        positive: bool = False,
        standardize: bool = False,
        random_state: int = 0,
        weight_kind: str = "precision",
        threads: int | None = None,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.alphas = alphas
        self.eps = eps
        self.cv = cv
        self.fit_intercept = fit_intercept
        self.positive = positive
        self.standardize = standardize
        self.random_state = random_state
        self.weight_kind = weight_kind
        self.threads = threads

    def _solve(self, sample: Sample, training: TrainingSet) -> list[Model]:
        if not (ratios := np.ravel(self.l1_ratio).tolist()):
            raise ValueError("l1_ratio must be a number from 0 to 1, or a list of them")
        best = self._choose(sample, [{"penalty": "elasticnet", "l1_ratio": x} for x in ratios])
        self.l1_ratio_ = best["l1_ratio"]
        return self._at_penalties(sample, self.alpha_, **best)
