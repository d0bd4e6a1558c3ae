"""R's algebra of terms: the right side of a formula, expanded to a list of interactions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from .syntax import Node

MAX_TERMS = 20_000
MAX_DEGREE = 20
_MAX_WORK = 1_000_000

# An ordered set of terms, each the set of its variables' numbers.
_Terms: TypeAlias = dict[frozenset[int], None]


class Expansion:
    """`terms` come by degree and then as written, and list their variables as first mentioned.

    `identify` gives a variable its key, which is the same however it is spelt. `dot` gives the
    terms that "." stands for.
    """

    def __init__(
        self,
        right: Node,
        identify: Callable[[Node], str],
        dot: Callable[[Node], Sequence[Sequence[Node]]],
        intercept: bool = True,
    ) -> None:
        self.intercept = intercept
        self.offsets: dict[str, Node] = {}
        self.variables: dict[str, Node] = {}
        self._identify = identify
        self._dot = dot
        self._dot_terms: _Terms | None = None
        self._numbers: dict[str, int] = {}
        self._work = 0
        terms = sorted(self._expand(right, adding=True, additive=True), key=len)
        keys = list(self.variables)
        self.terms = [tuple(keys[number] for number in sorted(term)) for term in terms]

    def _expand(self, node: Node, adding: bool, additive: bool) -> _Terms:
        node = node.bare
        operator = node.operators[0] if node.operators else ""
        if node.kind == "number":
            if float(node.value) not in (0, 1):
                raise node.error("a number is not a term. Put arithmetic inside I(), as in I(2*x).")
            self.intercept = (float(node.value) == 1) == adding
            return {}
        if node.kind == "dot":
            if self._dot_terms is None:
                self._dot_terms = {self._term(term): None for term in self._dot(node)}
            self._check_size(node, self._dot_terms, len(self._dot_terms))
            return dict(self._dot_terms)
        if node.kind == "unary" and node.value != "!":
            return self._sum(node, [node.value], adding, additive)
        if operator in ("+", "-"):
            return self._sum(node, ["+", *node.operators], adding, additive)
        if operator == "^":
            return self._power(node, adding)
        if node.operators and set(node.operators) <= {"*", "/", ":", "%in%"}:
            if not _tests_membership(node):
                return self._product(node, adding)
        elif operator == "|":
            raise node.error("random effects are not supported. For a logical or, write I(a | b).")
        elif node.function == "offset":
            if not (adding and additive) or len(node.children) != 1:
                raise node.error("an offset is added on its own, as in 'y ~ x + offset(z)'")
            self.offsets[self._identify(node)] = node.children[0]
            return {}
        return {self._term([node]): None}

    def _term(self, nodes: Sequence[Node]) -> frozenset[int]:
        numbers = []
        for node in nodes:
            key = self._identify(node)
            self.variables.setdefault(key, node)
            numbers.append(self._numbers.setdefault(key, len(self._numbers)))
        return frozenset(numbers)

    def _sum(self, node: Node, signs: Sequence[str], adding: bool, additive: bool) -> _Terms:
        terms: _Terms = {}
        for sign, child in zip(signs, node.children, strict=True):
            operand = self._expand(child, adding == (sign == "+"), additive)
            if sign == "+":
                terms.update(operand)
            else:
                for term in operand:
                    terms.pop(term, None)
            self._check_size(node, terms, len(operand))
        return terms

    def _operand(self, node: Node, adding: bool) -> _Terms:
        terms = self._expand(node, adding, additive=False)
        if not terms and node.kind != "dot":
            raise node.error("there is no term here to cross. Put arithmetic inside I().")
        return terms

    def _product(self, node: Node, adding: bool) -> _Terms:
        left = self._operand(node.children[0], adding)
        for operator, child in zip(node.operators, node.children[1:], strict=True):
            right = self._operand(child, adding)
            if len(left) == 1 and left == right and child.kind != "dot":
                raise node.error(
                    "a term crossed with itself is just that term. "
                    f"For its square, write I({child.spell()}^2)."
                )
            if operator == ":":
                left = self._cross(node, left, right)
            elif operator == "*":
                left = left | right | self._cross(node, left, right)
            elif operator == "/":
                left = left | self._cross(node, {frozenset().union(*left): None}, right)
            else:
                left = self._cross(node, left, {frozenset().union(*right): None})
            self._check_size(node, left, len(left))
        return left

    def _power(self, node: Node, adding: bool) -> _Terms:
        base, exponent = node.children[0], node.children[1].bare
        terms = result = self._operand(base, adding)
        if len(terms) == 1 and base.bare.kind != "dot":
            raise node.error(f"in a formula ^ crosses terms. For a power, write I({node.spell()}).")
        order = float(exponent.value) if exponent.kind == "number" else 0.0
        if order < 1 or not order.is_integer():
            raise exponent.error(
                "terms are crossed to a whole order, as in (a + b)^2. Put arithmetic inside I()."
            )
        for _ in range(1, min(int(order), len(terms))):
            result = self._cross(node, terms, result)
        return result

    def _cross(self, node: Node, left: _Terms, right: _Terms) -> _Terms:
        terms: _Terms = {}
        self._check_size(node, terms, len(left) * len(right))
        for first in left:
            for second in right:
                if len(term := first | second) > MAX_DEGREE:
                    raise node.error(f"an interaction may have {MAX_DEGREE} variables at most")
                terms[term] = None
            self._check_size(node, terms)
        return terms

    def _check_size(self, node: Node, terms: _Terms, work: int = 0) -> None:
        """Bounds the terms, and the work of an expansion whose terms mostly cancel."""
        self._work += work
        if len(terms) > MAX_TERMS or self._work > _MAX_WORK:
            raise node.error(f"this expands to too many terms; the limit is {MAX_TERMS:,}")


def _tests_membership(node: Node) -> bool:
    """Tells `g %in% c("a", "b")`, a variable, from the nesting `b %in% a`."""
    return node.operators == ("%in%",) and node.children[1].function == "c"
