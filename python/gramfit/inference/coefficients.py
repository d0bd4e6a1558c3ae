"""The table of coefficients, for one model or for many groups."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from ..options import check_value
from ..plan import Floats
from ..table import Table
from . import distributions
from .statistics import Statistics, t_ratio


def coefficient_table(
    labels: Mapping[str, Any],
    coef: Floats,
    se: Floats,
    df: Any,
    level: float,
    extra: Mapping[str, Any] | None = None,
    notes: Sequence[str] = (),
) -> Table:
    """`df` is one number, or one for each row. p-values and intervals wait until they are read."""
    check_value("level", level)
    t = t_ratio(coef, se)

    @cache
    def margin() -> Any:
        distinct, positions = np.unique(df, return_inverse=True)
        return distributions.t_critical(level, distinct)[positions] * se

    percent = f"{100 * level:.10g}%"
    return Table(
        {
            **labels,
            "coef": coef,
            "se": se,
            "t": t,
            "p": lambda: distributions.t_two_sided(t, df),
            "low": lambda: coef - margin(),
            "high": lambda: coef + margin(),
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
    return coefficient_table({"term": model.names}, model.coef, model.se, model.df_test, level)
