"""The table of coefficients, for one model or for many groups."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from ..estimators.groups import GroupEstimates
from ..options import check_value
from ..plan import Floats
from ..table import Table
from . import distributions
from .statistics import Statistics, t_ratio


def margin(se: Floats, df: Any, level: float, is_exact_fit: Any) -> Any:
    """Half an interval's width. Except in an exact fit, an error of 0 gives no interval."""
    usable = np.where((se > 0) | is_exact_fit, se, np.nan)
    return distributions.t_critical(level, df) * usable


def _table(
    labels: Mapping[str, Any],
    coef: Floats,
    se: Floats,
    df: Any,
    is_exact_fit: Any,
    level: float,
    extra: Mapping[str, Any] | None = None,
    notes: Sequence[str] = (),
) -> Table:
    """`df` is one number, or one for each row. p-values and intervals wait until they are read."""
    check_value("level", level)
    t = t_ratio(coef, se)

    half_width = cache(lambda: margin(se, df, level, is_exact_fit))

    percent = f"{100 * level:.10g}%"
    return Table(
        {
            **labels,
            "coef": coef,
            "se": se,
            "t": t,
            "p": lambda: distributions.t_two_sided(t, df),
            "low": lambda: coef - half_width(),
            "high": lambda: coef + half_width(),
            **(extra or {}),
        },
        index=len(labels),
        headings={
            **{name: name.capitalize() for name in (*labels, "coef")},
            **{name: f"{percent} {name}" for name in ("low", "high")},
            "se": "SE",
        },
        notes=notes,
    )


def of_model(model: Statistics, level: float) -> Table:
    labels = {"term": model.names}
    return _table(labels, model.coef, model.se, model.df_test, model.sse == 0, level)


def of_groups(groups: GroupEstimates, level: float, notes: Sequence[str]) -> Table:
    table, (keys, order) = groups.table, groups.ordered
    widths = np.diff(table["starts"])[order]
    owners = np.repeat(order, widths)
    rows = np.arange(len(owners)) + np.repeat(table["starts"][order + 1] - widths.cumsum(), widths)
    labels = {
        "group": np.repeat(keys, widths),
        "term": np.array(table["names"], object)[table["name_codes"][rows]],
    }
    n = table["n"] if groups.plan.weight_kind == "frequency" else table["n"].astype(np.int64)
    figures = table["coef"][rows, 0], table["se"][rows], table["df"][owners]
    return _table(labels, *figures, table["sse"][owners] == 0, level, {"n": n[owners]}, notes)
