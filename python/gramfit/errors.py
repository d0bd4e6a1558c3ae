"""Faults in what the user gave us."""


class DataError(ValueError):
    """The data cannot be read or fitted. The message says where, and what to do."""

    __module__ = "gramfit"


class FormulaError(ValueError):
    """A formula, condition or hypothesis is malformed or does not suit the data."""

    __module__ = "gramfit"


class NoSuchFile(DataError, FileNotFoundError):
    """It can be caught as either."""


def error_in(place: str, fault: str) -> DataError:
    """`place` is a file or a table, and is empty where there is only one."""
    return DataError(f"{place}: {fault}" if place else fault)
