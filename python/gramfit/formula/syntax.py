"""The tokens of a formula, the tree that the parser builds of them, and its one spelling."""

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
_NOT_SPACE = re.compile(r"\S")
_SPELLINGS = {"**": "^", "&&": "&", "||": "|", "and": "&", "or": "|", "not": "!", "in": "%in%"}
_TRUTHS = ("TRUE", "True", "true", "FALSE", "False", "false")
_UNSPACED = ("^", ":", "/")

Recognizer: TypeAlias = Callable[[int], tuple[str, int] | None]
"""Given a position, the name that starts there and its end."""


class Node(NamedTuple):
    """A piece of `source`. By `kind`:

    - "name", "number", "string", "truth", "dot": a leaf, with its `value`.
    - a symbol, or "end": a token that the parser consumes.
    - "call": the function `value` of `children`. A list in brackets is a call of "c".
    - "keyword": the argument `value=children[0]`.
    - "group": `children[0]` in parentheses.
    - "unary": the operator `value` before `children[0]`.
    - "chain": `children` joined by `operators` of one precedence. Long sums thus stay shallow.

    `is_constant` says that `constants.constant` can work it out.
    """

    kind: str
    value: str
    source: str
    start: int
    end: int
    children: tuple[Node, ...] = ()
    operators: tuple[str, ...] = ()
    depth: int = 1
    is_constant: bool = False

    def error(self, message: str) -> FormulaError:
        """An error that shows the text around this piece, and marks the piece."""
        first = max(0, self.start - 30)
        last = first + 70
        head = "..." if first else ""
        shown = "".join(c if c.isprintable() else " " for c in self.source[first:last])
        tail = "..." if last < len(self.source) else ""
        indent = " " * (len(head) + self.start - first)
        marks = "^" * max(1, min(self.end, last) - self.start)
        return FormulaError(f"{message}\n    {head}{shown}{tail}\n    {indent}{marks}")

    @property
    def bare(self) -> Node:
        """Without enclosing parentheses."""
        return self.children[0].bare if self.kind == "group" else self

    @property
    def function(self) -> str:
        """The function called, without a module's prefix, or "" if this is no call."""
        if self.kind != "call":
            return ""
        prefix, _, rest = self.value.partition(".")
        return rest if prefix in ("np", "numpy", "math") else self.value

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    def spell(self, rename: Callable[[str], str] = str) -> str:
        """The text with regular spacing, and with `rename` applied to each name."""
        parts = [child.spell(rename) for child in self.children]
        match self.kind:
            case "name":
                return spell_name(rename(self.value))
            case "string":
                return _quoted(self.value, '"')
            case "call":
                return f"{self.value}({', '.join(parts)})"
            case "keyword":
                return f"{self.value}={parts[0]}"
            case "group":
                return f"({parts[0]})"
            case "unary":
                return self.value + parts[0]
            case "chain":
                joints = [joint if joint in _UNSPACED else f" {joint} " for joint in self.operators]
                return "".join(map(str.__add__, ["", *joints], parts))
        return self.value


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


def spell_name(name: str) -> str:
    """A column's name as a formula must write it."""
    is_plain = NAME.fullmatch(name) and name not in (".", *_SPELLINGS, *_TRUTHS)
    return name if is_plain else _quoted(name, "`")


def check_length(source: str) -> None:
    if not isinstance(source, str):
        raise TypeError(f"expected a formula or condition as text, not {type(source).__name__}")
    if len(source) > MAX_LENGTH:
        raise FormulaError(
            f"the text has {len(source):,} characters, and the limit is {MAX_LENGTH:,}. "
            "In a formula, '.' stands for all other columns."
        )


def tokenize(source: str, recognize: Recognizer | None = None) -> Iterator[Node]:
    check_length(source)
    position = 0
    while found := _NOT_SPACE.search(source, position):
        if recognize and (known := recognize(found.start())):
            token = Node("name", known[0], source, found.start(), known[1])
        else:
            token = _token_at(source, found.start())
        yield token
        position = token.end
    yield Node("end", "", source, len(source), len(source))


def _token_at(source: str, start: int) -> Node:
    def token(kind: str, value: str, end: int) -> Node:
        return Node(kind, value, source, start, end)

    if match := _SYMBOL.match(source, start):
        symbol = "not in" if match[0].startswith("not") else _SPELLINGS.get(match[0], match[0])
        return token(symbol, symbol, match.end())
    if match := NAME.match(source, start):
        word = match[0]
        kind = "dot" if word == "." else "truth" if word in _TRUTHS else "name"
        return token(_SPELLINGS.get(word, kind), word, match.end())
    if match := NUMBER.match(source, start):
        if rest := WORD.match(source, match.end()):
            name = token("name", source[start : rest.end()], rest.end())
            raise name.error(
                f"a name that starts with a digit needs back-quotes: `{name.value[:60]}`"
            )
        return token("number", match[0], match.end())
    if match := _QUOTED.match(source, start):
        text = re.sub(r"""\\([\\"'`])""", r"\1", match[2])
        return token("name" if match[1] == "`" else "string", text, match.end())
    stray = token("", source[start], start + 1)
    if stray.value in "\"'`":
        raise stray.error("this quote is never closed")
    advice = "Put a name that holds it in back-quotes."
    if stray.value in "‘’“”‐‑‒–—−×":
        advice = "Type a plain ' \" - or * in its place, or put a name in back-quotes."
    elif stray.value == "%":
        advice = "The remainder is %%. Put a name that holds % in back-quotes."
    raise stray.error(f"{stray.value!r} has no meaning here. {advice}")
