"""Numbers and names as text that is safe to print."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

WIDTH = 80


def printable(text: object) -> str:
    """The text with control and other invisible characters spelt out, as in `\\x1b`."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def without_mathematics(html: str) -> str:
    """Keeps a notebook from reading dollar signs in names as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def display_width(text: str) -> int:
    """The columns that a terminal gives the text."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )


def wrap(pieces: Iterable[str], indent: str = "", gap: str = " ") -> list[str]:
    """Lines of the pieces, broken between them, and within one only if it is too long."""
    lines = [""]
    for piece in pieces:
        if lines[-1] and display_width(lines[-1] + gap + piece) > WIDTH:
            lines.append(indent + piece)
        else:
            lines[-1] += gap + piece if lines[-1] else piece
        while display_width(line := lines[-1]) > WIDTH:
            cut = next(
                end for end in range(len(line) + 1) if display_width(line[: end + 1]) > WIDTH
            )
            lines[-1:] = line[:cut], indent + line[cut:]
    return lines


def format_number(value: float, digits: int = 5) -> str:
    """About `digits` significant digits, with an exponent only for the very large and small."""
    if math.isnan(value):
        return "NaN"
    if 10**digits <= abs(value) + 0.5 and abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def format_count(value: float) -> str:
    if math.isnan(value):
        return "NaN"
    return f"{value:,.0f}" if value == round(value) and value < 1e15 else format_number(value)


def format_p(value: float, equals: str = "") -> str:
    if value < 1e-300:
        return "< 1e-300" if equals else "<1e-300"
    return equals + ("NaN" if math.isnan(value) else f"{value:{'.4f' if value >= 1e-3 else '.1e'}}")


def format_statistic(value: float) -> str:
    return f"{value:.3f}" if abs(value) < 1e6 else format_number(value, 3)


def format_column(values: Sequence[float], beside: Sequence[float] = ()) -> list[str]:
    """Numbers with their points in line, where that shows enough digits of each in little room.

    Numbers that are shown `beside` these have a say in the count of decimals.
    """
    sizes = [abs(value) for value in (*values, *beside) if math.isfinite(value) and value != 0]
    if not sizes:
        return [format_number(value) for value in values]
    least, most = (math.floor(math.log10(size)) for size in (min(sizes), max(sizes)))
    decimals = max(3 - least, min(5 - most, 4 - least), 0)
    if max(most, 0) + 1 + decimals > 9 or decimals > 7:
        return [format_number(value) for value in values]
    return [f"{v + 0.0:.{decimals}f}" if math.isfinite(v) else format_number(v) for v in values]


def plural(count: float, noun: str) -> str:
    return f"{format_count(count)} {noun}{'' if count == 1 else 's'}"


def some(names: Sequence[object], most: int = 8) -> str:
    """A list in a sentence, cut short if it is long."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(printable, names[:most])) + rest


def strict_json(value: Any) -> Any:
    """Plain lists, dicts and numbers, with None for NaN and infinities, which JSON lacks."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(name): strict_json(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [strict_json(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
