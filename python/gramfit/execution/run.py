"""How a pass runs."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any


@dataclass(frozen=True)
class Run:
    """How a pass runs. None of it changes the result."""

    threads: int | None = None
    progress: bool | None = None
    client: Any = None
    storage_options: Mapping[str, Any] | None = field(default=None, repr=False)

    @property
    def thread_count(self) -> int:
        """By default, the CPUs that this process may run on and has the quota to keep busy."""
        if self.threads is not None:
            return self.threads
        cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return math.ceil(min(cpus or 1, cpu_quota()))


@cache
def cpu_quota(root: str = "/") -> float:
    """The CPUs' worth of time that Linux allows the process's control group, or infinity."""
    quotas = [math.inf]
    with suppress(OSError):
        for line in os.fsdecode(Path(root, "proc/self/cgroup").read_bytes()).splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            # Version 2 names no controllers.
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            group = PurePosixPath(path.lstrip("/"))
            # Every ancestor's limit holds too, and a container may see its own group as the root.
            for each in (group, *group.parents):
                folder = Path(root, "sys/fs/cgroup", controllers, each)
                with suppress(OSError, ValueError):  # No limit is written as "max" or -1.
                    quota, period = " ".join((folder / name).read_text() for name in names).split()
                    quotas += [int(quota) / int(period)] if int(quota) > 0 else []
    return min(quotas)
