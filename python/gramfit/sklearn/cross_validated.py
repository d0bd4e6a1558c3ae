"""What the estimators that choose their penalty share: giving each row its fold."""

from __future__ import annotations

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.model_selection import check_cv

from .base import LinearEstimator
from .inputs import fold_numbers


class CrossValidated(LinearEstimator):
    cv: Any
    random_state: int
    _default_folds: ClassVar[int | None] = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fits these rows, and forgets earlier ones. `groups` go to a splitter given as `cv`."""
        folds = None
        if self._needs_all_rows and not self._leaves_one_out:
            rows = X.shape[0] if hasattr(X, "shape") else len(np.asarray(y))
            folds = fold_numbers(check_cv(self.cv).split(X, y, groups), rows)
        return self._learn(X, y, sample_weight, None, folds)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Adds rows, and chooses the penalty again. `cv` must be None or a count of folds."""
        if self._needs_all_rows:
            raise ValueError("this cv needs all rows at once: give cv a count of folds, or None")
        return super().partial_fit(X, y, sample_weight)

    @property
    def _leaves_one_out(self) -> bool:
        return False

    @property
    def _needs_all_rows(self) -> bool:
        return not (self.cv is None or isinstance(self.cv, Integral))

    def _fold_options(self) -> dict[str, Any]:
        folds = self._default_folds if self.cv is None else self.cv
        if folds is None or self._needs_all_rows:
            return {}
        return {"folds": folds, "seed": self.random_state}
