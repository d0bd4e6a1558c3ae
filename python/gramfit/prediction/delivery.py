"""Where results for each row go: into an array, or into a file beside key columns."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import BinaryIO, TypeAlias

import numpy as np

from ..data.base import Data
from ..execution import Levels
from ..plan import Floats, Input

Target: TypeAlias = str | os.PathLike[str] | BinaryIO
Emit: TypeAlias = Callable[[Floats, list[Floats | Levels]], object]
"""Takes a part's results, and the columns that are kept beside them."""
Produce: TypeAlias = Callable[[Emit, Sequence[Input]], None]
"""Runs a pass, given where its results go and which columns to keep."""


class Collector:
    """Gathers parts into one array, in place when the count of rows is known."""

    def __init__(self, rows: int | None, shape: tuple[int, ...] = ()) -> None:
        self._array = np.empty((rows or 0, *shape))
        self._parts: list[Floats] | None = [] if rows is None else None
        self._filled = 0

    def __call__(self, values: Floats, kept: object = None) -> None:
        if self._parts is None:
            self._array[self._filled : self._filled + len(values)] = values
            self._filled += len(values)
        else:
            self._parts.append(values)

    def result(self) -> Floats:
        return np.concatenate(self._parts) if self._parts else self._array


def deliver(
    produce: Produce,
    rows: Data,
    with_interval: bool,
    out: Target | None,
    keep: str | Sequence[str],
) -> Floats | None:
    """Runs `produce`, and returns its predictions unless they go to `out`."""
    keep = [keep] if isinstance(keep, str) else list(keep)
    if out is None:
        if keep:
            raise ValueError("keep= copies columns to a file, so it needs out=")
        collector = Collector(rows.rows, (3,) if with_interval else ())
        produce(collector, ())
        return collector.result()

    from .output import RowWriter

    names = ("fit", "low", "high") if with_interval else ("fit",)
    with RowWriter(out, names, keep=keep, data=rows) as writer:
        produce(
            lambda values, kept: writer.write([*kept, *(values.T if with_interval else [values])]),
            [Input(name, "text", "verbatim") for name in keep],
        )
    return None
