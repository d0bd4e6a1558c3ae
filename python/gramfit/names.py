"""Column names: the ones that we give, and matching those that users type to their data."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from .errors import error_in

_NAMES_LISTED = 12
_LONGEST_NAME = 60


@lru_cache(maxsize=64)
def numbered(letter: str, count: int) -> tuple[str, ...]:
    return tuple(f"{letter}{index}" for index in range(count))


def as_names(names: str | Sequence[str]) -> list[str]:
    """For an option that takes one name or several."""
    return [names] if isinstance(names, str) else list(names)


def is_unnamed_index(name: str, position: int) -> bool:
    """Whether a column is the row labels that a CSV file held without a name."""
    return position == 0 and name in ("", "Unnamed: 0")


def positions_of(wanted: Sequence[str], names: Sequence[str], place: str) -> list[int]:
    """Where each wanted column is among `names`. Errors start with `place`, if there is one."""
    exact = {name: position for position, name in enumerate(names)}
    counts = Counter(names) if len(exact) < len(names) else None
    positions = []
    for name in wanted:
        position = exact[name] if name in exact else find_name(name, names)
        if position is None:
            raise error_in(place, f"there is no column {name!r}. {suggestion(name, names)}")
        if counts and counts[name] > 1:
            raise error_in(place, f"{counts[name]} columns are named {name!r}. Rename them.")
        positions.append(position)
    return positions


def find_name(wanted: str, available: Sequence[str]) -> int | None:
    """The position of `wanted`, or of the only name that differs in Unicode form or letter case."""
    if wanted in available:
        return available.index(wanted)
    composed = [unicodedata.normalize("NFC", name) for name in (*available, wanted)]
    for *names, target in (composed, [name.casefold() for name in composed]):
        if names.count(target) == 1:
            return names.index(target)
    return None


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
