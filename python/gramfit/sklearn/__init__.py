"""Estimators for scikit-learn's pipelines and searches."""

from ..extras import require

require("sklearn", "gramfit.sklearn")

from .estimators import LinearRegression, Ridge, RidgeCV  # noqa: E402
from .lasso import ElasticNet, ElasticNetCV, Lasso, LassoCV  # noqa: E402

__all__ = ["ElasticNet", "ElasticNetCV", "Lasso", "LassoCV", "LinearRegression", "Ridge", "RidgeCV"]
