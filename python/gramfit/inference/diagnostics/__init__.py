"""Checks of a model's assumptions, from one more pass over its rows."""

from .checks import diagnose
from .result import Check, Diagnostics

__all__ = ["Check", "Diagnostics", "diagnose"]
