"""Saving and loading. docs/saved-format.md describes the format."""

from .document import Saveable, Unsolved
from .file import checksum, load, save

__all__ = ["Saveable", "Unsolved", "checksum", "load", "save"]
