"""Numbers, dates and booleans that a table holds as text. They are read as in a text file."""

from __future__ import annotations

from collections.abc import Sequence

from ..plan import Floats, Kind
from .base import TextOptions


class BadLabel(Exception):
    """The arguments are a label's position and what is wrong with it."""


def written_kind(labels: Sequence[str], options: TextOptions) -> Kind | None:
    """The kind that a text file's column of these values has. None if all are missing."""
    return "text"


def are_numerals(labels: Sequence[str], options: TextOptions) -> bool:
    """Whether every label spells a number."""
    return False


def parse(
    labels: Sequence[str], kind: Kind, options: TextOptions, *, strict: bool
) -> tuple[Floats, list[int]]:
    """The labels' values, with NaN for missing, and the positions of those that have none."""
    raise BadLabel(0, f"is not a {kind}")
