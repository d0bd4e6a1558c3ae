"""Coefficients with their intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError
from ...formatting import format_number
from ...inference.coefficients import of_model
from ...inference.statistics import Statistics
from ...names import as_names, find_name, suggestion
from . import canvas
from .canvas import AS_TEXT, BLUE, GREY, short


def choose_columns(
    model: Statistics, terms: str | Sequence[str] | None, most: int
) -> tuple[NDArray[np.intp], str]:
    """The positions of the coefficients to draw, and a remark on any terms that are left out.

    The intercept would set the scale, and a factor of many levels would crowd out the rest.
    """
    plan, coding = model._estimate.plan, model._estimate.coding
    positions = np.arange(len(coding.names))
    by_term = {x.name: positions[at] for x, at in zip(plan.terms, coding.term_slices, strict=True)}
    left_out: list[str] = []
    if terms is not None:
        known = dict(zip(coding.names, positions[:, np.newaxis], strict=True)) | by_term
        chosen = [_find(name, known) for name in as_names(terms)]
    else:
        for term in sorted(plan.terms, key=lambda each: -len(by_term[each.name])):
            if term.factors and len(by_term[term.name]) > most and len(by_term) > 1:
                del by_term[term.name]
                left_out.append(short(term.name, 20))
        chosen = [*by_term.values()]
    kept = np.concatenate([positions[:0], *chosen])
    kept = kept[~np.isnan(model.coef[kept])]
    if terms is None and not len(kept) and plan.intercept:
        kept = positions[:1]
    return kept, f" (without {', '.join(left_out)})" if left_out else ""


def _find(name: str, known: dict[str, NDArray[np.intp]]) -> NDArray[np.intp]:
    if (position := find_name(name, names := list(known))) is None:
        raise DataError(f"the model has no term {name!r}. {suggestion(name, names, 'terms')}")
    return known[names[position]]


def draw_coefficients(
    axes: Any, model: Statistics, level: float, most: int, terms: str | Sequence[str] | None
) -> None:
    """All of `terms` are drawn, and otherwise at `most` so many coefficients."""
    table = of_model(model, level)
    slopes, measure = choose_columns(model, terms, most)
    has_intervals = bool(np.isfinite(table["low"][slopes]).any())
    title = f"Coefficients, {100 * level:g}% intervals" if has_intervals else "Coefficients"
    shown = slopes
    if terms is None and len(slopes) > most:
        by_t = np.isfinite(model.t[slopes]).any()
        sizes = np.abs((model.t if by_t else model.coef)[slopes])
        shown = np.sort(slopes[np.argsort(-sizes, kind="stable")[:most]])
        measure += f" (the {most} largest of {len(slopes):,}{' by |t|' if by_t else ''})"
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
