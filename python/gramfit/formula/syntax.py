"""The tree that the parser builds, and its one spelling."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..errors import FormulaError
from .tokens import error_at, quoted, spell_name

_UNSPACED = ("^", ":", "/")


class Node(NamedTuple):
    """A piece of `source`. By `kind`:

    - "name", "number", "string", "truth", "dot": a leaf, with its `value`.
    - "call": the function `value` of `children`. A list in brackets is a call of "c".
    - "keyword": the argument `value=children[0]`.
    - "group": `children[0]` in parentheses.
    - "unary": the operator `value` before `children[0]`.
    - "chain": `children` joined by `operators` of one precedence. Long sums thus stay shallow.
    """

    kind: str
    value: str
    source: str
    start: int
    end: int
    children: tuple[Node, ...] = ()
    operators: tuple[str, ...] = ()
    depth: int = 0

    def error(self, message: str) -> FormulaError:
        return error_at(self.source, self.start, self.end, message)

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
                return quoted(self.value, '"')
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
