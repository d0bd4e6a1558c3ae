"""Passes that run in this process."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ..data.base import Data
from ..errors import DataError
from ..plan import Input
from .passes import Part, Result
from .progress import progress_bar
from .run import Run

# A pass over fewer values in memory is over before a bar could be of use.
_FEW_VALUES = 1 << 22
_TOO_FEW_TO_SHARE = 1 << 12


def read(
    function: Callable[[Part], Result],
    inputs: Sequence[Input],
    data: Data,
    run: Run,
    number: int = 0,
    first_row: int = 0,
) -> Result:
    """Calls `function` on all the rows of `data`, as one part."""
    values = None if data.rows is None else data.rows * len(inputs)
    if values is not None and values < _FEW_VALUES and data.size is None and not run.progress:
        threads = 1 if values < _TOO_FEW_TO_SHARE else run.thread_count
        return function(Part(data, data.open(inputs), threads, None, number, first_row))
    total = data.size if data.size is not None or values is None else 8 * values
    with unchanged(data), progress_bar(total, run.progress) as advance:
        return function(Part(data, data.open(inputs), run.thread_count, advance, number, first_row))


@contextmanager
def unchanged(data: Data) -> Iterator[None]:
    """The files must be as they were when first seen. If not, that explains any other error."""
    data.check_unchanged()
    try:
        yield
    except (DataError, OSError):
        data.check_unchanged()
        raise
    data.check_unchanged()
