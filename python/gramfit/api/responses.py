"""`Responses`: a fit for each of several responses."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..plan import Floats
from ..table import Table, read_only
from .groups import Groups
from .model import Model
from .other_names import missing_member

Fit = TypeVar("Fit", bound=Model | Groups)


class Responses(dict[str, Fit]):
    """A dict of response to `Model`, or with `by=` to `Groups`."""

    @property
    def names(self) -> list[str]:
        """The columns of `coef`, which all the responses share."""
        return next(iter(self.values())).names

    @property
    def coef(self) -> Floats:
        """A row of coefficients for each response; with groups, a matrix for each."""
        return read_only(np.array([each.coef for each in self.values()]))

    @property
    def se(self) -> Floats:
        """The standard errors of `coef`."""
        return read_only(np.array([each.se for each in self.values()]))

    def coef_table(self, level: float = 0.95) -> Table:
        """Every response's `coef_table`, one under another, after a column `response`."""
        return Table.stacked(
            "response", {name: fit.coef_table(level) for name, fit in self.items()}
        )

    if not TYPE_CHECKING:  # which would accept any name

        def __getattr__(self, name: str) -> Any:
            raise missing_member(self, name)
