"""Faults in what the user gave us."""


class DataError(ValueError):
    """The data cannot be read or fitted. The message says where, and what to do."""

    __module__ = "gramfit"


class FormulaError(ValueError):
    """A formula, condition or hypothesis is malformed or does not suit the data."""

    __module__ = "gramfit"
