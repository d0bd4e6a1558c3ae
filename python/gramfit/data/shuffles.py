"""Dask's shuffles, which order the rows of a partition anew each time that they are computed."""

from __future__ import annotations

from typing import Any

from ..errors import DataError

UNPAIRABLE = (
    "Rows cannot be paired by position with a Dask collection that is shuffled, as by merge, "
    "groupby or sort_values, because their order changes each time that it is computed. "
    "Give columns of one Dask frame, or call persist() on the frame first."
)


def shuffles_of(collection: Any) -> set[str]:
    """A name for each shuffle. Those whose order varies all wait at a barrier."""
    keys = collection.__dask_graph__() if hasattr(type(collection), "__dask_graph__") else ()
    names = (key[0] if isinstance(key, tuple) else key for key in keys)
    return {name for name in map(str, names) if name.startswith(("barrier-", "shuffle-barrier-"))}


def in_fixed_order(collection: Any) -> Any:
    """The collection, unless its rows have no order by which to pair them with others."""
    if shuffles_of(collection):
        raise DataError(UNPAIRABLE)
    return collection
