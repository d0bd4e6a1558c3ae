"""Ridge regression from the stored sums: the penalty, its choice, and the path."""

from .penalty import resolve

__all__ = ["resolve"]
