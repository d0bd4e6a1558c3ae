"""Matching the column names that users type to those that their data has."""

from __future__ import annotations

from collections.abc import Sequence

_NAMES_LISTED = 12
_LONGEST_NAME = 60


def find_name(wanted: str, available: Sequence[str]) -> int | None:
    """The position of `wanted`, or else of the only name that differs from it in letter case."""
    if wanted in available:
        return available.index(wanted)
    folded = wanted.casefold()
    matches = [index for index, name in enumerate(available) if name.casefold() == folded]
    return matches[0] if len(matches) == 1 else None


def suggestion(wanted: str, available: Sequence[str], noun: str = "columns") -> str:
    """A sentence to follow "There is no column ...": the nearest names, or those on offer."""
    import difflib

    shortened = [name[:_LONGEST_NAME].casefold() for name in available]
    close = difflib.get_close_matches(wanted[:_LONGEST_NAME].casefold(), shortened)
    nearest = [available[i] for match in close for i, name in enumerate(shortened) if name == match]
    if nearest:
        return f"Did you mean {' or '.join(map(_quote, list(dict.fromkeys(nearest))[:3]))}?"
    if not available:
        return f"There are no {noun}."
    listed = ", ".join(map(_quote, available[:_NAMES_LISTED]))
    others = len(available) - _NAMES_LISTED
    return f"The {noun} are {listed}{f' and {others:,} more' if others > 0 else ''}."


def _quote(name: str) -> str:
    return repr(name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "...")
