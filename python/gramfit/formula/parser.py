"""One parser, with R's precedence, for formulas, expressions and hypotheses.

`names` are the columns or coefficients, which hide constants such as `pi`.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from .constants import is_constant
from .syntax import Node, Recognizer, tokenize

MAX_DEPTH = 100

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_LOOSEST_FIRST = (
    ("|",),
    ("&",),
    ("prefix !",),
    COMPARISONS,
    ("+", "-"),
    ("*", "/"),
    ("%in%", "not in", "%%", "%/%"),
    (":",),
    ("prefix +", "prefix -"),
    ("^",),
)
_PRECEDENCE = {symbol: rank for rank, symbols in enumerate(_LOOSEST_FIRST) for symbol in symbols}
_LEAVES = ("name", "number", "string", "truth", "dot")
_ALL_PARTS = "'y ~ x | firm | d ~ z'"
_TOO_DEEP = f"this is nested too deeply; the limit is {MAX_DEPTH} levels"


class Formula(NamedTuple):
    """The parts of `left ~ right | absorbed | endogenous ~ instruments`.

    Each absorbed effect is a tuple of the variables that `^` combines.
    """

    left: Node | None
    right: Node
    absorbed: tuple[tuple[Node, ...], ...] = ()
    endogenous: Node | None = None
    instruments: Node | None = None

    def spell(self, rename: Callable[[str], str] = str) -> str:
        """The text with regular spacing, and with `rename` applied to each name."""
        parts = [[self.left, self.right], [self.endogenous, self.instruments]]
        main, instrumented = (" ~ ".join(x.spell(rename) for x in part if x) for part in parts)
        return " | ".join(filter(None, (main, self.spell_absorbed(rename), instrumented)))

    def spell_absorbed(self, rename: Callable[[str], str] = str) -> str:
        return " + ".join("^".join(x.spell(rename) for x in each) for each in self.absorbed)


def parse_formula(source: str, names: Container[str] = ()) -> Formula:
    """The left side may be absent, and then so may the "~"."""
    parser = _Parser(source, names)
    left = None if parser.next.kind == "~" else parser.expression()
    if left is not None and parser.next.kind == "end":
        return Formula(None, left)
    parser.expect("~", equals="A formula has ~ in place of =, as in 'y ~ x'.")
    right, *parts = parser.parts()
    endogenous = instruments = None
    if parts and parser.accept("~"):
        endogenous = parts.pop()
        instruments, *misplaced = parser.parts()
        if misplaced:
            raise misplaced[0].error(f"the instruments come last, as in {_ALL_PARTS}")
    parser.expect("end")
    if len(parts) > 1:
        raise parts[1].error(
            f"this part needs ~ and instruments, as in {_ALL_PARTS}. For clusters, use cluster=."
        )
    return Formula(left, right, _effects(parts[0]) if parts else (), endogenous, instruments)


def _effects(part: Node) -> tuple[tuple[Node, ...], ...]:
    if part.kind == "number" and float(part.value) == 0:
        return ()
    effects = tuple(tuple(_operands(each, ("^", ":"))) for each in _operands(part, ("+",)))
    for node in (node for effect in effects for node in effect):
        if node.kind not in ("name", "call") or node.is_constant:
            raise node.error(
                "after | come the factors to absorb, as in 'y ~ x | firm + state^year'. "
                "Put arithmetic or a logical or inside I(), as in I(a | b)."
            )
    return effects


def _operands(node: Node, operators: tuple[str, ...]) -> list[Node]:
    node = node.bare
    if not node.operators or not set(node.operators) <= set(operators):
        return [node]
    return [operand for child in node.children for operand in _operands(child, operators)]


def parse_expression(source: str, names: Container[str] = ()) -> Node:
    parser = _Parser(source, names)
    node = parser.expression()
    parser.expect("end")
    return node


def parse_equations(source: str, names: Container[str], recognize: Recognizer) -> list[list[Node]]:
    """The sides of each equation in a list such as "a = b, c = 0"."""
    parser = _Parser(source, names, recognize)
    equations = []
    while True:
        sides = [parser.expression()]
        while parser.accept("="):
            sides.append(parser.expression())
        equations.append(sides)
        if not parser.accept(","):
            parser.expect("end")
            return equations


class _Parser:
    def __init__(
        self, source: str, names: Container[str], recognize: Recognizer | None = None
    ) -> None:
        self._source, self._names = source, names
        self._tokens = tokenize(source, recognize)
        self._depth = 0
        self.next = self._last = next(self._tokens)

    def accept(self, kind: str) -> bool:
        found = self.next.kind == kind
        if found:
            self._advance()
        return found

    def expect(self, kind: str, equals: str = "To compare, write ==.") -> None:
        if self.accept(kind):
            return
        token = self.next
        if token.kind == "end":
            raise token.error(f"a closing {kind} is missing")
        if token.kind in _LEAVES:
            raise token.error(
                "an operator is missing here. Put a name with spaces in back-quotes: `a b`."
            )
        advice = {"=": equals, "[": "Put a name that holds it in back-quotes."}.get(token.kind, "")
        raise token.error(f"{token.value!r} is not expected here. {advice}".rstrip())

    def parts(self) -> list[Node]:
        """Expressions between bars. Only inside parentheses is a bar the logical or."""
        parts = [self.expression(_PRECEDENCE["|"] + 1)]
        while (bar := self.next).kind == "|":
            if self._source[bar.start : bar.end] != "|":
                raise bar.error("put a logical or inside I(), as in I(a | b)")
            self._advance()
            parts.append(self.expression(_PRECEDENCE["|"] + 1))
        if len(parts) > 1 and self.next.kind == "[":
            raise self.next.error(
                "effects cannot have slopes. Write a term such as C(firm):year before the |."
            )
        return parts

    def expression(self, loosest: int = 0) -> Node:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self.next.error(_TOO_DEEP)
        node = self._operand()
        while (rank := _PRECEDENCE.get(self.next.kind, -1)) >= loosest:
            operands, operators = [node], []
            while _PRECEDENCE.get(self.next.kind) == rank:
                operators.append(self._advance().kind)
                # Only the power groups from the right.
                operands.append(self.expression(rank if operators[-1] == "^" else rank + 1))
            node = self._node("chain", "", node.start, operands, operators)
        self._depth -= 1
        return node

    def _operand(self) -> Node:
        token = self._advance()
        if (rank := _PRECEDENCE.get(f"prefix {token.kind}")) is not None:
            return self._node("unary", token.kind, token.start, [self.expression(rank)])
        if token.kind == "[":
            return self._node("call", "c", token.start, self._arguments("]"))
        if token.kind == "(":
            inner = self._arguments(")")
            if len(inner) == 1 and inner[0].kind == "keyword":
                raise inner[0].error("'=' is not expected here. To compare, write ==.")
            kind, value = ("group", "") if len(inner) == 1 else ("call", "c")
            return self._node(kind, value, token.start, inner)
        if token.kind == "name" and self.accept("("):
            arguments = self._arguments(")")
            # Q("a b") is how patsy quotes a name.
            if token.value == "Q" and [node.kind for node in arguments] == ["string"]:
                return self._node("name", arguments[0].value, token.start)
            return self._node("call", token.value, token.start, arguments)
        if token.kind in _LEAVES:
            return self._node(token.kind, token.value, token.start)
        place = "at the end" if token.kind == "end" else f"before {token.value!r}"
        raise token.error(f"a name or a number is missing {place}")

    def _arguments(self, closing: str) -> list[Node]:
        arguments = []
        while not self.accept(closing):
            node = self.expression()
            if node.kind == "name" and self.accept("="):
                node = self._node("keyword", node.value, node.start, [self.expression()])
            arguments.append(node)
            if not self.accept(","):
                self.expect(closing)
                break
        return arguments

    def _advance(self) -> Node:
        self._last = self.next
        self.next = next(self._tokens, self.next)
        return self._last

    def _node(
        self,
        kind: str,
        value: str,
        start: int,
        children: Sequence[Node] = (),
        operators: Sequence[str] = (),
    ) -> Node:
        depth = 1 + max((child.depth for child in children), default=0)
        place = self._source, start, self._last.end
        node = Node(kind, value, *place, tuple(children), tuple(operators), depth)
        if depth > MAX_DEPTH:
            raise node.error(_TOO_DEEP)
        return node._replace(is_constant=True) if is_constant(node, self._names) else node
