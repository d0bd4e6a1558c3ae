"""The value of a flag from its text. Each function is a `type` for argparse."""

from __future__ import annotations

import json
from argparse import ArgumentTypeError
from contextlib import suppress
from typing import Any

_MOST_SIZES = 1000


def formula(text: str) -> str:
    """Outside quotes, a shell splits a formula and turns its ~ into the home folder."""
    if "~" not in text:
        raise ArgumentTypeError(
            f"{text[:60]!r} has no ~. The formula comes first and in quotes, as in 'y ~ x'"
        )
    return text


def number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a number") from None


def level(text: str) -> float:
    if not 0 < (value := number(text)) < 1:
        raise ArgumentTypeError(f"must be between 0 and 1, such as 0.95, not {text}")
    return value


def penalty(text: str) -> float | str:
    return text if text in ("gcv", "cv") else number(text)


def numbers(text: str) -> list[float]:
    return [number(each) for each in text.split(",")]


def setting(text: str) -> tuple[str, Any]:
    """The value is JSON if it can be, but a long run of digits is a key."""
    name, _, value = text.partition("=")
    with suppress(ValueError):
        return name, value if value.isdecimal() and len(value) > 9 else json.loads(value)
    return name, value


def words(text: str) -> list[str]:
    return text.split(",")


def renaming(text: str) -> tuple[str, str]:
    old, _, new = text.rpartition("=")
    if not old:
        raise ArgumentTypeError(f"{text!r} is not of the form OLD=NEW")
    return old, new


def count_or_column(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def sizes(text: str) -> list[int]:
    found: list[int] = []
    for each in text.split(","):
        first, dash, last = each.partition("-")
        last = last if dash else first
        if not (
            first.isdecimal() and last.isdecimal() and 0 <= int(last) - int(first) < _MOST_SIZES
        ):
            raise ArgumentTypeError(f"{each!r} is not a whole number or a short range such as 1-9")
        found += range(int(first), int(last) + 1)
    return found
