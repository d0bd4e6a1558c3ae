"""Figures, drawn with matplotlib. None holds more than a sample of the rows."""

from .choice import plot

__all__ = ["plot"]
