"""Linear regression in one pass and constant memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import basis
from .api.accumulator import Accumulator
from .api.fitting import fit, lm
from .api.groups import Groups
from .api.loading import load
from .api.model import Model
from .api.responses import Responses
from .data.files.writing import locked
from .errors import DataError, FormulaError
from .inference.comparison import compare
from .table import Table

if TYPE_CHECKING:
    from .api.bias_variance import BiasVariance, bias_variance
    from .api.penalty_path import LassoPath, RidgePath, lasso_path, ridge_path
    from .api.rolling import Rolling, rolling
    from .inference.diagnostics import Diagnostics
    from .report.regression_table import regression_table

_IMPORTED_ON_USE = {
    "BiasVariance": ".api.bias_variance",
    "Diagnostics": ".inference.diagnostics",
    "LassoPath": ".api.penalty_path",
    "RidgePath": ".api.penalty_path",
    "Rolling": ".api.rolling",
    "bias_variance": ".api.bias_variance",
    "regression_table": ".report.regression_table",
    "lasso_path": ".api.penalty_path",
    "ridge_path": ".api.penalty_path",
    "rolling": ".api.rolling",
}

__all__ = [
    "Accumulator",
    "BiasVariance",
    "DataError",
    "Diagnostics",
    "FormulaError",
    "Groups",
    "LassoPath",
    "Model",
    "Responses",
    "RidgePath",
    "Rolling",
    "Table",
    "basis",
    "bias_variance",
    "compare",
    "fit",
    "lasso_path",
    "lm",
    "load",
    "locked",
    "regression_table",
    "ridge_path",
    "rolling",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("gramfit")
    if name in _IMPORTED_ON_USE:
        from importlib import import_module

        return getattr(import_module(_IMPORTED_ON_USE[name], __name__), name)
    raise AttributeError(f"module 'gramfit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
