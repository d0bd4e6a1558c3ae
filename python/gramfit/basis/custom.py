"""The user's own function as a basis."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..errors import DataError, FormulaError
from ..plan import Floats
from ..plan.slots import Slots
from .base import Basis, NumericVariable
from .first_pass import InputStatistics


class Custom(Basis):
    """`function` maps an (n, inputs) array to (n, columns), each row on its own.

    It is called on a block of complete rows at a time. Without `names`, one for each column, it is
    first tried on a few made-up rows to count them. A bare function as `basis` does the same.
    """

    function_name = "basis"
    joins_inputs = True

    def __init__(
        self, function: Callable[[Floats], ArrayLike], names: Sequence[str] | None = None
    ) -> None:
        if not callable(function) or isinstance(function, type):
            raise TypeError(
                f"basis must be a function or a basis such as Polynomial(3), not {function!r}"
            )
        self.function = function
        self.names = None if names is None else tuple(names)
        if self.names is not None and not 0 < len(self.names) == len(set(self.names)):
            raise FormulaError("names must give each column its own name")

    def column_count(self, input_count: int) -> int:
        if self.names:
            return len(self.names)
        rows = np.linspace(0.1, 0.9, 5 * input_count).reshape(5, input_count)
        with np.errstate(all="ignore"):
            whole = _Checked(self.function, None)(rows.copy())
            part = _Checked(self.function, whole.shape[1])(rows[1:3].copy())
        if not np.allclose(whole[1:3], part, rtol=1e-4, atol=1e-6, equal_nan=True):
            raise FormulaError(
                "the basis function gives a row different values among different rows. It sees a "
                "block at a time, so compute any mean, range or knots beforehand."
            )
        return int(whole.shape[1])

    def expand(
        self, slots: Slots, inputs: Sequence[int], statistics: InputStatistics | None
    ) -> Sequence[int]:
        width = self.column_count(len(inputs))
        return slots.wide_step("call", inputs, width, function=_Checked(self.function, width))

    def terms(
        self, name: str, columns: Sequence[int], input_names: Sequence[str]
    ) -> list[NumericVariable]:
        names = self.names or [f"basis[{index + 1}]" for index in range(len(columns))]
        return [
            NumericVariable(term, [slot], [term]) for term, slot in zip(names, columns, strict=True)
        ]


@dataclass(frozen=True)
class _Checked:
    """Checks a function's result, and keeps missing and infinite values from it."""

    function: Callable[[Floats], ArrayLike]
    width: int | None

    def __call__(self, rows: Floats) -> Floats:
        if np.isfinite(rows).all():
            return self._apply(rows)
        known = np.isfinite(rows).all(axis=1)
        columns = np.full((len(rows), self.width or 1), np.nan)
        if known.any():
            columns[known] = self._apply(rows[known])
        return columns

    def _apply(self, rows: Floats) -> Floats:
        result = np.asarray(self.function(rows), dtype=np.float64)
        columns = result[:, None] if result.ndim == 1 else result
        width = self.width or (columns.shape[-1] if columns.size > 1 else 1)
        if columns.shape != (len(rows), width):
            raise DataError(
                f"the basis function turned shape {rows.shape} into {result.shape}. It must give "
                "a row for each row, and always the same columns."
            )
        return columns
