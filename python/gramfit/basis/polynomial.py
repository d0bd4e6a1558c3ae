"""Polynomials: raw powers, R's orthogonal ones, and the standardised column."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import DataError, FormulaError
from ..plan.slots import Slots
from .base import Basis, NumericVariable, finite, flag, positive, span, whole
from .first_pass import InputStatistics, require_some

MAX_DEGREE = 100


class Polynomial(Basis):
    """Raw powers up to `degree`, with every cross term of several inputs. None is rounded."""

    function_name = "poly"
    joins_inputs = True

    def __init__(self, degree: int) -> None:
        self.degree = whole("degree", degree, most=MAX_DEGREE)

    def column_count(self, input_count: int) -> int:
        return math.comb(input_count + self.degree, self.degree) - 1

    def expand(
        self, slots: Slots, inputs: Sequence[int], statistics: InputStatistics | None
    ) -> Sequence[int]:
        powers = [self._of_one_input(slots, slot, statistics) for slot in inputs]
        return [
            slots.fold("multiply", [powers[index][power - 1] for index, power in monomial])
            for monomial in _monomials(len(inputs), self.degree)
        ]

    def labels(self, input_count: int) -> list[str]:
        return [
            ".".join(str(monomial.get(index, 0)) for index in range(input_count))
            for monomial in map(dict, _monomials(input_count, self.degree))
        ]

    def terms(
        self, name: str, columns: Sequence[int], input_names: Sequence[str]
    ) -> list[NumericVariable]:
        """A term for each monomial, by degree: x0, x1, x0^2, x0:x1, x1^2."""
        terms = []
        monomials = zip(_monomials(len(input_names), self.degree), columns, strict=True)
        for monomial, slot in sorted(monomials, key=lambda pair: _by_degree(pair[0])):
            parts = (input_names[i] + (f"^{power}" if power > 1 else "") for i, power in monomial)
            term = ":".join(parts)
            terms.append(NumericVariable(term, [slot], [term]))
        return terms

    def _of_one_input(
        self, slots: Slots, slot: int, statistics: InputStatistics | None
    ) -> Sequence[int]:
        return [slots.power(slot, power) for power in range(1, self.degree + 1)]


class Orthogonal(Polynomial):
    """R's `poly`. `alpha` and `norm2` are the coefficients that R keeps for prediction."""

    counts_dropped_rows = True

    def __init__(
        self, degree: int, alpha: ArrayLike | None = None, norm2: ArrayLike | None = None
    ) -> None:
        super().__init__(degree)
        self.alpha = None if alpha is None else tuple(finite("alpha", alpha))
        self.norm2 = None if norm2 is None else tuple(finite("norm2", norm2))
        counts = (len(self.alpha or ()), sum(norm > 0 for norm in self.norm2 or ()))
        is_given = alpha is not None or norm2 is not None
        if is_given and (counts != (degree, degree + 2) or len(self.norm2 or ()) != degree + 2):
            raise FormulaError(f"give {degree} values of alpha and {degree + 2} positive of norm2")

    def lacks(self) -> str:
        return "" if self.alpha else "raw=True, which fits the same curve, or R's alpha= and norm2="

    def expand(
        self, slots: Slots, inputs: Sequence[int], statistics: InputStatistics | None
    ) -> Sequence[int]:
        if self.alpha and len(inputs) > 1:
            raise FormulaError("alpha and norm2 describe one input. For several, use raw=True.")
        return super().expand(slots, inputs, statistics)

    def _of_one_input(
        self, slots: Slots, slot: int, statistics: InputStatistics | None
    ) -> Sequence[int]:
        if self.alpha and self.norm2:
            norms = np.sqrt(self.norm2[1:])
            first, centers, ratios = norms[0], np.array(self.alpha), norms[1:] / norms[:-1]
        else:
            assert statistics is not None
            first, centers, ratios = statistics.recurrence(
                slot, self.degree, span(None, slot, statistics)
            )
        parameters = [1 / first, *centers, *ratios]
        return slots.placed_step("orthogonal_polynomial", [slot], self.degree, parameters)


class Scale(Basis):
    """R's `scale`: (x - center) / scale, by default with the mean and the standard deviation."""

    function_name = "scale"
    counts_dropped_rows = True

    def __init__(self, center: bool | float = True, scale: bool | float = True) -> None:
        if not isinstance(center, bool) and finite("center", center).shape != (1,):
            raise FormulaError("center must be True, False or a number")
        self.center = center if isinstance(center, bool) else float(finite("center", center)[0])
        self.scale = scale if isinstance(scale, bool) else positive("scale", scale)

    def column_count(self, input_count: int) -> int:
        return 1

    def lacks(self) -> str:
        wanted = [f"{name}=" for name in ("center", "scale") if getattr(self, name) is True]
        if not wanted:
            return ""
        return f"{'numbers' if len(wanted) > 1 else 'a number'} as {' and '.join(wanted)}"

    def expand(
        self, slots: Slots, inputs: Sequence[int], statistics: InputStatistics | None
    ) -> Sequence[int]:
        center: Any = float(self.center)
        scale: Any = float(self.scale or 1)
        if self.lacks():
            assert statistics is not None
            root, (mean,), (spread,) = statistics.recurrence(
                inputs[0], 1, span(None, inputs[0], statistics)
            )
            require_some(root > 1, "it needs more than one row")
            center = mean if self.center is True else center
            with np.errstate(over="ignore"):
                if self.scale is True:
                    correction = np.sqrt(np.where(root > 1, 1 - root**-2, 1))
                    scale = np.hypot(spread, mean - center) / correction
            if np.isinf(scale).any():
                raise DataError("the spread of its input is too large for float64. Rescale it.")
        centered = slots.step("subtract", inputs[0], slots.placed_constant(center))
        return [slots.step("divide", centered, slots.placed_constant(scale))]


def poly(
    degree: int = 1,
    raw: bool = False,
    alpha: ArrayLike | None = None,
    norm2: ArrayLike | None = None,
) -> Polynomial:
    return Polynomial(degree) if flag("raw", raw) else Orthogonal(degree, alpha, norm2)


_Monomial = tuple[tuple[int, int], ...]


def _monomials(input_count: int, degree: int) -> Iterator[_Monomial]:
    """Pairs of input and power, in R's order: the first input's power varies fastest."""
    for last in range(input_count if degree else 0):
        for power in range(1, degree + 1):
            yield ((last, power),)
            for rest in _monomials(last, degree - power):
                yield (*rest, (last, power))


def _by_degree(monomial: _Monomial) -> tuple[int, list[int]]:
    inputs = [index for index, power in monomial for _ in range(power)]
    return len(inputs), inputs
