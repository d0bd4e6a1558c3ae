"""Linear regression in one pass and constant memory."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from . import basis
from .accumulator import Accumulator
from .errors import DataError, FormulaError
from .fitting import fit, lm
from .model.comparison import compare
from .model.groups import Groups
from .model.model import Model
from .report.table import Table

if TYPE_CHECKING:
    from .diagnostics import Diagnostics
    from .ridge.path import RidgePath, ridge_path
    from .trade_off import BiasVariance, bias_variance

_IMPORTED_ON_USE = {
    "BiasVariance": ".trade_off",
    "Diagnostics": ".diagnostics",
    "RidgePath": ".ridge.path",
    "bias_variance": ".trade_off",
    "ridge_path": ".ridge.path",
}

__all__ = [
    "Accumulator",
    "BiasVariance",
    "DataError",
    "Diagnostics",
    "FormulaError",
    "Groups",
    "Model",
    "RidgePath",
    "Table",
    "basis",
    "bias_variance",
    "compare",
    "fit",
    "lm",
    "load",
    "ridge_path",
]


def load(path: str | os.PathLike[str]) -> Any:
    """The `Model`, `Groups` or `Accumulator` that `save` wrote. Loading runs no code."""
    from . import saved

    return saved.load(path)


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
