"""Finding a coefficient by its name, however that is spaced and its interaction ordered."""

from __future__ import annotations

import bisect
import re
from collections.abc import Container, Sequence
from functools import cached_property

from ..names import find_name, suggestion
from .syntax import NAME, NUMBER, WORD

_PIECE = re.compile(r"\*\*|\S")
_SAME = {"**": "^", "'": '"'}


def _squeeze(text: str) -> str:
    return "".join(_SAME.get(piece, piece) for piece in _PIECE.findall(text))


def _depth_change(character: str) -> int:
    return (character in "([") - (character in ")]")


def variables_of(name: str) -> tuple[str, ...]:
    """The parts of an interaction, in an order that does not depend on how it was written."""
    parts, depth = [""], 0
    for character in name:
        depth += _depth_change(character)
        if character == ":" and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return tuple(sorted(parts))


class CoefficientNames:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def _by_variables(self) -> dict[tuple[str, ...], list[int]]:
        indices: dict[tuple[str, ...], list[int]] = {}
        for index, name in enumerate(self.names):
            indices.setdefault(variables_of(_squeeze(name)), []).append(index)
        return indices

    def find(self, name: str) -> int | None:
        index = self._indices.get(name)
        if index is None and (index := find_name(name, self.names)) is None:
            matches = self._by_variables.get(variables_of(_squeeze(name)), [])
            return matches[0] if len(matches) == 1 else None
        return index

    def complaint(self, name: str) -> str:
        """What to say of a name that is not found."""
        advice = suggestion(name, self.names, "coefficients")
        return f"there is no coefficient {name[:100]!r}. {advice}"


class NameRecognizer:
    """Finds coefficients' names in a text. A name hides a call of one of `functions`."""

    def __init__(self, text: str, known: CoefficientNames, functions: Container[str]) -> None:
        self._text, self._known, self._functions = text, known, functions
        self._spellings: dict[str, list[str]] = {}
        for name in known.names:
            if not NUMBER.fullmatch(name):
                self._spellings.setdefault(_squeeze(name), []).append(name)
        self._lengths: dict[str, list[int]] = {}
        for first, length in sorted({(x[:1], len(x)) for x in self._spellings}, reverse=True):
            self._lengths.setdefault(first, []).append(length)
        self._squeezed = _squeeze(text)
        self._ends = [piece.end() for piece in _PIECE.finditer(text)]

    def __call__(self, start: int) -> tuple[str, int] | None:
        """The longest name that starts here and is not just the head of something longer."""
        text, first = self._text, bisect.bisect(self._ends, start)
        for length in self._lengths.get(self._squeezed[first], ()):
            if first + length > len(self._ends):
                continue
            end = self._ends[first + length - 1]
            splits_word = end < len(text) and WORD.fullmatch(text, end - 1, end + 1)
            if splits_word or text.startswith(("[", ":", "("), end):
                continue
            matches = self._spellings.get(self._squeezed[first : first + length], ())
            if matches and (written := text[start:end]) in matches:
                return written, end
            if len(matches) == 1 and not NAME.fullmatch(matches[0]):
                return matches[0], end
        return self._other(start)

    def _other(self, start: int) -> tuple[str, int] | None:
        """All of something like g[T.z] or b:a, to be looked up or named in an error."""
        text, depth = self._text, 0
        if not (head := NAME.match(text, start)):
            return None
        end = start
        while end < len(text) and (depth or text[end] in "([:" or WORD.match(text[end])):
            depth += _depth_change(text[end])
            end += 1
        name = text[start:end]
        is_call = head[0] in self._functions and text.startswith("(", head.end())
        if is_call and len(variables_of(name)) == 1 and self._known.find(name) is None:
            return None
        return name, end
