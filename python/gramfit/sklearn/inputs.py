"""scikit-learn's checks of X, y and weights, less those that copy or scan the rows.

The core finds NaN and infinities as it sums.
"""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, validate_data

from ..arguments.columns import ROLES
from ..names import is_unnamed_index, numbered
from ..plan import Floats

_BLOCK_VALUES, _BLOCK_ROWS = 1 << 20, 1 << 14


class Features:
    """X as an array, a sparse matrix, or a frame's columns, which are borrowed one by one."""

    def __init__(self, estimator: Any, X: Any, *, reset: bool) -> None:
        self.values: Any = _borrowed_columns(X)
        if self.values is not None:
            validate_data(estimator, X, reset=reset, skip_check_array=True)
        else:
            self.values = validate_data(
                estimator, X, reset=reset, accept_sparse="csr", ensure_all_finite=False
            )
        self.rows, self.width = (X if isinstance(self.values, dict) else self.values).shape

    def for_fitting(self, names: Any) -> Any:
        """All the rows, as `Accumulator.update` takes them. Sparse columns go by position."""
        return self.values if issparse(self.values) else with_names(self.values, names)

    def blocks(self, *, whole: bool = False) -> Iterator[tuple[slice, Any]]:
        """Rows as dense matrices. With `whole`, a sparse or float64 X is given as it is."""
        values = self.values
        if whole and not isinstance(values, dict) and (issparse(values) or values.dtype == float):
            yield slice(None), values
            return
        step = max(min(_BLOCK_VALUES // self.width, _BLOCK_ROWS), 256)
        for start in range(0, self.rows, step):
            rows = slice(start, start + step)
            if isinstance(values, dict):
                yield rows, np.array([column[rows] for column in values.values()], dtype=float).T
            else:
                block = values[rows]
                yield rows, block if isinstance(block, np.ndarray) else block.toarray()


class TrainingSet(NamedTuple):
    """The arguments of `fit`, once checked."""

    features: Features
    y: Any
    weights: Floats | None


def with_names(values: Any, names: Any) -> Any:
    """Features as a table in which every column is a predictor, or as a matrix without names."""
    if names is None and not isinstance(values, dict):
        return values
    columns = values.values() if isinstance(values, dict) else values.T
    if names is None or _are_ambiguous(names):
        names = numbered("x", len(columns))
    # In a table a boolean would be a factor, and so have no column if it were constant.
    numbers = (each.view(np.uint8) if each.dtype == bool else each for each in columns)
    table = dict(zip(names, numbers, strict=True))
    if is_unnamed_index(names[0], 0):
        # A first column of such a name would be taken for row labels, so real ones go before it.
        return {"" if names[0] else "Unnamed: 0": 0, **table}
    return table


def _are_ambiguous(names: Any) -> bool:
    """Whether names repeat, or could be mistaken for those of y, weights, folds or row labels."""
    distinct = set(names)
    return (
        len(distinct) < len(names)
        or distinct >= {"", "Unnamed: 0"}
        or any(name in ROLES.values() or f"({name})" in distinct for name in distinct)
    )


def _borrowed_columns(X: Any) -> dict[str, Any] | None:
    """None unless X is a frame of numbers whose columns have names."""
    names = list(getattr(X, "columns", ()))
    if not names or not all(isinstance(name, str) for name in names) or not len(X):
        return None
    columns = {name: np.asarray(X[name]) for name in names}
    if all(each.ndim == 1 and each.dtype.kind in "fiub" for each in columns.values()):
        return columns
    return None


def targets(estimator: Any, y: Any, rows: int) -> Any:
    """y as an array with a row for each of X's."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None")
    y = check_array(y, ensure_2d=False, ensure_all_finite=False, input_name="y")
    if len(y) != rows:
        raise ValueError(f"X has {rows:,} rows, but y has {len(y):,}")
    return y


def row_weights(weights: Any, rows: int) -> Floats | None:
    """`sample_weight` as one number for each row, or None."""
    if weights is None or isinstance(weights, Real):
        return None if weights is None else np.broadcast_to(float(weights), rows)
    array: Floats = check_array(
        weights, ensure_2d=False, ensure_all_finite=False, input_name="sample_weight"
    )
    if array.shape != (rows,):
        raise ValueError(f"sample_weight must have shape ({rows},), not {array.shape}")
    return array


def fold_numbers(splits: Any, rows: int) -> Any:
    """Each row's fold, from pairs of training and test rows."""
    folds = np.full(rows, -1, dtype=np.int32)
    for number, (train, test) in enumerate(splits):
        if len(train) + len(test) != rows or (folds[test] >= 0).any():
            break
        folds[test] = number
        if (folds[train] == number).any():
            break
    else:
        if (folds >= 0).all():
            return folds
    raise ValueError(
        "cv must hold out each row exactly once and train on all the others, as KFold and "
        "GroupKFold do. For other splits, use GridSearchCV."
    )
