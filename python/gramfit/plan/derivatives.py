"""The derivatives of a plan's slots, as further steps."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ..errors import DataError
from .plan import BY_GROUP, Plan, Step
from .replay import add_step, used_steps
from .slots import Slots

# Central differences with this share of a curve's own scale keep about ten digits.
_STEP = 2.0**-17
_PIECEWISE_CONSTANT = {
    *("floor", "ceil", "trunc", "round", "round_to", "sign", "floor_divide", "haar"),
    *("equal", "not_equal", "less", "less_equal", "not", "and", "or", "is_true", "is_among"),
    *("year", "month", "day", "weekday", "hour", "cut"),
}


@dataclass(frozen=True)
class _Value:
    """A slot whose arithmetic adds steps."""

    slots: Slots
    slot: int

    def apply(self, operation: str, *others: _Value | float) -> _Value:
        return _Value(self.slots, self.slots.step(operation, self.slot, *map(self.slot_of, others)))

    def slot_of(self, other: _Value | float) -> int:
        return other.slot if isinstance(other, _Value) else self.slots.constant(other)

    def __neg__(self) -> _Value:
        return self.apply("negate")

    def __add__(self, other: _Value | float) -> _Value:
        return self.apply("add", other)

    def __sub__(self, other: _Value | float) -> _Value:
        return self.apply("subtract", other)

    def __mul__(self, other: _Value | float) -> _Value:
        return self.apply("multiply", other)

    def __truediv__(self, other: _Value | float) -> _Value:
        return self.apply("divide", other)

    def __rtruediv__(self, other: float) -> _Value:
        return _Value(self.slots, self.slot_of(other)) / self


_Rule: TypeAlias = Callable[..., _Value | float]
# The derivative by each argument, from the result y and the arguments. At a corner it is the mean
# of the slopes on the two sides.
FUNCTION_RULES: dict[str, tuple[_Rule, ...]] = {
    "log": (lambda y, x: 1 / x,),
    "log2": (lambda y, x: math.log2(math.e) / x,),
    "log10": (lambda y, x: math.log10(math.e) / x,),
    "log1p": (lambda y, x: 1 / (x + 1),),
    "logit": (lambda y, x: -1 / (x * (x - 1)),),
    "exp": (lambda y, x: y,),
    "expm1": (lambda y, x: x.apply("exp"),),
    "sqrt": (lambda y, x: 0.5 / y,),
    "cbrt": (lambda y, x: 1 / (y * y * 3),),
    "abs": (lambda y, x: x.apply("sign"),),
    "sin": (lambda y, x: x.apply("cos"),),
    "cos": (lambda y, x: -x.apply("sin"),),
    "tan": (lambda y, x: y * y + 1,),
    "asin": (lambda y, x: 1 / y.apply("cos"),),
    "acos": (lambda y, x: -1 / y.apply("sin"),),
    "atan": (lambda y, x: 1 / (x * x + 1),),
    "sinh": (lambda y, x: x.apply("cosh"),),
    "cosh": (lambda y, x: x.apply("sinh"),),
    "tanh": (lambda y, x: x.apply("cosh").apply("power", -2),),
    "asinh": (lambda y, x: 1 / y.apply("cosh"),),
    "acosh": (lambda y, x: 1 / y.apply("sinh"),),
    "atanh": (lambda y, x: -1 / ((x + 1) * (x - 1)),),
}
_RULES: dict[str, tuple[_Rule, ...]] = FUNCTION_RULES | {
    "normalize": (lambda y, x: 1,),
    "negate": (lambda y, x: -1,),
    "add": (lambda y, a, b: 1, lambda y, a, b: 1),
    "subtract": (lambda y, a, b: 1, lambda y, a, b: -1),
    "multiply": (lambda y, a, b: b, lambda y, a, b: a),
    "divide": (lambda y, a, b: 1 / b, lambda y, a, b: -y / b),
    "modulo": (lambda y, a, b: 1, lambda y, a, b: -a.apply("floor_divide", b)),
    "power": (
        lambda y, a, b: a.apply("power", b - 1) * b,
        lambda y, a, b: _times(y, a.apply("log")),
    ),
    "log_to_base": (
        lambda y, a, b: 1 / (a * b.apply("log")),
        lambda y, a, b: -y / (b * b.apply("log")),
    ),
    "minimum": (lambda y, a, b: _share_above(b, a), lambda y, a, b: _share_above(a, b)),
    "maximum": (lambda y, a, b: _share_above(a, b), lambda y, a, b: _share_above(b, a)),
}
# The distance over which a basis bends, from its parameters, its width and which input is moved.
_SCALES: dict[str, Callable[[Any, int, int], float]] = {
    "orthogonal_polynomial": lambda numbers, width, _: numbers[-1] / width,
    "gauss": lambda numbers, _, position: numbers[position],
    "sigmoid": lambda numbers, *_: numbers[0],
    "fourier": lambda numbers, width, _: numbers[1] / (math.pi * width),
    "ricker": lambda numbers, width, _: (numbers[1] - numbers[0]) / (width + 1),
    **dict.fromkeys(
        ("b_spline", "natural_spline"), lambda numbers, *_: np.diff(np.unique(numbers[1:])).min()
    ),
}


def _share_above(a: _Value, b: _Value) -> _Value:
    return ((a - b).apply("sign") + 1) * 0.5


def _times(factor: _Value, other: _Value) -> _Value:
    """0 where the factor is 0, even if the other is infinite."""
    return factor.apply("ifelse", factor * other, 0)


class Derivatives:
    """The derivatives of a plan's slots by some of its inputs, which move together.

    `values` are the plan's slots in `slots`. `jumps` names the steps whose results depend on the
    inputs only by jumping, which has no derivative.
    """

    def __init__(
        self, slots: Slots, plan: Plan, values: Mapping[int, int], inputs: Sequence[int]
    ) -> None:
        self._slots, self._values = slots, values
        self._one = _Value(slots, slots.constant(1))
        self._slopes = dict.fromkeys(inputs, self._one)
        self.jumps: list[str] = []
        for step, filled in used_steps(plan):
            moves = any(slot in self._slopes for slot in step.arguments)
            if moves and step.operation != "is_missing":
                self._add(step, filled)

    def of(self, slot: int) -> int | None:
        """None where the derivative is 0 in every row."""
        return self._slopes[slot].slot if slot in self._slopes else None

    def _add(self, step: Step, filled: range) -> None:
        arguments = [_Value(self._slots, self._values[slot]) for slot in step.arguments]
        slopes = [self._slopes.get(slot) for slot in step.arguments]
        self._slots.text = f"the slope of {step.text}"
        if step.operation in _PIECEWISE_CONSTANT or (step.operation == "ifelse" and slopes[0]):
            self.jumps.append(step.text)
        if step.operation == "ifelse" and (slopes[1] or slopes[2]):
            self._slopes[filled[0]] = arguments[0].apply("ifelse", slopes[1] or 0, slopes[2] or 0)
        if step.operation in _PIECEWISE_CONSTANT or step.operation == "ifelse":
            return
        for position, inner in enumerate(slopes):
            if inner is None:
                continue
            partials = self._partials(step, filled, arguments, position)
            for slot, partial in zip(filled, partials, strict=True):
                part = self._chain(partial, inner)
                self._slopes[slot] = self._slopes[slot] + part if slot in self._slopes else part

    def _chain(self, outer: _Value | float, inner: _Value) -> _Value:
        if not isinstance(outer, _Value):
            return inner if outer == 1 else inner * outer
        return outer if inner is self._one else _times(inner, outer)

    def _partials(
        self, step: Step, filled: range, arguments: Sequence[_Value], position: int
    ) -> Sequence[_Value | float]:
        if step.operation in _RULES:
            result = _Value(self._slots, self._values[filled[0]])
            return [_RULES[step.operation][position](result, *arguments)]
        x = arguments[position]
        if step.operation in _SCALES:
            scale = _SCALES[step.operation](step.parameters, step.width, position)
            distance: _Value | float = _STEP * scale
        elif (scale_of := _SCALES.get(step.operation.removeprefix(BY_GROUP))) is not None:
            table = np.reshape(step.parameters[1:], (int(step.parameters[0]), -1))
            scales = [_STEP * scale_of(own, step.width, position - 1) for own in table.tolist()]
            own = BY_GROUP + "constant", [arguments[0].slot], 1, [len(table), *scales]
            distance = _Value(self._slots, self._slots.wide_step(*own)[0])
        elif step.function is not None:
            distance = x.apply("ifelse", x.apply("abs"), 1) * _STEP
        else:
            raise DataError(f"{step.text!r} has no derivative")
        ends = x + distance, x - distance
        fixed = [each.slot for each in arguments]
        above, below = (
            add_step(self._slots, step, [*fixed[:position], end.slot, *fixed[position + 1 :]])
            for end in ends
        )
        inverse = 1 / (ends[0] - ends[1])
        return [
            (_Value(self._slots, high) - _Value(self._slots, low)) * inverse
            for high, low in zip(above, below, strict=True)
        ]
