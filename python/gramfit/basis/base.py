"""What the compiler asks of a basis, and the checks that bases share."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..errors import DataError, FormulaError
from ..plan import Factor, Floats
from ..plan.slots import Slots
from .first_pass import InputStatistics, QuantileRequest, require_some

MAX_COUNT = 10_000
BOUNDS = "the input's range as bounds=[low, high]"
_NARROWEST = 1e-300  # bases divide by lengths


class NumericVariable(NamedTuple):
    """One column or several, each with its slot and name."""

    name: str
    slots: Sequence[int]
    names: Sequence[str]


class Basis(ABC):
    """Turns inputs into columns. A fit leaves it unchanged: centres and knots go into the model.

    Its attributes are its constructor's arguments, as given.
    """

    joins_inputs: ClassVar[bool] = False
    """Whether it is a function of all inputs together, rather than of each in turn."""
    counts_dropped_rows: ClassVar[bool] = False
    """Whether, like R's own, it is also placed by rows that lack some other column."""

    @property
    @abstractmethod
    def function_name(self) -> str:
        """What a formula calls it."""

    @abstractmethod
    def column_count(self, input_count: int) -> int:
        """How many columns it makes of so many inputs."""

    @abstractmethod
    def expand(
        self, slots: Slots, inputs: Sequence[int], statistics: InputStatistics | None
    ) -> Sequence[int]:
        """Adds the steps and returns the columns. `statistics` is given if `lacks` says so."""

    def lacks(self) -> str:
        """The options that would spare a first pass over the rows, or "" if it needs none."""
        return ""

    def quantiles(self) -> QuantileRequest:
        """What the first pass must find for each input, beside its range."""
        return QuantileRequest()

    def labels(self, input_count: int) -> list[str]:
        """What tells its columns apart in their names."""
        return [str(index + 1) for index in range(self.column_count(input_count))]

    def variable(
        self, name: str, columns: Sequence[int], input_count: int
    ) -> NumericVariable | Factor:
        """Its columns as one variable."""
        if len(columns) == 1:
            return NumericVariable(name, columns, [name])
        return NumericVariable(
            name, columns, [f"{name}[{label}]" for label in self.labels(input_count)]
        )

    def terms(
        self, name: str, columns: Sequence[int], input_names: Sequence[str]
    ) -> Sequence[NumericVariable | Factor]:
        """The terms that its columns form in a fit on arrays."""
        return [self.variable(name, columns, len(input_names))]

    def __repr__(self) -> str:
        options = (f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"{type(self).__name__}({', '.join(options)})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((type(self), *vars(self).values()))


def whole(name: str, value: Any, least: int = 1, most: int = MAX_COUNT) -> int:
    is_number = isinstance(value, int | float | np.integer) and not isinstance(value, bool)
    if not (is_number and least <= value <= most and value == int(value)):
        raise FormulaError(f"{name} must be a whole number from {least} to {most:,}")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise FormulaError(f"{name} must be True or False")
    return bool(value)


def finite(name: str, value: Any, most_dimensions: int = 1) -> Floats:
    """Numbers or dates as an array of at least one dimension."""
    try:
        array = np.atleast_1d(value)
        if array.dtype.kind == "M":
            array = (array - np.datetime64(0, "D")) / np.timedelta64(1, "D")
        if array.dtype.kind in "iufO" and array.ndim <= most_dimensions:
            numbers: Floats = array.astype(np.float64)
            if np.isfinite(numbers).all():
                return numbers
    except (TypeError, ValueError, OverflowError):
        pass
    raise FormulaError(f"{name} must be a finite number or a list of them")


def positive(name: str, value: object) -> float:
    numbers = finite(name, value)
    if numbers.shape != (1,) or numbers[0] < _NARROWEST:
        raise FormulaError(f"{name} must be a positive number")
    return float(numbers[0])


def interval(value: object) -> tuple[float, float]:
    numbers = finite("bounds", value).tolist()
    if len(numbers) != 2 or not _NARROWEST <= numbers[1] - numbers[0] < math.inf:
        raise FormulaError("bounds must be two numbers, the lower one first")
    return numbers[0], numbers[1]


def span(
    bounds: tuple[float, float] | None, slot: int, statistics: InputStatistics | None
) -> tuple[Floats, Floats]:
    """The bounds given, or else the range of the data in each group."""
    if bounds is not None:
        return np.array(bounds[:1]), np.array(bounds[1:])
    assert statistics is not None
    low, high = statistics.range(slot)
    varies = low < high
    require_some(varies, f"its input is {low.min():g} in every row, so there is no range to cover")
    value = np.where(low == high, low, 0)
    with np.errstate(over="ignore"):
        low, high = np.where(varies, (low, high), (value - abs(value) - 1, value + abs(value) + 1))
        if not ((high - low >= _NARROWEST) & (high - low < math.inf)).all():
            raise DataError("the range of its input is beyond what float64 can scale. Rescale it.")
    return low, high
