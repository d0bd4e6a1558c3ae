"""Sums to their record and back.

The core lists everything stratum by stratum, in tables of its own choice. The record has an array
for each kind of sum, and says what each table holds. The core checks the values themselves.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from .._core.types import Floats, SumsArrays
from ..estimators.sample import Sample
from ..plan import Plan
from .absorbed import build_absorbed, describe_absorbed
from .records import SumsRecord, TableRecord
from .values import decode, encode, require

_MISFIT = "its sums do not suit their model"
_COUNTS_AND_LABELS = (
    *("rows_read", "rows_filtered", "rows_dropped", "dropped_by_input", "dropped_by_group"),
    *("resolution", "levels", "groups", "folds"),
)


class TableShape(NamedTuple):
    """The first three fields of a `TableRecord`."""

    factors: tuple[int, ...]
    columns: tuple[int, ...]
    height: int


def _product_count(height: int, width: int) -> int:
    return height * width - height * (height - 1) // 2


def _shapes_of(plan: Plan) -> list[TableShape]:
    tables = plan.native.tables
    return [TableShape(tuple(one), tuple(two), height) for one, two, height in tables]


def _order_by_table(lengths: NDArray[Any]) -> NDArray[np.intp]:
    """Sorts by table a list that has, stratum by stratum, `lengths[stratum, table]` entries."""
    tables = np.arange(lengths.shape[1], dtype=np.min_scalar_type(lengths.shape[1]))
    return np.argsort(np.repeat(np.tile(tables, len(lengths)), lengths.ravel()), kind="stable")


def _split(flat: NDArray[Any], counts: NDArray[Any], sizes: Sequence[int]) -> list[NDArray[Any]]:
    """For each table, an array with a row of `sizes[table]` entries for each of its cells."""
    lengths = counts * np.array(sizes, np.int64)
    require(((counts >= 0) & (counts <= len(flat))).all() and lengths.sum() == len(flat), _MISFIT)
    parts = np.split(flat[_order_by_table(lengths)], lengths.sum(axis=0).cumsum())
    return [part.reshape(-1, size) for part, size in zip(parts[:-1], sizes, strict=True)]


def _join(parts: Sequence[NDArray[Any]], counts: NDArray[Any], dtype: type) -> NDArray[Any]:
    """The reverse of `_split`."""
    flat: NDArray[Any] = np.empty(sum(part.size for part in parts), dtype)
    if len(flat):
        order = _order_by_table(counts * [part[0].size for part in parts])
        flat[order] = np.concatenate([part.ravel() for part in parts])
    return flat


def describe_sums(sample: Sample) -> SumsRecord:
    plan = sample.spec.plan
    return split_arrays(sample.sums.to_arrays(), len(plan.columns) + 1, _shapes_of(plan))


def split_arrays(arrays: Mapping[str, Any], width: int, shapes: Sequence[TableShape]) -> SumsRecord:
    """The record of `SumsArrays` that have `width` dense columns and these tables."""
    strata, counts = np.hsplit(arrays["strata"], [3])
    require(counts.shape == (len(strata), len(shapes)), _MISFIT)
    sizes = [2 * _product_count(each.height, len(each.columns)) for each in shapes]
    dense, *products = _split(
        arrays["values"],
        np.insert(counts, 0, 1, axis=1),
        [2 + width + 2 * _product_count(width, width), *sizes],
    )
    cells = _split(arrays["cells"], counts, [len(each.factors) for each in shapes])
    weights, centred_weights, shifts, dense_products = np.hsplit(dense, [2, 3, 2 + width])
    return SumsRecord(
        **{name: arrays[name] for name in _COUNTS_AND_LABELS},
        strata=strata,
        weights=weights,
        shifts=shifts,
        products=_in_pairs(dense_products),
        tables=tuple(
            TableRecord(*shape, counts[:, j], cells[j], _in_pairs(products[j]))
            for j, shape in enumerate(shapes)
        ),
        absorbed=tuple(map(describe_absorbed, arrays.get("absorbed", ()))),
        forgotten=arrays.get("forgotten", []),
        hints={"centred_weights": encode(centred_weights[:, 0])},
    )


def _in_pairs(values: Floats) -> Floats:
    return values.reshape(len(values), values.shape[1] // 2, 2)


def build_arrays(record: SumsRecord, plan: Plan) -> SumsArrays:
    count, width = len(record.strata), len(plan.columns) + 1
    require(
        (record.strata.shape, record.weights.shape, record.shifts.shape, record.products.shape)
        == ((count, 3), (count, 2), (count, width - 1), (count, _product_count(width, width), 2))
        and count <= record.rows_read,
        _MISFIT,
    )
    # Without the hint, the next rows move the shift, which is always safe.
    centred_weights = np.zeros(count)
    if "centred_weights" in record.hints:
        centred_weights = decode(record.hints["centred_weights"], Floats, "sums.hints")
    dense_products = record.products.reshape(count, 2 * record.products.shape[1])
    dense = np.hstack(
        (record.weights, centred_weights.reshape(count, 1), record.shifts, dense_products)
    )
    by_factors = {table.factors: table for table in record.tables}
    shapes = _shapes_of(plan)
    require(all(shape.factors in by_factors for shape in shapes), _MISFIT)
    tables = [by_factors[shape.factors] for shape in shapes]
    products = [_products_for(*pair, count) for pair in zip(shapes, tables, strict=True)]
    counts = np.column_stack([np.ones(count, np.int64), *(table.counts for table in tables)])
    arrays = {name: getattr(record, name) for name in _COUNTS_AND_LABELS}
    arrays["strata"] = np.hstack((record.strata, counts[:, 1:]))
    arrays["cells"] = _join([table.cells for table in tables], counts[:, 1:], np.int32)
    arrays["values"] = _join([dense, *products], counts, np.float64)
    if record.absorbed or (plan.absorbed and count):
        arrays["absorbed"] = list(map(build_absorbed, record.absorbed))
    if record.forgotten:
        arrays["forgotten"] = record.forgotten
    return cast("SumsArrays", arrays)


def _products_for(shape: TableShape, table: TableRecord, strata: int) -> Floats:
    """The products that the core wants, from a table that may have more or order them otherwise."""
    count, width = len(table.cells), len(table.columns)
    require(
        0 < table.height <= width
        and table.counts.shape == (strata,)
        and ((table.counts > 0) & (table.counts <= count)).all()
        and table.cells.shape == (table.counts.sum(), len(table.factors))
        and table.products.shape == (count, _product_count(table.height, width), 2)
        and set(shape.columns) <= set(table.columns),
        _MISFIT,
    )
    position = {column: j for j, column in enumerate(table.columns)}
    positions = np.array([position[column] for column in shape.columns])
    pairs = positions[np.array(np.triu_indices(shape.height, m=len(positions)))]
    row, column = pairs.min(axis=0), pairs.max(axis=0)
    require(row.max() < table.height, _MISFIT)
    return table.products[:, row * width - row * (row + 1) // 2 + column]
