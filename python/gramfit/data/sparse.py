"""A SciPy sparse matrix whose columns are x0, x1, ..."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from .. import _core
from ..errors import DataError
from ..names import numbered, positions_of
from ..plan import Input
from ..plan.plan import number_names
from .arrays import Arrays, width_of
from .base import Column, Data
from .frames.libraries import is_instance, table_of_mapping
from .wrappers import WithExtraColumns, Wrapper


def is_sparse(X: object) -> bool:
    return is_instance(X, "scipy.sparse", "sparray", "spmatrix")


def refuse_too_wide(rows: int, width: int, can_store: bool) -> None:
    """`can_store` is whether the fit could work from a copy of the rows, in place of sums."""
    limit, stored_limit = _core.limits["dense_columns"], _core.limits["stored_columns"]
    if width > (stored_limit if can_store and rows <= limit else limit):
        raise DataError(
            f"X has {rows:,} rows and {width:,} columns, and the limit is {limit:,} columns. With "
            f"alpha, at most {limit:,} rows and no by, where or basis, it is {stored_limit:,}. "
            "However sparse X is, a fit holds a product for each pair of columns, or of rows. "
            "Keep fewer, or use an iterative solver such as scipy.sparse.linalg.lsqr."
        )


class SparseRows(Data):
    """A CSR matrix is borrowed if its entries are sorted and distinct. Any other is converted."""

    def __init__(self, X: Any) -> None:
        self._names = numbered("x", width_of(X))
        matrix = (X if X.ndim == 2 else X.reshape(-1, 1)).tocsr()
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        self._matrix, self.rows = matrix, matrix.shape[0]
        self.density = matrix.nnz / max(matrix.shape[0] * matrix.shape[1], 1)

    def columns(self) -> Sequence[Column]:
        return [Column(name, "number") for name in self._names]

    def stored_type(self, name: str) -> Any:
        return Arrays(self._matrix.data[:0], {}).stored_type("x0")

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        if number_names(inputs) == self._names:
            return iter((_core.sparse_source(self._matrix, range(len(inputs))),))
        positions = positions_of([wanted.name for wanted in inputs], self._names, "")
        as_labels = {
            wanted.name: self._matrix[:, [position]].toarray()
            for wanted, position in zip(inputs, positions, strict=True)
            if wanted.role != "number" or wanted.kind != "number"
        }
        if as_labels:
            return WithExtraColumns(self, table_of_mapping(as_labels)).open(inputs)
        return iter((_core.sparse_source(self._matrix, positions),))


def stores_few_values(data: Data) -> bool:
    """Whether the rows are those of a matrix that is quicker to read by its stored values."""
    while isinstance(data, Wrapper):
        data = data.data
    return isinstance(data, SparseRows) and data.density <= 1 / 8
