"""The parts of a date, and the time zone whose clocks they are read from."""

from __future__ import annotations

from bisect import bisect_left
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise

from .syntax import Node

DATE_PARTS = ("year", "month", "day", "weekday", "hour")
UTC_OFFSETS = (0.0,)
_FROM_1900_TO_2100 = range(-2_208_988_800, 4_102_444_800, 3 * 86_400)


def zone_offsets(option: Node) -> tuple[float, ...]:
    """The parameters of a date part: see `cpp/design/operations/calendar.cpp`."""
    value = option.children[0] if option.kind == "keyword" and option.value == "tz" else option
    if value.kind != "string":
        raise option.error('expected a time zone, as in tz="Europe/Paris"')
    try:
        return _offsets(value.value)
    except (KeyError, ValueError, OSError):
        raise value.error('expected a time zone such as "UTC" or "Europe/Paris"') from None


@lru_cache(maxsize=16)
def _offsets(name: str) -> tuple[float, ...]:
    """They go into the plan, so a saved model does not change with the machine's zone files."""
    from zoneinfo import ZoneInfo

    zone = ZoneInfo(name)

    def offset(instant: int) -> float:
        return (datetime.fromtimestamp(instant, zone).utcoffset() or timedelta()).total_seconds()

    def first_with(wanted: float, instants: range) -> int:
        return instants.start + bisect_left(instants, True, key=lambda x: offset(x) == wanted)

    samples = [(instant, offset(instant)) for instant in _FROM_1900_TO_2100]
    changes, offsets = [], [samples[0][1]]
    for (start, before), (end, after) in pairwise(samples):
        if before != after:
            changes.append(first_with(after, range(start, end)))
            offsets.append(after)
    return (*changes, *offsets)
