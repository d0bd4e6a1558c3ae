"""The progress bar of a pass."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(total: int | None, wanted: bool | None) -> Iterator[Callable[[int], None] | None]:
    """Gives a function that takes bytes as they are done, or None if there is to be no bar.

    Unless `wanted` decides, a bar shows on a terminal once the work has lasted a moment.
    """
    if not (wanted or (wanted is None and sys.stderr is not None and sys.stderr.isatty())):
        yield None
        return
    shows_at = time.monotonic() + (0 if wanted else _QUIET_SECONDS)
    done = 0
    bar: Any = None

    def advance(count: int) -> None:
        nonlocal bar, done
        done += count
        if bar is not None:
            bar.update(count)
        elif time.monotonic() >= shows_at:
            from tqdm import tqdm  # Importing it takes longer than most passes do.

            bar = tqdm(
                desc="Reading",
                total=total,
                initial=done,
                unit="B",
                unit_scale=True,
                dynamic_ncols=True,
                leave=bool(wanted),
            )

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()
