"""Coefficients with their intervals."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...formatting import format_number
from ...inference.coefficients import of_model
from ...inference.statistics import Statistics
from . import canvas
from .canvas import AS_TEXT, BLUE, GREY, short


def draw_coefficients(axes: Any, model: Statistics, level: float, most: int) -> None:
    """The intercept would set the scale, so it is left out unless it stands alone."""
    table = of_model(model, level)
    kept = np.flatnonzero(~np.isnan(model.coef))
    slopes = kept[int(model._estimate.plan.intercept and len(kept) > 1) :]
    has_intervals = bool(np.isfinite(table["low"][slopes]).any())
    title = f"Coefficients, {100 * level:g}% intervals" if has_intervals else "Coefficients"
    shown, measure = slopes, ""
    if len(slopes) > most:
        by_t = np.isfinite(model.t[slopes]).any()
        sizes = np.abs((model.t if by_t else model.coef)[slopes])
        shown = np.sort(slopes[np.argsort(-sizes, kind="stable")[:most]])
        measure = f" (the {most} largest of {len(slopes):,}{' by |t|' if by_t else ''})"
    places = np.arange(len(shown))
    axes.axvline(0, color=GREY, linewidth=0.8)
    if has_intervals:
        axes.hlines(places, table["low"][shown], table["high"][shown], color=BLUE, linewidth=1.8)
    axes.plot(model.coef[shown], places, "o", color=BLUE, markersize=4.5)
    names = [short(name, 26) for name in table["term"][shown]]
    axes.set_yticks(places, names, fontsize="small", **AS_TEXT)
    axes.set_ylim(max(len(shown), 1) - 0.5, -0.5)
    # Coefficients in different units cannot all be read off one scale.
    margins = (table["high"] - model.coef)[shown]
    figures = list(map(_with_margin, model.coef[shown], margins))
    beside = axes.secondary_yaxis("right")
    beside.set_yticks(places, figures, fontsize="small", color=GREY)
    beside.tick_params(length=0)
    beside.spines[:].set_visible(False)
    axes.grid(axis="y", color=GREY, alpha=0.2, linewidth=0.6)
    canvas.label(axes, title, f"estimate{measure}", "")


def _with_margin(value: float, margin: float) -> str:
    """The value to the last digit that its margin shows."""
    if not margin > 0:
        return format_number(value, 3)
    more = math.floor(math.log10(abs(value) or margin)) - math.floor(math.log10(margin))
    return f"{format_number(value, min(max(2 + more, 1), 7))} ± {format_number(margin, 2)}"
