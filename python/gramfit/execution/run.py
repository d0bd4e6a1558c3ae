"""How a pass runs."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Run:
    """How a pass runs. None of it changes the result."""

    threads: int | None = None
    progress: bool | None = None
    client: Any = None

    @property
    def thread_count(self) -> int:
        if self.threads is not None:
            return self.threads
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
