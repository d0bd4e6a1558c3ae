"""Linear regression in one pass and constant memory."""

from .errors import DataError, FormulaError

__all__ = ["DataError", "FormulaError"]
