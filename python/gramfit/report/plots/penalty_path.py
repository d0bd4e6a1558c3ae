"""A path: the coefficients and the scores at each penalty."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...estimators.penalized.path import PathScores
from ...formatting import format_number
from . import canvas
from .canvas import BLUE, COLOURS, GREY, INK, ORANGE, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LINES = 200


def path_figure(path: PathScores, ax: Any, alpha: float | None) -> Figure:
    """`alpha` is the penalty to mark, by default the best."""
    figure, (left, right) = canvas.panels(ax, (1, 2), (10, 4))
    order = np.argsort(path.alphas)
    alphas = path.alphas[order]
    marked = path.alpha if alpha is None else alpha
    first = len(path.names) - len(path._scales)
    effects = path.coef[:, first:] * path._scales
    at_best = np.abs(effects[path.best])
    left.axhline(0, color=GREY, linewidth=0.8)
    entries = []
    for rank, column in enumerate(np.argsort(-at_best, kind="stable")[:_MOST_LINES]):
        if rank < len(COLOURS):
            line = left.plot(alphas, effects[order, column], color=COLOURS[rank], zorder=3)
            entries.append((line[0], short(path.names[first + column], 24)))
        else:
            left.plot(alphas, effects[order, column], color=GREY, linewidth=0.7, alpha=0.5)
    # Small penalties can give collinear columns huge coefficients, which would flatten the rest.
    reach = 3 * max(at_best.max(initial=0), path._response_scale)
    if np.abs(effects).max(initial=0) > reach > 0:
        left.set_ylim(-reach, reach)
    if entries:
        canvas.legend(left, entries, loc="upper right")
    title = f"{path._source.estimator.name.capitalize()} path"
    canvas.label(left, title, "alpha", "coefficient × column's standard deviation")

    entries = [(right.plot(alphas, path.gcv[order], color=ORANGE, linestyle="--")[0], "GCV")]
    scores = path.gcv
    if path.cv is not None and path.cv_se is not None:
        scores, margin = path.cv, path.cv_se[order]
        line = right.plot(alphas, scores[order], color=BLUE)
        low, high = scores[order] - margin, scores[order] + margin
        right.fill_between(alphas, low, high, color=BLUE, alpha=0.15, linewidth=0)
        entries.insert(0, (line[0], "cross-validated ± 1 SE"))
    ceiling = max(1.3 * scores[order[-1]], 3 * scores.min())
    if right.get_ylim()[1] > ceiling > 0:
        right.set_ylim(0, ceiling)
    for axes in (left, right):
        canvas.scale_penalties(axes, alphas)
        marker = axes.axvline(marked, color=INK, linewidth=0.8, linestyle=":")
    canvas.legend(right, [*entries, (marker, f"alpha = {format_number(marked, 3)}")], loc="best")
    canvas.label(right, "Error on new rows", "alpha", "mean squared error")
    return figure
