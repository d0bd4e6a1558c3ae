"""Linear regression in one pass and constant memory."""

from __future__ import annotations

import os
from typing import Any

from . import basis
from .accumulator import Accumulator
from .errors import DataError, FormulaError
from .fitting import fit, lm
from .model.comparison import compare
from .model.groups import Groups
from .model.model import Model
from .report.table import Table

__all__ = [
    "Accumulator",
    "DataError",
    "FormulaError",
    "Groups",
    "Model",
    "Table",
    "basis",
    "compare",
    "fit",
    "lm",
    "load",
]


def load(path: str | os.PathLike[str]) -> Any:
    """The `Model`, `Groups` or `Accumulator` that `save` wrote. Loading runs no code."""
    from . import saved

    return saved.load(path)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("gramfit")
    raise AttributeError(f"module 'gramfit' has no attribute {name!r}")
