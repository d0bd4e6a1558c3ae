"""Residuals against fitted values, and against the normal distribution."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...formatting import format_count, format_number
from ...inference.distributions import normal_quantile, normal_upper
from ...inference.statistics import Statistics
from ...plan import Floats
from . import canvas
from .canvas import BLUE, GREY, INK, ORANGE, short
from .points import Points

_MOST_QUANTILES = 500
_TAIL = 25
_ROWS_IN_BIN, _MOST_BINS = 20, 20


def draw_points(
    axes: Any, points: Points, x: Floats, y: Floats, colours: Any = INK
) -> list[tuple[Any, str]]:
    """Draws the sample, and gives a legend entry if it is not every row."""
    canvas.scatter(axes, x, y, colours)
    if points.is_whole:
        return []
    point = axes.plot([], [], ".", color=GREY)
    return [(point[0], f"{len(x):,} of {points.row_count:,} rows")]


def draw_local_mean(axes: Any, fit: Floats, values: Floats) -> list[tuple[Any, str]]:
    fit, values = fit[np.isfinite(values)], values[np.isfinite(values)]
    count = min(len(fit) // _ROWS_IN_BIN, _MOST_BINS, int(len(fit) ** (1 / 3)) + 1)
    if count < 3:
        return []
    # Equal fits share a bin, or the order of the rows would show as a trend.
    edges = np.quantile(fit, np.arange(1, count) / count)
    _, bins, sizes = np.unique(np.searchsorted(edges, fit), False, True, True)
    means = (np.bincount(bins, each) / sizes for each in (fit, values))
    return [(axes.plot(*means, color=BLUE, linewidth=1.8)[0], "local mean")]


def _draw_extremes(axes: Any, points: Points) -> tuple[Any, str]:
    """Those far off would flatten the rest, so they stand at the edge as arrows."""
    fit, scaled = points.extremes["fit"], points.extremes["scaled"]
    edge = 1.5 * np.abs(points.rows["scaled"]).max()
    for marker, shown in (("^", scaled > edge), ("v", scaled < -edge), ("o", abs(scaled) <= edge)):
        heights = np.clip(scaled[shown], -edge, edge)
        marks = axes.plot(fit[shown], heights, marker, markersize=3.5, color=ORANGE)
    return marks[0], f"the {len(fit)} largest, out to {format_number(scaled[0], 3)}"


def draw_residuals(axes: Any, model: Statistics, points: Points) -> None:
    axes.axhline(0, color=GREY, linewidth=0.8)
    fit, scaled = points.rows["fit"], points.rows["scaled"]
    entries = draw_points(axes, points, fit, scaled)
    if not points.is_whole:
        entries.append(_draw_extremes(axes, points))
    canvas.legend_above(axes, draw_local_mean(axes, fit, scaled) + entries)
    fitted = f"fitted {short(model.response, 40)}"
    canvas.label(axes, "Residuals against fitted", fitted, _residual_name(model))


def draw_qq(axes: Any, model: Statistics, points: Points) -> None:
    """Every row counts. Of many, the most extreme are drawn, and then evenly spaced quantiles."""
    n = max(round(points.n), 1)
    ranks = np.arange(min(n, _MOST_QUANTILES), dtype=float)
    if n > _MOST_QUANTILES:
        reach = normal_quantile(0.5 / n)
        body = np.floor(n * normal_upper(np.linspace(-reach, reach, _MOST_QUANTILES)))
        ranks = np.unique(np.concatenate((ranks[:_TAIL], body, n - 1 - ranks[:_TAIL])))
    offset = 0.375 if n <= 10 else 0.5  # as R's ppoints
    normal = normal_quantile((ranks + 1 - offset) / (n + 1 - 2 * offset))
    shares = np.append(ranks / max(n - 1, 1), [0.25, 0.75])
    *observed, low, high = points.histogram.quantiles(shares)
    ends = normal[[0, -1]]
    line = axes.plot(
        ends, (low + high) / 2 + ends * (high - low) / (2 * normal_quantile(0.75)), color=BLUE
    )
    axes.scatter(normal, observed, s=10, color=INK, alpha=0.7, linewidths=0, zorder=3)
    canvas.legend(axes, [(line[0], "normal, through the quartiles")], loc="upper left")
    title = f"Normal Q-Q, n = {format_count(points.n)}"
    canvas.label(axes, title, "normal quantile", _residual_name(model))


def _residual_name(model: Statistics) -> str:
    plan = model._estimate.plan
    is_scaled = plan.weight is not None and plan.weight_kind == "precision"
    return "residual × √weight" if is_scaled else "residual"
