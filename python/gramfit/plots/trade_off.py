"""The ridge path, and the bias-variance curves."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..api.ridge_path import RidgePath
from ..plan import Floats
from ..report.text import format_number
from ..trade_off import BiasVariance
from . import canvas
from .canvas import AS_TEXT, BLUE, COLOURS, GREEN, GREY, INK, ORANGE, short

_MOST_LINES = 200
# Curves that span more than this ratio hide their minimum unless the scale is cut or logarithmic.
_WIDE, _HIGHEST = 12, 1e3


def ridge_figure(path: RidgePath, *, ax: Any = None, alpha: float | None = None) -> Any:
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
    canvas.label(left, "Ridge path", "alpha", "coefficient × column's standard deviation")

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
        _scale_penalties(axes, alphas)
        marker = axes.axvline(marked, color=INK, linewidth=0.8, linestyle=":")
    canvas.legend(right, [*entries, (marker, f"alpha = {format_number(marked, 3)}")], loc="best")
    canvas.label(right, "Error on new rows", "alpha", "mean squared error")
    return figure


def bias_variance_figure(result: BiasVariance, *, ax: Any = None) -> Any:
    figure, (axes,) = canvas.panels(ax, (1, 1), (6.4, 4.4))
    is_named = result.axis == "model"
    positions: Any = np.arange(len(result.loss)) if is_named else result.values
    order = np.argsort(positions)
    if result.axis == "alpha" and result.loss.all():
        order = order[result.loss[order] <= _HIGHEST * result.loss.min()]
    curves = [("loss", result.loss, INK, "-"), ("variance", result.variance, ORANGE, "-")]
    if result.is_separated:
        curves += [("bias²", result.bias2, BLUE, "-"), ("noise", result.noise, GREEN, "--")]
    else:
        curves += [("bias² + noise", result.bias2_and_noise, BLUE, "-")]
    marker = "" if result.axis == "alpha" else "."
    entries = [
        (axes.plot(positions[order], values[order], marker + style, color=colour)[0], name)
        for name, values, colour, style in curves
    ]
    best, least = result.best_value, float(result.loss.min())
    where = f"alpha = {format_number(best, 3)}" if result.axis == "alpha" else f"size {best}"
    point = axes.plot(positions[result.best], least, "o", color=INK, markerfacecolor="white")
    entries.append((point[0], "least loss" if is_named else f"least loss, at {where}"))
    if result.loss.max() > _WIDE * least > 0:
        axes.set_yscale("log", nonpositive="mask")
        axes.set_ylim(least / 100, min(2 * result.loss.max(), least * _HIGHEST))
    if is_named:
        names = [short(name) for name in result.values]
        axes.set_xticks(positions, names, rotation=30, ha="right", fontsize="small", **AS_TEXT)
    elif result.axis == "alpha":
        _scale_penalties(axes, positions)
    else:
        axes.xaxis.get_major_locator().set_params(integer=True)
    canvas.legend(axes, entries, loc="best")
    title = f"Bias and variance ({result.method})"
    canvas.label(axes, title, "" if is_named else result.axis, "mean squared error")
    return figure


def _scale_penalties(axes: Any, alphas: Floats) -> None:
    """Logarithmic, with room for a penalty of 0."""
    if alphas.all():
        axes.set_xscale("log")
    elif alphas.any():
        axes.set_xscale("symlog", linthresh=alphas[alphas > 0].min())
        axes.set_xlim(left=0)
