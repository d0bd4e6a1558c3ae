"""The pass that fits the window that ends with each row."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import _core
from ..data.base import Data
from ..errors import DataError
from ..execution import Batch, Levels, Part, RowPass, Run
from ..formula.accumulation import count_ahead
from ..formula.coding import Coding
from ..formula.specification import Specification
from ..plan import Floats, Plan
from .sample import sum_rows


@dataclass
class Gaps:
    """Why rows may have no fit."""

    missing_by_input: Sequence[int] = ()
    has_any_fit: bool = False


@dataclass
class FitWindows(RowPass):
    """A row's numbers are its window's coefficients, their standard errors, R², sigma and n."""

    plan: Plan
    coding: Coding
    window: _core.rolling.Window
    gaps: Gaps
    """Filled in by the pass, which is sequential and so never leaves this process."""

    @property
    def is_sequential(self) -> bool:
        return True

    @property
    def names(self) -> Sequence[str]:
        return result_names(self.coding.names)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.names),)

    def check_size(self, rows: Data) -> None:
        """Refuses rows whose windows would pass the limit on memory."""
        check = partial(_core.rolling.check_size, self.plan.native, self.coding.layout, self.window)
        count_ahead(check, self.plan, rows)

    def run(self, part: Part) -> list[Batch]:
        if part.data.rows is None or self.keep:
            return super().run(part)
        result = rest = np.empty((part.data.rows, *self.shape))

        def take(count: int) -> Floats:
            nonlocal rest
            taken, rest = rest[:count], rest[count:]
            return taken

        self._roll(part, take, lambda _: None)
        return [Batch(result[: len(result) - len(rest)], [])]

    def stream(self, part: Part, emit: Callable[[Batch], object]) -> None:
        self._roll(part, lambda count: np.empty((count, *self.shape)), emit)

    def _roll(
        self, part: Part, allocate: Callable[[int], Floats], emit: Callable[[Batch], object]
    ) -> None:
        def sink(values: Floats, kept: list[Floats | Levels]) -> None:
            self.gaps.has_any_fit = self.gaps.has_any_fit or not np.isnan(values[:, -1]).all()
            emit(Batch(values, kept))

        self.gaps.missing_by_input = _core.rolling.roll(
            self.plan.native,
            part.sources,
            part.threads,
            part.progress,
            self.coding.layout,
            [factor.baseline is not None for factor in self.plan.factors],
            self.window,
            allocate,
            sink,
        )


def result_names(names: Sequence[str]) -> list[str]:
    """The prefixes keep them apart from the data's own columns."""
    return [f"{kind}_{name}" for kind in ("coef", "se") for name in names] + ["r2", "sigma", "n"]


def with_coding(spec: Specification, rows: Data, run: Run) -> tuple[Specification, Coding]:
    """Every row of the result has the same columns, so factors need a first pass for levels."""
    if spec.fixed_coding is not None:
        return spec, spec.fixed_coding
    if not rows.rereadable:
        raise DataError(
            f"the levels of {spec.plan.factors[0].name} need a first pass over the rows, but this "
            "source can be read only once. Save it to a file first."
        )
    sample = sum_rows(replace(spec, plan=replace(spec.plan, group=None)), rows, run)
    sample.require_rows()
    plan = replace(sample.spec.plan, group=spec.plan.group)
    return replace(sample.spec, plan=plan), sample.coding(plan)
