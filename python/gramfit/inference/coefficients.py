"""The table of coefficients, for one model or for many groups."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

import numpy as np

from ..estimators.groups import GroupEstimates
from ..formula.coefficient_names import CoefficientNames
from ..options import check_value
from ..plan import Floats
from ..table import Table
from . import distributions
from .statistics import Statistics, t_ratio


@dataclass(frozen=True)
class Coefficient:
    """One row of a model's table. `low` and `high` are its 95% interval."""

    term: str
    coef: float
    se: float
    t: float
    p: float
    low: float
    high: float

    def __getitem__(self, name: str) -> Any:
        return asdict(self)[name]


def margin(se: Floats, df: Any, level: float, is_exact_fit: Any, sides: int = 2) -> Any:
    """Half an interval's width. Except in an exact fit, an error of 0 gives no interval."""
    usable = np.where((se > 0) | is_exact_fit, se, np.nan)
    return distributions.t_critical(level, df, sides) * usable


def table_of(
    labels: Mapping[str, Any],
    coef: Floats,
    se: Floats,
    df: Any,
    is_exact_fit: Any,
    level: float,
    extra: Mapping[str, Any] | None = None,
    notes: Sequence[str] = (),
    name: str = "coef",
) -> Table:
    """`df` is one number, or one for each row. p-values and intervals wait until they are read.

    `name` is the column of `coef`, and `extra` adds columns or replaces them.
    """
    check_value("level", level)
    t = t_ratio(coef, se)

    half_width = cache(lambda: margin(se, df, level, is_exact_fit))

    percent = f"{100 * level:.10g}%"
    return Table(
        {
            **labels,
            name: coef,
            "se": se,
            "t": t,
            "p": lambda: distributions.t_two_sided(t, df),
            "low": lambda: coef - half_width(),
            "high": lambda: coef + half_width(),
            **(extra or {}),
        },
        index=len(labels),
        headings={
            **{each: each.capitalize() for each in (*labels, name)},
            **{end: f"{percent} {end}" for end in ("low", "high")},
            "se": "SE",
        },
        notes=notes,
    )


def of_model(model: Statistics, level: float) -> Table:
    labels = {"term": model.names}
    return table_of(labels, model.coef, model.se, model.df_test, model.sse == 0, level)


def has_name(model: Statistics, name: object) -> bool:
    return isinstance(name, str) and CoefficientNames(model.names).find(name) is not None


def by_name(model: Statistics, name: object) -> Coefficient:
    known = CoefficientNames(model.names)
    if not isinstance(name, str):
        raise TypeError("a model takes a coefficient's name. By position, use model.coef[i].")
    if (index := known.find(name)) is None:
        raise KeyError(known.complaint(name))
    figures = model.coef[[index]], model.se[[index]], model.df_test, model.sse == 0
    table = table_of({"term": [known.names[index]]}, *figures, 0.95)
    return Coefficient(*(table[column].item() for column in table))


def of_groups(groups: GroupEstimates, level: float, notes: Sequence[str]) -> Table:
    table, (keys, order) = groups.table, groups.ordered
    widths = np.diff(table["starts"])[order]
    owners = np.repeat(order, widths)
    rows = np.arange(len(owners)) + np.repeat(table["starts"][order + 1] - widths.cumsum(), widths)
    labels = {
        "group": np.repeat(keys, widths),
        "term": np.array(table["names"], object)[table["name_codes"][rows]],
    }
    has_parts = groups.plan.weight_kind == "frequency" or groups.sample.forgotten
    n = table["n"] if has_parts else table["n"].astype(np.int64)
    figures = table["coef"][rows, 0], table["se"][rows], table["df"][owners]
    return table_of(labels, *figures, table["sse"][owners] == 0, level, {"n": n[owners]}, notes)
