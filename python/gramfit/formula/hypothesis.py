"""Linear hypotheses about coefficients, such as "a = b, 2*c - g[T.b] = 1"."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np

from ..names import find_name, suggestion
from ..plan import Floats
from . import constants
from .parser import parse_equations
from .syntax import NAME, NUMBER, WORD, Node, check_length

_PIECE = re.compile(r"\*\*|\S")
_SAME = {"**": "^", "'": '"'}
_SPARE_EQUATIONS = 100
_NOT_LINEAR = "a hypothesis must be linear: add coefficients, and multiply them by numbers"


def parse_hypothesis(text: str, names: Sequence[str]) -> tuple[Floats, Floats]:
    """L and r of Lβ = r, with a row for each equation. An expression alone is compared with 0."""
    check_length(text)
    composed = [normalize("NFC", name) for name in names]
    if len(set(composed)) == len(set(names)):  # An accent can be typed in two ways.
        text, names = normalize("NFC", text), composed
    coefficients = _Coefficients(text, names)
    rows: list[Floats] = []
    for sides in parse_equations(text, set(names), coefficients.recognize):
        sides = [part for side in sides for part in _split(side)]
        if len(rows) + len(sides) > len(names) + _SPARE_EQUATIONS:
            raise sides[-1].error(f"there are far more equations than coefficients ({len(names)})")
        with np.errstate(all="ignore"):
            forms = [coefficients.linear_form(side) for side in sides]
            found = [a - b for a, b in itertools.pairwise(forms)] or forms
        for row, side in zip(found, sides, strict=False):
            if not np.isfinite(row).all():
                raise side.error("this arithmetic has no finite result")
            if not row[:-1].any():
                raise side.error("this says nothing about any coefficient")
            rows.append(row)
    matrix = np.array(rows)
    return np.ascontiguousarray(matrix[:, :-1]), 0.0 - matrix[:, -1]


def _split(side: Node) -> Sequence[Node]:
    return side.children if set(side.operators) == {"=="} else [side]


def _squeeze(text: str) -> str:
    return "".join(_SAME.get(piece, piece) for piece in _PIECE.findall(text))


class _Coefficients:
    """Finds coefficients' names in the text, however they are spaced."""

    def __init__(self, text: str, names: Sequence[str]) -> None:
        self._text = text
        self._names = names
        self._indices = {name: index for index, name in enumerate(names)}
        self._spellings: dict[str, list[str]] = {}
        for name in names:
            if not NUMBER.fullmatch(name):
                self._spellings.setdefault(_squeeze(name), []).append(name)
        self._lengths: dict[str, list[int]] = {}
        for first, length in sorted({(x[:1], len(x)) for x in self._spellings}, reverse=True):
            self._lengths.setdefault(first, []).append(length)
        self._squeezed = _squeeze(text)
        self._ends = [piece.end() for piece in _PIECE.finditer(text)]

    def recognize(self, start: int) -> tuple[str, int] | None:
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
        return self._misspelt(start)

    def _misspelt(self, start: int) -> tuple[str, int] | None:
        """All of something like g[T.z] or log(z), so that the error can name it."""
        text, depth = self._text, 0
        if not NAME.match(text, start):
            return None
        for end in range(start, len(text)):
            if depth == 0 and not (text[end] in "([:" or WORD.match(text[end])):
                return text[start:end], end
            depth += (text[end] in "([") - (text[end] in ")]")
        return text[start:], len(text)

    def linear_form(self, node: Node) -> Floats:
        """The multiple of each coefficient, and then the constant."""
        node = node.bare
        form = np.zeros(len(self._names) + 1)
        if node.is_constant:
            form[-1] = constants.number(node)
        elif node.kind == "name":
            form[self._index(node)] = 1
        elif node.kind == "unary" and node.value != "!":
            form = self.linear_form(node.children[0]) * (-1 if node.value == "-" else 1)
        elif node.operators and set(node.operators) <= set("+-*/"):
            form = self.linear_form(node.children[0])
            for symbol, child in zip(node.operators, node.children[1:], strict=True):
                other = self.linear_form(child)
                if symbol in "+-":
                    form = form + other if symbol == "+" else form - other
                elif not other[:-1].any():
                    form = form * other[-1] if symbol == "*" else form / other[-1]
                elif symbol == "*" and not form[:-1].any():
                    form = other * form[-1]
                else:
                    raise node.error(_NOT_LINEAR)
        else:
            raise node.error(_NOT_LINEAR)
        return form

    def _index(self, node: Node) -> int:
        index = self._indices.get(node.value)
        if index is None and (index := find_name(node.value, self._names)) is None:
            advice = suggestion(node.value, self._names, "coefficients")
            raise node.error(f"there is no coefficient {node.value[:100]!r}. {advice}")
        return index
