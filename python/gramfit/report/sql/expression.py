"""Pieces of SQL that combine as numbers and conditions do."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ...errors import DataError

LONGEST = 100_000_000
_SUM, _PRODUCT, _ATOM = range(3)
# Databases limit the depth of an expression, and each term of a sum adds to it.
_TERMS_TOGETHER = 100


@dataclass(frozen=True)
class Sql:
    """A number. One that is 1, 0 or NULL by a `condition` keeps that too, which is shorter."""

    text: str
    precedence: int = _ATOM
    condition: str | None = None

    def __post_init__(self) -> None:
        if len(self.text) > LONGEST:
            raise DataError(
                f"the SQL would have more than {LONGEST:,} characters. An expression repeats its "
                "parts, so compute deeply nested terms as columns first."
            )

    @property
    def is_true(self) -> str:
        return self.condition or f"{self} <> 0"

    def _within(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"

    def _join(self, symbol: str, other: Operand, precedence: int) -> Sql:
        right = sql(other)._within(precedence + 1)
        return Sql(f"{self._within(precedence)} {symbol} {right}", precedence)

    def __add__(self, other: Operand) -> Sql:
        return self._join("+", other, _SUM)

    def __sub__(self, other: Operand) -> Sql:
        return self._join("-", other, _SUM)

    def __mul__(self, other: Operand) -> Sql:
        return self._join("*", other, _PRODUCT)

    def __truediv__(self, other: Operand) -> Sql:
        return self._join("/", other, _PRODUCT)

    def __neg__(self) -> Sql:
        # Two minus signs in a row would start a comment.
        return Sql(f"-({self})", _PRODUCT)

    def __str__(self) -> str:
        return self.text


Operand: TypeAlias = Sql | float
NULL = Sql("NULL")


def sql(value: Operand) -> Sql:
    """A finite number gets an exponent, without which it would be a decimal or an integer."""
    if isinstance(value, Sql):
        return value
    if not math.isfinite(value):
        raise DataError("a number in the model is too large for SQL. Rescale the columns.")
    text = repr(float(value) + 0.0).removesuffix(".0")
    return Sql(text if "e" in text else f"{text}e0")


def call(function: str, *arguments: Operand) -> Sql:
    return Sql(f"{function}({', '.join(sql(each).text for each in arguments)})")


def truth(condition: str) -> Sql:
    text = f"CASE WHEN {condition} THEN 1e0 WHEN NOT ({condition}) THEN 0e0 END"
    return Sql(text, condition=condition)


def case(
    branches: Iterable[tuple[str, Operand]], otherwise: Operand | None = None, of: str = ""
) -> Sql:
    """The result of the first condition that holds, or with `of` the first value that it equals."""
    parts = [f"WHEN {when} THEN {sql(result)}" for when, result in branches]
    rest = [] if otherwise is None else [f"ELSE {sql(otherwise)}"]
    return Sql(" ".join(filter(None, ["CASE", of, *parts, *rest, "END"])))


def total(terms: Sequence[Sql]) -> Sql:
    """With a line for each term."""
    if len(terms) > _TERMS_TOGETHER:
        starts = range(0, len(terms), _TERMS_TOGETHER)
        return total([total(terms[start : start + _TERMS_TOGETHER]) for start in starts])
    return Sql("\n+ ".join(term._within(_PRODUCT) for term in terms) or "0e0", _SUM)
