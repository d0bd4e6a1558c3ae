"""The residuals' size against the fit, and against leverage."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...inference.statistics import Statistics
from . import canvas
from .canvas import GREY, ORANGE, short
from .points import Points
from .residuals import draw_local_mean, draw_points

_CONTOURS = {0.5: "--", 1: ":"}
_ROWS_NAMED = 3


def draw_scale(axes: Any, model: Statistics, points: Points) -> None:
    fit, size = points.rows["fit"], np.sqrt(np.abs(points.rows["standardized"]))
    entries = draw_local_mean(axes, fit, size) + draw_points(axes, points, fit, size)
    axes.set_ylim(bottom=0)
    canvas.legend_above(axes, entries)
    fitted = f"fitted {short(model.response, 40)}"
    canvas.label(axes, "Scale-location", fitted, "√|standardised residual|")


def draw_leverage(axes: Any, model: Statistics, points: Points) -> None:
    """The rows of highest Cook's distance are drawn whether or not they are in the sample."""
    axes.axhline(0, color=GREY, linewidth=0.8)
    entries = draw_points(axes, points, points.rows["leverage"], points.rows["standardized"])
    top = points.influential
    x, y = top["leverage"], top["standardized"]
    count = _ROWS_NAMED if points.is_whole else len(x)
    marks = axes.plot(x[:count], y[:count], "o", markersize=4, color=ORANGE)
    entries.append((marks[0], "highest Cook's distance, by row"))
    for row, *place in zip(top["row"][:_ROWS_NAMED], x, y, strict=False):
        axes.annotate(str(row), place, (4, 3), textcoords="offset points", fontsize="small")
    (_, right), (low, high) = axes.get_xlim(), axes.get_ylim()
    leverage = np.linspace(0, min(right, 1), 200)[1:]
    for distance, style in _CONTOURS.items():
        reach = np.sqrt(distance * (model.n - model.df_resid) * (1 - leverage) / leverage)
        if reach[-1] < max(high, -low):
            lines = axes.plot(leverage, np.c_[reach, -reach], style, color=GREY, linewidth=1)
            entries.append((lines[0], f"Cook's distance {distance}"))
    axes.set(xlim=(0, right), ylim=(low, high))
    canvas.legend_above(axes, entries)
    canvas.label(axes, "Residuals against leverage", "leverage", "standardised residual")
