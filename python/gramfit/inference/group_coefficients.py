"""The coefficients of all the groups as a matrix."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..estimators.groups import GroupEstimates
from ..plan import Floats
from .wald import MOST_COEFFICIENTS


class GroupCoefficients:
    """A row for each group that has a model, in order, and a column for each of `names`.

    Those are in the order of a model with every level, and then come the ones that are measured
    from another baseline.
    """

    def __init__(self, groups: GroupEstimates) -> None:
        self._table = table = groups.table
        self._order = groups.ordered[1]
        found = table["names"]
        known = set(found)
        self.names = [x for x in dict.fromkeys([*groups.coding.names, *found]) if x in known]
        places = {name: place for place, name in enumerate(self.names)}
        self._columns = np.array([places[name] for name in found], np.intp)[table["name_codes"]]
        rows = np.zeros(len(table["n"]), np.intp)
        rows[self._order] = np.arange(len(self._order))
        self._rows = np.repeat(rows, np.diff(table["starts"]))

    def coef(self, columns: NDArray[np.intp] | None = None) -> Floats:
        return self._spread(self._table["coef"][:, 0], np.nan, columns)

    def se(self) -> Floats:
        return self._spread(self._table["se"], np.nan, None)

    def own_columns(self, columns: NDArray[np.intp]) -> NDArray[np.intp]:
        """Where each group's own model has these coefficients, or -1."""
        own = np.arange(len(self._rows)) - self._table["starts"][self._order][self._rows]
        return self._spread(own, -1, columns)

    def _spread(
        self, values: NDArray[Any], absent: float, columns: NDArray[np.intp] | None
    ) -> NDArray[Any]:
        columns = np.arange(len(self.names)) if columns is None else columns
        shape = len(self._order), len(columns)
        if shape[0] * shape[1] > max(MOST_COEFFICIENTS**2, 2 * len(values)):
            raise DataError(
                f"a matrix of {shape[0]:,} groups by {shape[1]:,} coefficients is too large to "
                "hold. coef_table() lists only those that each group has."
            )
        # Entries of other columns go to a spare one.
        places = np.full(len(self.names), len(columns))
        places[columns] = np.arange(len(columns))
        matrix = np.full((shape[0], shape[1] + 1), absent, values.dtype)
        matrix[self._rows, places[self._columns]] = values
        return np.ascontiguousarray(matrix[:, :-1])
