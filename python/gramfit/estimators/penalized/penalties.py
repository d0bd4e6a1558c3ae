"""Ridge, the lasso, the elastic net, and fits whose slopes may not be negative."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..._core import penalized
from .estimator import Penalized


@dataclass(frozen=True)
class Ridge(Penalized):
    name = "ridge"
    title = "Ridge regression"

    @classmethod
    def _suits(cls, penalty: str | None, positive: bool) -> bool:
        return penalty == "ridge" and not positive

    @property
    def native(self) -> penalized.Estimator:
        return penalized.Ridge(self._native_options)


@dataclass(frozen=True)
class _Sparse(Penalized):
    has_exact_zeros = True

    positive: bool = False

    @property
    def native(self) -> penalized.ElasticNet:
        # Only the lasso and the elastic net count their penalty for each row.
        options = self.options
        is_per_row = "penalty" in options
        l1_ratio = options.get("l1_ratio", 1 if is_per_row else 0)
        return penalized.ElasticNet(self._native_options, l1_ratio, is_per_row, self.positive)


@dataclass(frozen=True)
class Lasso(_Sparse):
    name = "lasso"
    title = "Lasso regression"

    penalty: str = "lasso"

    @classmethod
    def _suits(cls, penalty: str | None, positive: bool) -> bool:
        return penalty == cls.penalty


@dataclass(frozen=True)
class ElasticNet(Lasso):
    name = "elastic net"
    title = "Elastic net regression"

    penalty: str = "elasticnet"
    l1_ratio: float = 0.5


@dataclass(frozen=True)
class NonNegativeRidge(_Sparse):
    name = "non-negative ridge"
    title = "Non-negative ridge regression"

    @classmethod
    def _suits(cls, penalty: str | None, positive: bool) -> bool:
        return penalty == "ridge" and positive


@dataclass(frozen=True)
class NonNegative(_Sparse):
    name = "non-negative least squares"
    title = "Non-negative least squares"

    @classmethod
    def _suits(cls, penalty: str | None, positive: bool) -> bool:
        return penalty is None and positive

    @property
    def options(self) -> dict[str, Any]:
        return {"positive": True}

    @property
    def why_no_errors(self) -> str:
        return (
            "because the data chose which slopes are 0. refit(positive=False) gives least squares"
        )

    def notes(self, alpha: float | None) -> list[str]:
        return [
            "No slope may be negative. Degrees of freedom count those above 0. The data chose "
            "them, so there are no standard errors, tests or intervals."
        ]


PENALIZED: tuple[type[Penalized], ...] = (Ridge, Lasso, ElasticNet, NonNegativeRidge, NonNegative)
