"""Delimited text. The core reads it; this package works out how, from the file and the options."""

from .file import TextFile

__all__ = ["TextFile"]
