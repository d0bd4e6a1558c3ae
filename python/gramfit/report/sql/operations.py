"""The operations of cpp/design/operations that give one number, as SQL."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from operator import add, mul, neg, sub, truediv

from ...plan import Step
from .dialects import Dialect
from .expression import Sql, call, case, sql, truth

_SECONDS_IN_DAY = 86_400
_SAME_NAME = (
    *("log10", "sqrt", "abs", "floor", "ceil", "sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)
_COMPARISONS = {"equal": "=", "not_equal": "<>", "less": "<", "less_equal": "<="}


def exp(x: Sql, least: float = -700) -> Sql:
    """0 for arguments under `least`. PostgreSQL makes an error of an underflow."""
    return case([(f"{x} < {sql(least)}", 0)], call("EXP", x))


def _ln(x: Sql) -> Sql:
    return call("LN", x)


def _floor(x: Sql) -> Sql:
    return call("FLOOR", x)


def _odd(x: Sql, of_size: Sql) -> Sql:
    return call("SIGN", x) * of_size


def _round(x: Sql) -> Sql:
    """A half goes to the even neighbour, which SQL's ROUND does not promise."""
    rest = x - _floor(x)
    halves = [(f"{rest} = 0.5", _floor(x / 2 + 0.5) * 2), (f"{rest} < 0.5", _floor(x))]
    return case(halves, call("CEIL", x))


def _round_to(x: Sql, digits: float) -> Sql:
    if digits == 0:
        return _round(x)
    size, scale = call("ABS", x), 1 / 10**-digits if digits < 0 else 10**digits
    steps = _floor(size * scale)
    below, above = steps / scale, call("CEIL", size * scale) / scale
    down, up = size - below, above - size
    goes_down = f"{down} < {up} OR {down} = {up} AND {_floor(steps / 2)} = {steps / 2}"
    return _odd(x, case([(goes_down, below)], above))


_ARITHMETIC: dict[str, Callable[..., Sql]] = {
    "add": add,
    "subtract": sub,
    # A square names its base once, or high powers would double in length at every step.
    "multiply": lambda a, b: call("POWER", a, 2) if a is b else mul(a, b),
    "divide": truediv,
    "negate": neg,
    "normalize": lambda x: x,
    "power": lambda a, b: call("POWER", a, b),
    "log": _ln,
    "log2": lambda x: _ln(x) / math.log(2),
    "log1p": lambda x: case(
        [(f"{call('ABS', x)} < 0.5", call("ATANH", x / (x + 2)) * 2)], _ln(x + 1)
    ),
    "log_to_base": lambda x, base: _ln(x) / _ln(base),
    "logit": lambda x: _ln(x / (sql(1) - x)),
    "exp": exp,
    "expm1": lambda x: call("TANH", x / 2) * (exp(x) + 1),
    "cbrt": lambda x: _odd(x, call("POWER", call("ABS", x), 1 / 3)),
    "sign": lambda x: call("SIGN", x) * 1,  # It may be an integer, whose division differs.
    "trunc": lambda x: _odd(x, _floor(call("ABS", x))),
    "round": _round,
    # LEAST and GREATEST pass over NULL.
    "minimum": lambda a, b: case([(f"{a} < {b}", a), (f"{a} >= {b}", b)]),
    "maximum": lambda a, b: case([(f"{a} > {b}", a), (f"{a} <= {b}", b)]),
    "not": lambda x: truth(f"NOT ({x.is_true})"),
    "is_true": lambda x: truth(f"{case([(x.is_true, 1)], 0)} = 1"),
    "and": lambda a, b: truth(f"({a.is_true}) AND ({b.is_true})"),
    "or": lambda a, b: truth(f"({a.is_true}) OR ({b.is_true})"),
    "ifelse": lambda test, yes, no: case([(test.is_true, yes), (f"NOT ({test.is_true})", no)]),
    "is_missing": lambda *values: truth(" OR ".join(f"({x}) IS NULL" for x in values)),
}


def number(value: float, dialect: Dialect) -> Sql:
    if math.isfinite(value):
        return sql(value)
    return Sql(dialect.infinity) if value > 0 else -Sql(dialect.infinity)


def is_among(x: Sql, literals: Sequence[str]) -> Sql:
    """NULL where `x` is, even if there is nothing to choose from."""
    return truth(f"{x} IN ({', '.join(literals)})" if literals else f"{x} <> {x}")


def days_of(column: str, dialect: Dialect) -> Sql:
    return Sql(dialect.seconds.format(column)) / _SECONDS_IN_DAY


def apply(step: Step, arguments: Sequence[Sql], dialect: Dialect) -> Sql | None:
    """None if the step is none of these."""
    name = step.operation
    if name in _SAME_NAME or name in dialect.extra_functions:
        return call(name.upper(), *arguments)
    if name in _ARITHMETIC:
        return _ARITHMETIC[name](*arguments)
    if name in _COMPARISONS:
        return truth(f"{arguments[0]} {_COMPARISONS[name]} {arguments[1]}")
    if name in dialect.date_parts:
        return Sql(dialect.date_parts[name].format(_local_seconds(arguments[0], step.parameters)))
    match name, arguments:
        case "constant", _:
            return number(step.parameters[0], dialect)
        case "round_to", [x]:
            return _round_to(x, step.parameters[0])
        case "is_among", [x]:
            return is_among(x, [number(value, dialect).text for value in step.parameters])
        case "cut", [x]:
            return _cut(x, step.parameters, dialect)
        case "modulo", [a, b]:
            return modulo(a, b, dialect)
        case "floor_divide", [a, b]:
            return _floor((a - modulo(a, b, dialect)) / b + 0.5)
    return None


def _cut(x: Sql, parameters: Sequence[float], dialect: Dialect) -> Sql:
    is_right, is_closed, first, *ends = parameters
    outermost = "<=" if is_closed else "<"
    signs = ["<=" if is_right else "<"] * (len(ends) - 1) + ["<=" if is_right else outermost]
    tests = [
        f"{x} {sign} {number(end, dialect)}" if end < math.inf else f"{x} IS NOT NULL"
        for sign, end in zip(signs, ends, strict=True)
    ]
    interval = case((test, sql(index)) for index, test in enumerate(tests))
    if first == -math.inf:
        return interval
    return case([(f"{number(first, dialect)} {outermost if is_right else '<='} {x}", interval)])


def modulo(a: Sql, b: Sql, dialect: Dialect) -> Sql:
    if dialect.remainder is None:
        return a - b * _floor(a / b)
    rest = Sql(dialect.remainder.format(a, b))
    return case([(f"{call('SIGN', rest) * b} < 0", rest + b)], rest)


def _local_seconds(days: Sql, table: Sequence[float]) -> Sql:
    """`table` has the instants at which a zone's offset changes, and then its offsets."""
    changes, offsets = table[: len(table) // 2], table[len(table) // 2 :]
    # As a count of days, 09:00 may have been rounded to just before it.
    seconds = _floor(days * _SECONDS_IN_DAY + 2e-6)
    periods = [
        (f"{days} < {sql(change / _SECONDS_IN_DAY)}", offset)
        for change, offset in zip(changes, offsets, strict=False)
    ]
    return seconds + (case(periods, offsets[-1]) if periods else offsets[0])
