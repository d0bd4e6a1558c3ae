"""The rows that a DB-API cursor has yet to give."""

from __future__ import annotations

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np

from ..errors import DataError
from .frames.frame import Frame
from .frames.series import ArraySeries

_VALUES_IN_BATCH = 1 << 18


def is_cursor(data: object) -> bool:
    return hasattr(data, "fetchmany") and hasattr(data, "description")


def batches(cursor: Any) -> Iterator[Frame]:
    """At least one table, which has the names even if there are no rows."""
    # A cursor that keeps its rows on the server may describe them only after a fetch.
    rows = list(cursor.fetchmany(1)) if cursor.description or getattr(cursor, "name", None) else []
    if not cursor.description:
        raise DataError("The cursor has no rows to give. Execute a SELECT on it first.")
    names = [str(column[0]) for column in cursor.description]
    size = max(_VALUES_IN_BATCH // len(names), 1)
    yield _table(names, [*rows, *cursor.fetchmany(size)])
    while rows := cursor.fetchmany(size):
        yield _table(names, rows)


def _table(names: list[str], rows: list[Any]) -> Frame:
    keys: Any = names if rows and isinstance(rows[0], dict) else range(len(names))

    def make_series(position: int) -> ArraySeries:
        return ArraySeries(np.fromiter(map(itemgetter(keys[position]), rows), object, len(rows)))

    table = Frame(names, make_series, len(rows))
    table.is_empty_text_missing = True
    return table
