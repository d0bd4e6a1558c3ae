"""A pass over the rows, as a value that any executor can run."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from .. import _core
from .._core.types import Floats, Levels, SumsArrays
from ..data.base import Data
from ..plan import Input, Plan

Result = TypeVar("Result")


@dataclass(slots=True)
class Part:
    """Consecutive rows for a pass to read: all of them, or one task's on Dask.

    `first_row` counts the rows of earlier parts, if the pass `needs_row_numbers`.
    """

    data: Data
    sources: Iterable[_core.Source]
    threads: int
    progress: Callable[[int], None] | None = None
    number: int = 0
    first_row: int = 0


@dataclass(slots=True)
class Batch:
    """The numbers for some consecutive rows, and columns of the data that are kept beside them."""

    values: Floats
    kept: list[Floats | Levels]


class Pass(ABC, Generic[Result]):
    """Runs on each part, and merges the results in the order of the rows. It must pickle."""

    plan: Plan
    keep: Sequence[Input] = ()
    """Columns of the data that are read beside the plan's."""

    @property
    def inputs(self) -> Sequence[Input]:
        """The columns that a part's sources deliver."""
        return (*self.plan.inputs_used, *self.keep) if self.keep else self.plan.inputs_used

    @property
    def needs_row_numbers(self) -> bool:
        """Whether `Part.first_row` matters. On Dask it takes a count of the rows first."""
        return False

    @property
    def is_sequential(self) -> bool:
        """Whether a row's result depends on earlier rows, so that one part must hold them all."""
        return False

    @abstractmethod
    def run(self, part: Part) -> Result:
        """The result for a part, which may have no rows. It must leave the pass as it was."""

    @abstractmethod
    def merge(self, earlier: Result, later: Result) -> Result:
        """The result for two adjacent stretches of rows. It may change and return either."""

    def pack(self, result: Result) -> Any:
        """A result in a form that pickles, to travel between processes."""
        return result

    def unpack(self, packed: Any) -> Result:
        """The inverse of `pack`."""
        result: Result = packed
        return result


class RowPass(Pass[list[Batch]]):
    """A pass that gives numbers for every row. Its results are gathered, and never reduced."""

    @property
    @abstractmethod
    def names(self) -> Sequence[str]:
        """Of the numbers in a row."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """Of a row: empty for a single number."""

    @abstractmethod
    def stream(self, part: Part, emit: Callable[[Batch], object]) -> None:
        """Gives `emit` the part's results in order."""

    def run(self, part: Part) -> list[Batch]:
        batches: list[Batch] = []
        self.stream(part, batches.append)
        return batches

    def merge(self, earlier: list[Batch], later: list[Batch]) -> list[Batch]:
        earlier.extend(later)
        return earlier

    def as_array(self, batches: list[Batch]) -> Floats:
        if len(batches) == 1:
            return batches[0].values
        return np.concatenate([np.empty((0, *self.shape)), *(each.values for each in batches)])


@dataclass
class SumRows(Pass[_core.Sums]):
    """The sums of the rows. `first_row` is the number of the first, which decides its fold."""

    plan: Plan
    qr: bool = False
    first_row: int = 0

    @property
    def needs_row_numbers(self) -> bool:
        return self.plan.folds > 1 and self.plan.fold is None

    def run(self, part: Part) -> _core.Sums:
        first_row = self.first_row + part.first_row
        return _core.accumulate(
            self.plan.native, part.sources, part.threads, part.progress, first_row, self.qr
        )

    def merge(self, earlier: _core.Sums, later: _core.Sums) -> _core.Sums:
        earlier.merge(later)
        return earlier

    def pack(self, result: _core.Sums) -> SumsArrays:
        return result.to_arrays()

    def unpack(self, packed: SumsArrays) -> _core.Sums:
        return _core.Sums.from_arrays(self.plan.native, packed)


class WithNotes(Pass[tuple[Result, list[str]]]):
    """Another pass's result, and the data's notes, which only the process that read it has."""

    def __init__(self, work: Pass[Result]) -> None:
        self.work, self.plan = work, work.plan

    @property
    def needs_row_numbers(self) -> bool:
        return self.work.needs_row_numbers

    def run(self, part: Part) -> tuple[Result, list[str]]:
        return self.work.run(part), list(part.data.notes())

    def merge(
        self, earlier: tuple[Result, list[str]], later: tuple[Result, list[str]]
    ) -> tuple[Result, list[str]]:
        return self.work.merge(earlier[0], later[0]), earlier[1] + later[1]

    def pack(self, result: tuple[Result, list[str]]) -> Any:
        return self.work.pack(result[0]), result[1]

    def unpack(self, packed: Any) -> tuple[Result, list[str]]:
        return self.work.unpack(packed[0]), packed[1]
