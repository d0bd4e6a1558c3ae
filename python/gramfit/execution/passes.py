"""The passes that sum rows."""

from __future__ import annotations

from dataclasses import dataclass

from .. import _core
from .._core.types import SumsArrays
from ..plan import Plan
from .base import Part, Pass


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
