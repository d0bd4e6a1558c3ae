"""The parts of a formula that need no data: options, exponents, levels and dates."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Container
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

import numpy as np

from .. import _core
from ..plan import Kind
from ..plan.labels import composed, number_of
from .syntax import Node

Scalar: TypeAlias = bool | int | float | str
Constant: TypeAlias = Scalar | list["Constant"]

NAMED: dict[str, Scalar] = {"pi": math.pi, "np.pi": math.pi, "Inf": math.inf, "T": True, "F": False}
DATE_FUNCTIONS = ("as.Date", "date")
FUNCTIONS = ("c", "seq", *DATE_FUNCTIONS)
_MAX_SEQUENCE = 10_000
_TRUTH_SPELLINGS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
}


def is_constant(node: Node, names: Container[str]) -> bool:
    """Whether `constant` can work out a node that is being parsed. `names` hide named constants."""
    if node.kind == "name":
        return node.value in NAMED and node.value not in names
    if node.kind == "call":
        is_known = node.function in FUNCTIONS
    else:
        is_known = node.kind != "dot" and (node.kind, node.value) != ("unary", "!")
        is_known &= all(symbol == ":" or symbol in _ARITHMETIC for symbol in node.operators)
    return is_known and all(child.is_constant for child in node.children)


def constant(node: Node) -> Constant:
    node = node.bare
    if node.kind == "number":
        # Whole numbers stay exact, as the levels of a 64-bit column do.
        is_whole = node.value.isdigit() and len(node.value) <= 20
        return int(node.value) if is_whole else float(node.value)
    if node.kind == "string":
        return node.value
    if node.kind == "truth":
        return node.value.lower() == "true"
    if node.kind == "name" and node.value in NAMED:
        return NAMED[node.value]
    if node.kind == "unary" and node.value != "!":
        return number(node.children[0]) * (-1 if node.value == "-" else 1)
    if node.operators == (":",):
        first, last = map(number, node.children)
        return _sequence(node, first, last, by=1 if last >= first else -1)
    if node.kind == "chain" and all(symbol in _ARITHMETIC for symbol in node.operators):
        return _arithmetic(node)
    if node.function == "c":
        return _list(node)
    if node.function == "seq":
        return _seq(node)
    if node.function in DATE_FUNCTIONS and [child.kind for child in node.children] == ["string"]:
        return days(node.children[0].value, node)
    raise node.error("expected a number, quoted text, True, False, or a list such as c(1, 2)")


def number(node: Node) -> float:
    value = constant(node)
    if isinstance(value, str | list):
        raise node.error("expected a number")
    return value


def scalars(node: Node) -> list[Scalar]:
    """A constant or a list of them, as a flat list."""

    def flatten(value: Constant) -> list[Scalar]:
        return [x for item in value for x in flatten(item)] if isinstance(value, list) else [value]

    return flatten(constant(node))


def days(text: str, place: Node) -> float:
    """An ISO date or time, as days since 1970."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise place.error('expected a date such as "2024-01-31" or "2024-01-31 09:30"') from None
    moment = moment.replace(tzinfo=moment.tzinfo or UTC)
    return (moment - datetime(1970, 1, 1, tzinfo=UTC)) / timedelta(days=1)


def level_label(value: Scalar, kind: Kind, place: Node) -> str:
    """The label under which a column of this kind delivers the value."""
    if isinstance(value, str):
        if kind == "text":
            return composed(value)
        if kind == "date":
            value = days(value, place)
        elif kind == "boolean":
            if (spelling := value.lower()) not in _TRUTH_SPELLINGS:
                raise place.error("this column holds booleans, so write True or False")
            value = _TRUTH_SPELLINGS[spelling]
        elif (written := number_of(value)) is None:
            return value
        else:
            value = written
    if isinstance(value, bool) and kind == "text":
        raise place.error("this column holds text, so put the value in quotes")
    return str(int(value)) if isinstance(value, int) else _core.number_label(value)


def _arithmetic(node: Node) -> float:
    value, *operands = (float(number(child)) for child in node.children)
    try:
        for symbol, operand in zip(node.operators, operands, strict=True):
            value = _ARITHMETIC[symbol](value, operand)
    except (ArithmeticError, ValueError):
        value = math.nan
    if math.isnan(value):
        raise node.error("this arithmetic has no finite result")
    return value


def _list(node: Node) -> Constant:
    """As in R, c() joins ranges. Lists within a list stay apart, as the rows of a matrix."""
    items: list[Constant] = []
    for child in node.children:
        item = constant(child)
        if isinstance(item, list) and child.function != "c":
            items += item
            if len(items) > _MAX_SEQUENCE:
                raise node.error(f"a range may have {_MAX_SEQUENCE:,} values at most")
        elif isinstance(item, list) and any(map(_is_list, child.children)):
            raise child.error("a list within a list may hold only single values")
        else:
            items.append(item)
    return items


def _is_list(node: Node) -> bool:
    return node.bare.function in ("c", "seq") or ":" in node.bare.operators


def _seq(node: Node) -> Constant:
    if len(node.children) == 3:
        first, last, third = node.children
        option, value = (
            (third.value, third.children[0]) if third.kind == "keyword" else ("by", third)
        )
        if option == "by":
            return _sequence(node, number(first), number(last), number(value))
        ends, count = (float(number(first)), float(number(last))), float(number(value))
        is_sound = 1 <= count <= _MAX_SEQUENCE and math.isfinite(ends[1] - ends[0])
        if option in ("length", "length.out") and is_sound:
            return list(np.linspace(*ends, math.ceil(count)).tolist())
    raise node.error("expected seq(from, to, by) or seq(from, to, length.out=n)")


def _sequence(node: Node, first: float, last: float, by: float) -> Constant:
    steps = (last - first) / by if by else math.nan
    if not (0 <= steps < _MAX_SEQUENCE and math.isfinite(by)):
        raise node.error(f"a range must reach its end within {_MAX_SEQUENCE:,} values")
    # As in R, rounding neither drops the last value nor takes it past the end.
    within = min if by > 0 else max
    return [within(first + index * by, last) for index in range(int(steps + 1e-10) + 1)]
