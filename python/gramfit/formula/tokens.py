"""Splits text into tokens, and points at places in it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from ..errors import FormulaError

MAX_LENGTH = 200_000

# Any character beyond ASCII may be part of a name, except spaces and typographic punctuation.
_LETTER = r"[^\x00-\x2d/:-@\[-^`{-\x9f\s×\u2010-\u201f−]"
NAME = re.compile(rf"(?![0-9]|\.[0-9]){_LETTER}+")
NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
WORD = re.compile(f"{_LETTER}+")
_SYMBOL = re.compile(r"%in%|%/%|%%|\*\*|&&|\|\||[<>=!]=|not\s+in\b|[-+*/^:~<>=!&|(),\[\]]")
_QUOTED = re.compile(r"""(["'`])((?:\\.|(?!\1)[^\\])*+)\1""", re.DOTALL)
_SPACE = re.compile(r"\s*")
_SPELLINGS = {"**": "^", "&&": "&", "||": "|", "and": "&", "or": "|", "not": "!", "in": "%in%"}
_TRUTHS = {"TRUE": True, "True": True, "true": True, "FALSE": False, "False": False, "false": False}

Recognizer: TypeAlias = Callable[[int], tuple[str, int] | None]
"""Given a position, the name that starts there and its end."""


class Token(NamedTuple):
    """`kind` is "name", "number", "string", "truth", "dot", "end", or a symbol."""

    kind: str
    value: str
    start: int
    end: int


def error_at(source: str, start: int, end: int, message: str) -> FormulaError:
    """An error that shows the text around a place, and marks the place."""
    first = max(0, start - 30)
    head = "..." if first else ""
    shown = "".join(c if c.isprintable() else " " for c in source[first : first + 70])
    tail = "..." if first + 70 < len(source) else ""
    marks = " " * (len(head) + start - first) + "^" * max(1, min(end, first + 70) - start)
    return FormulaError(f"{message}\n    {head}{shown}{tail}\n    {marks}")


def quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


def spell_name(name: str) -> str:
    """A column's name as a formula must write it."""
    is_plain = NAME.fullmatch(name) and name not in (".", *_SPELLINGS, *_TRUTHS)
    return name if is_plain else quoted(name, "`")


def truth(word: str) -> bool | None:
    return _TRUTHS.get(word)


def check_length(source: str) -> None:
    if not isinstance(source, str):
        raise TypeError(f"expected a formula or condition as text, not {type(source).__name__}")
    if len(source) > MAX_LENGTH:
        raise FormulaError(
            f"the text has {len(source):,} characters, and the limit is {MAX_LENGTH:,}. "
            "In a formula, '.' stands for all other columns."
        )


def tokenize(source: str, recognize: Recognizer | None = None) -> Iterator[Token]:
    check_length(source)
    position = 0
    while True:
        space = _SPACE.match(source, position)
        position = space.end() if space else position
        if position == len(source):
            yield Token("end", "", position, position)
            return
        if recognize and (known := recognize(position)):
            token = Token("name", known[0], position, known[1])
        else:
            token = _token_at(source, position)
        yield token
        position = token.end


def _token_at(source: str, start: int) -> Token:
    if match := _SYMBOL.match(source, start):
        symbol = "not in" if match[0].startswith("not") else _SPELLINGS.get(match[0], match[0])
        return Token(symbol, symbol, start, match.end())
    if match := NAME.match(source, start):
        word = match[0]
        kind = "dot" if word == "." else "truth" if word in _TRUTHS else "name"
        return Token(_SPELLINGS.get(word, kind), word, start, match.end())
    if match := NUMBER.match(source, start):
        if rest := WORD.match(source, match.end()):
            word = source[start : rest.end()]
            message = f"a name that starts with a digit needs back-quotes: `{word[:60]}`"
            raise error_at(source, start, rest.end(), message)
        return Token("number", match[0], start, match.end())
    if match := _QUOTED.match(source, start):
        text = re.sub(r"""\\([\\"'`])""", r"\1", match[2])
        return Token("name" if match[1] == "`" else "string", text, start, match.end())
    character = source[start]
    if character in "\"'`":
        raise error_at(source, start, start + 1, "this quote is never closed")
    advice = "Put a name that holds it in back-quotes."
    if character in "‘’“”‐‑‒–—−×":
        advice = "Type a plain ' \" - or * in its place, or put a name in back-quotes."
    elif character == "%":
        advice = "The remainder is %%. Put a name that holds % in back-quotes."
    raise error_at(source, start, start + 1, f"{character!r} has no meaning here. {advice}")
