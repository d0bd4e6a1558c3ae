"""Turns what users pass as X, y, data, weights and the like into named columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..data import is_table, open_data, with_columns
from ..data.base import Data
from ..data.frames.libraries import is_instance
from ..data.options import TextOptions
from ..data.sparse import is_sparse
from ..errors import DataError
from ..names import numbered
from ..options import Options

ROLES = {
    "weights": "(weights)",
    "by": "(group)",
    "cluster": "(cluster)",
    "time": "(time)",
    "folds": "(fold)",
}
"""The options that take a column, and the name it goes by when it is given as an array."""


def shaped(values: Any, name: str) -> Any:
    """Lists and numbers as an array. Arrays and columns of any library stay as they are.

    Only an X of several columns stays sparse.
    """
    if is_sparse(values) and (name != "X" or values.shape[1:] in ((), (1,))):
        return values.toarray()
    if hasattr(values, "shape") and values.shape:
        return values
    if values is None:
        raise TypeError(f"{name} must be an array, not None")
    try:
        array = np.atleast_1d(np.asarray(values))
        return array.astype(float) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} is not an array of numbers: {error}") from None


def column_names(data: Data) -> tuple[str, ...]:
    return tuple(column.name for column in data.columns() if not column.is_index)


def response_matrix(y: Any) -> tuple[tuple[str, ...], NDArray[Any]] | None:
    """The names and values of several responses, if they are one matrix already."""
    if type(y) is np.ndarray and y.ndim == 2 and y.size:
        return numbered("y", y.shape[1]), y
    if not is_instance(y, "pandas", "DataFrame") or not y.size:
        return None
    names, first = tuple(map(str, y.columns.tolist())), y.iloc[:, 0]
    is_numeric = isinstance(first.dtype, np.dtype) and first.dtype.kind in "fiu"
    # A frame that is held in several blocks would be copied whole.
    is_one_block = is_numeric and np.may_share_memory(y.iloc[:1].to_numpy(), first.to_numpy())
    return (names, y.to_numpy()) if is_one_block and len(set(names)) == len(names) else None


def split_responses(y: Any) -> tuple[dict[str, Any], bool]:
    """Each response by name, and whether y has two dimensions."""
    if type(y) is np.ndarray and y.ndim == 1:
        return {"y": y}, False
    if isinstance(y, Mapping) and is_table(y):
        return {str(name): values for name, values in y.items()}, True
    if hasattr(y, "iloc") and (matrix := response_matrix(y)):
        # pandas is slow to make a series, and one is enough to show the order of the rows.
        names, values = matrix
        return dict(zip(names, (y.iloc[:, 0], *values.T[1:]), strict=True)), True
    if hasattr(y, "columns") and is_table(y):  # A Dask series has columns too.
        return {str(name): y[name] for name in getattr(y, "column_names", None) or y.columns}, True
    y = shaped(y, "y")
    if len(y.shape) == 1:
        name = None if hasattr(y, "dask") else getattr(y, "name", None)
        return {name if name and isinstance(name, str) else "y": y}, False
    if len(y.shape) > 2 or y.shape[1] == 0:
        raise DataError(f"y must be one or more columns, but its shape is {y.shape}")
    return {name: y[:, index] for index, name in enumerate(numbered("y", y.shape[1]))}, True


def role_arrays(options: Options) -> dict[str, Any]:
    """The weights, times and folds that are given as arrays, by option."""
    return {
        role: value
        for role, value in options.items()
        if role in ROLES
        and role not in ("by", "cluster")  # which may be several
        and not isinstance(value, str)
        and hasattr(value, "__len__")
    }


def require_aligned(X: Any, columns: Mapping[str, Any]) -> None:
    """Rows pair by position, which is a trap when two pandas objects are sorted differently."""
    if not hasattr(X, "iloc") or hasattr(X, "dask"):
        return
    for name, values in columns.items():
        if (
            hasattr(values, "iloc")
            and not X.index.equals(values.index)
            and len(X) == len(values)
            and values.index.isin(X.index).all()
        ):
            raise DataError(
                f"{name!r} has the same pandas index as the other columns but in another order. "
                "Pair rows by label with .loc[X.index], or by position with .to_numpy()."
            )


def open_table(data: Any, extra: Mapping[str, Any], text: TextOptions) -> Data:
    rows = open_data(data, text)
    require_aligned(data, extra)
    return with_columns(rows, extra)


def responses_for(y: Any, names: Sequence[str]) -> dict[str, Any]:
    """A later y under the `names` that the first one had."""
    if type(y) is np.ndarray and y.ndim == 1 == len(names):
        return {names[0]: y}
    given, _ = split_responses(y)
    if all(name in given for name in names):
        return {name: given[name] for name in names}
    if len(given) != len(names) or (len(names) > 1 and is_table(y)):
        raise DataError(f"y must have the columns {list(names)}, but it has {list(given)}")
    return dict(zip(names, given.values(), strict=True))
