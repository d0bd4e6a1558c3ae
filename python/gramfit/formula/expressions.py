"""Compiles arithmetic, comparisons and functions to steps."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..data.base import Column
from ..formatting import plural
from ..names import suggestion
from ..plan import Input, Kind, Role
from ..plan.slots import Slots
from . import constants
from .calendar import DATE_PARTS, UTC_OFFSETS, zone_offsets
from .parser import COMPARISONS
from .scope import Scope
from .syntax import Node

_MAX_EXACT_POWER = 1024
_ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}
_ARITHMETIC |= {"%%": "modulo", "%/%": "floor_divide"}
_COMPARISONS = {"==": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal"}
_MIRRORED = {">": "<", ">=": "<="}
_ELEMENTARY = (
    *("log", "log2", "log10", "log1p", "exp", "expm1", "sqrt", "cbrt", "abs", "sign"),
    *("floor", "ceil", "trunc", "round", "sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "logit"),
)
_ARGUMENT_COUNTS = dict.fromkeys((*_ELEMENTARY, "I", "as.numeric", "is.na", "square"), 1)
_ARGUMENT_COUNTS |= {"minimum": 2, "maximum": 2, "power": 2, "ifelse": 3}
_SECOND_ARGUMENTS = {"log": "base", "round": "digits"}
_SYNONYMS = {"ceiling": "ceil", "pmin": "minimum", "pmax": "maximum", "where": "ifelse"}
_SYNONYMS |= {"isnan": "is.na", "isna": "is.na", "absolute": "abs", "qlogis": "logit"}
_SYNONYMS |= {f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
_DATE = re.compile(r"\d{4}\D+\d\d?\D+\d\d?|\d\d?\D+\d\d?\D+\d{4}")
_SUMMARIES = ("mean", "sd", "std", "var", "median", "sum", "min", "max")
_ACROSS_ROWS = ("lag", "lead", "diff", "shift", "L", "l", "d", "D", "cumsum", "rollmean")
_STANDARDIZING = ("center", "scale")


class Value(NamedTuple):
    slot: int
    kind: Kind = "number"


class Expressions:
    """`whole_terms` are the functions that make a term, and so cannot be part of an expression.

    `standardize` compiles center() and scale(), which may have to read the rows.
    """

    def __init__(
        self,
        scope: Scope,
        slots: Slots,
        whole_terms: Sequence[str],
        standardize: Callable[[Node, Expressions], int],
    ) -> None:
        self.scope = scope
        self.slots = slots
        self._whole_terms, self._standardize = whole_terms, standardize

    def read(self, column: Column, role: Role) -> int:
        assert column.kind is not None
        unit = column.finding.unit if role == "number" else ""
        return self.slots.input(Input(column.name, column.kind, role, unit=unit))

    def column(self, node: Node) -> Column | None:
        """The column, if the expression is nothing more."""
        node = node.bare
        return self.scope.column(node) if node.kind == "name" and not node.is_constant else None

    def value(self, node: Node) -> Value:
        node = node.bare
        if node.is_constant:
            return self._constant(node)
        if column := self.column(node):
            if column.kind == "text":
                raise node.error(f"column {column.name!r} holds text, but numbers are needed here")
            return Value(self.read(column, "number"), column.kind or "number")
        if node.kind == "call":
            return self._call(node)
        if node.kind == "unary":
            if node.value == "!":
                return self._logic("not", self.condition(node.children[0]).slot)
            slot = self.value(node.children[0]).slot
            return Value(self.slots.step("negate", slot) if node.value == "-" else slot)
        if node.kind == "keyword":
            raise node.error("'=' is not expected here. To compare, write ==.")
        if node.kind == "dot":
            raise node.error("'.' stands for terms, and cannot be part of an expression")
        return self._chain(node)

    def condition(self, node: Node) -> Value:
        """A column of T alone, or of F alone, passes for text until it is used as a condition."""
        if (column := self.column(node)) and column.kind == "text":
            return Value(self.read(Column(column.name, "boolean"), "number"), "boolean")
        return self.value(node)

    def _constant(self, node: Node) -> Value:
        if node.kind == "string":
            raise node.error("quoted text is not a number. Put a column's name in back-quotes.")
        value = constants.number(node)
        kind: Kind = "boolean" if isinstance(value, bool) else "number"
        is_date = node.function in constants.DATE_FUNCTIONS
        return Value(self.slots.constant(value), "date" if is_date else kind)

    def _logic(self, operation: str, *slots: int) -> Value:
        return Value(self.slots.step(operation, *slots), "boolean")

    def _chain(self, node: Node) -> Value:
        symbols, operands = node.operators, node.children
        if symbols[0] in ("&", "|"):
            slots = [self.condition(operand).slot for operand in operands]
            return Value(self.slots.fold("and" if symbols[0] == "&" else "or", slots), "boolean")
        if symbols[0] in COMPARISONS:
            # The middle of 0 < x < 1 is compiled twice, so it must not nest.
            if any(set(x.operators) & set(COMPARISONS) for y in operands[1:-1] for x in y.walk()):
                raise node.error("join these comparisons with & or |")
            pairs = zip(symbols, operands, operands[1:], strict=False)
            return Value(
                self.slots.fold("and", [self._compare(*pair) for pair in pairs]), "boolean"
            )
        if symbols == ("^",):
            return self._power(*operands)
        if symbols[-1] in ("%in%", "not in"):
            rest = node._replace(children=operands[:-1], operators=symbols[:-1])
            matches = self._matches(rest if rest.operators else operands[0], operands[-1])
            # As in R, a missing value is among no choices.
            found = self._logic("is_true", matches)
            return self._logic("not", found.slot) if symbols[-1] == "not in" else found
        if not all(symbol in _ARITHMETIC for symbol in symbols):
            raise node.error("this is not arithmetic. Inside an expression, multiply with *.")
        left = self.value(operands[0])
        for symbol, operand in zip(symbols, operands[1:], strict=True):
            right = self._beside(left, operand)
            is_date = symbol in "+-" and (left.kind == "date") != (right.kind == "date")
            slot = self.slots.step(_ARITHMETIC[symbol], left.slot, right.slot)
            left = Value(slot, "date" if is_date else "number")
        return left

    def _beside(self, other: Value, node: Node) -> Value:
        """The value of an operand. Beside a date, quoted text is a date."""
        if other.kind == "date" and node.bare.kind == "string":
            return Value(self.slots.constant(constants.days(node.bare.value, node)), "date")
        return self.value(node)

    def _power(self, base: Node, exponent: Node) -> Value:
        slot = self.value(base).slot
        power = float(constants.number(exponent)) if exponent.is_constant else 0.0
        if power.is_integer() and 1 <= power <= _MAX_EXACT_POWER:
            return Value(self.slots.power(slot, int(power)))
        return Value(self.slots.step("power", slot, self.value(exponent).slot))

    def _compare(self, symbol: str, left: Node, right: Node) -> int:
        nodes = (right, left) if left.is_constant else (left, right)
        if _looks_like_date(nodes[1]):
            raise nodes[1].error('put a date in quotes, as in "2024-01-31"')
        if symbol in ("==", "!=") and nodes[1].is_constant:
            if isinstance(constants.constant(nodes[1]), list):
                raise nodes[1].error("to compare with several values, write x %in% c(...)")
            slot = self._matches(*nodes)
            return slot if symbol == "==" else self.slots.step("not", slot)
        column = self.column(nodes[0])
        if column and column.kind == "text":
            raise nodes[0].error(
                f"column {column.name!r} holds text, which is compared with quoted text by ==, != "
                f'or %in%, as in {nodes[0].spell()} == "a"'
            )
        first = self.value(nodes[0])
        slots = [first.slot, self._beside(first, nodes[1]).slot]
        if (nodes[0] is not left) != (symbol in _MIRRORED):
            slots.reverse()
        return self.slots.step(_COMPARISONS[_MIRRORED.get(symbol, symbol)], *slots)

    def _matches(self, node: Node, choices: Node) -> int:
        wanted = constants.scalars(choices)
        column = self.column(node)
        # Labels tell apart what float64 cannot: words among numbers, and 64-bit identifiers.
        needs_labels = any(isinstance(x, str) or 2**53 <= abs(x) <= 2**64 for x in wanted)
        are_truths = all(isinstance(x, bool) for x in wanted)
        if (
            column
            and not are_truths
            and (column.kind == "text" or (needs_labels and column.kind != "date"))
        ):
            if column.kind == "number":
                column = self.scope.declare_category(column)
            labels = [constants.level_label(x, column.kind or "text", choices) for x in wanted]
            return self.slots.is_level(self.read(column, "level"), labels)
        value = self.condition(node)
        if value.kind != "date" and any(isinstance(x, str) for x in wanted):
            raise choices.error("a number cannot be compared with text")
        numbers = {constants.days(x, choices) if isinstance(x, str) else x for x in wanted}
        return self.slots.step("is_among", value.slot, parameters=sorted(numbers))

    def _call(self, node: Node) -> Value:
        name, arguments = _SYNONYMS.get(node.function, node.function), node.children
        if name in DATE_PARTS:
            return self._date_part(node)
        if name in _STANDARDIZING:
            return Value(self._standardize(node, self))
        if name not in _ARGUMENT_COUNTS:
            raise node.error(self._unknown(name))
        if len(arguments) == 2 and name in _SECOND_ARGUMENTS:
            return self._with_option(name, *arguments)
        if len(arguments) != (count := _ARGUMENT_COUNTS[name]):
            raise node.error(f"{node.value}() takes {plural(count, 'argument')}")
        if name == "power":
            return self._power(*arguments)
        if name == "is.na" and (column := self.column(arguments[0])) and column.kind == "text":
            return self._logic("is_missing", self.slots.as_number(self.read(column, "level")))
        first = self.condition if name == "ifelse" else self.value
        values = [first(arguments[0]), *map(self.value, arguments[1:])]
        slots = [value.slot for value in values]
        if name == "I":
            return values[0]
        if name == "as.numeric":
            return Value(slots[0])
        if name == "square":
            return Value(self.slots.power(slots[0], 2))
        if name == "is.na":
            return self._logic("is_missing", *slots)
        keeps_kind = len(values) > 1 and values[-1].kind == values[-2].kind
        return Value(self.slots.step(name, *slots), values[-1].kind if keeps_kind else "number")

    def _with_option(self, name: str, argument: Node, option: Node) -> Value:
        if option.kind == "keyword" and option.value == _SECOND_ARGUMENTS[name]:
            option = option.children[0]
        step, slot = self.slots.step, self.value(argument).slot
        if name == "round":
            digits = constants.number(option)
            if digits not in range(-22, 23):
                raise option.error("digits must be a whole number from -22 to 22")
            return Value(step("round_to", slot, parameters=[digits]))
        if option.is_constant and (base := constants.number(option)) in (2, 10):
            return Value(step(f"log{int(base)}", slot))
        return Value(step("log_to_base", slot, self.value(option).slot))

    def _date_part(self, node: Node) -> Value:
        if len(node.children) not in (1, 2):
            raise node.error(f"{node.value}() takes a date, and perhaps tz=")
        date, *zone = node.children
        value = self.value(date)
        if value.kind != "date":
            raise date.error(
                f"{node.value}() needs a date or time. If a file writes them as numbers, such as "
                "20240131, give date_format."
            )
        columns = [self.column(part) for part in date.walk()]
        if not zone and any(column and column.finding.has_zone for column in columns):
            raise date.error(
                "these times have a zone, so say whose clocks to read, as in "
                f'{node.value}({date.spell()}, tz="Europe/Paris") or tz="UTC"'
            )
        offsets = zone_offsets(*zone) if zone else UTC_OFFSETS
        return Value(self.slots.step(node.function, value.slot, parameters=offsets))

    def _unknown(self, name: str) -> str:
        if name in self._whole_terms:
            return f"{name}() makes a whole term, and cannot be used here"
        if name in constants.FUNCTIONS:
            return f"{name}() takes constants, not columns"
        if name in _SUMMARIES:
            return (
                f"{name}() of a whole column is not available. Write its value, or use center(x) "
                "or scale(x), or pmin(a, b) and pmax(a, b) within a row."
            )
        if name in _ACROSS_ROWS:
            return (
                f"{name}() needs other rows, and a formula sees one row at a time. Make the column "
                "first, on rows sorted by time. A lag within each firm is, in polars, "
                'df.with_columns(lag_x=pl.col("x").shift(1).over("firm")), and in pandas, '
                'df["lag_x"] = df.groupby("firm")["x"].shift(1).'
            )
        known = [*_ARGUMENT_COUNTS, *_SYNONYMS, *DATE_PARTS, *self._whole_terms]
        return f"there is no function {name!r}. {suggestion(name, known, 'functions')}"


def _looks_like_date(node: Node) -> bool:
    """Such as 2024-01-31, which as arithmetic would quietly be 1992."""
    return (
        node.operators in (("-", "-"), ("/", "/"))
        and all(child.kind == "number" for child in node.children)
        and bool(_DATE.fullmatch(node.spell()))
    )
