"""The bias-variance curves."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...formatting import format_number
from ...inference.bias_variance import Losses
from . import canvas
from .canvas import AS_TEXT, BLUE, GREEN, INK, ORANGE, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Curves that span more than this ratio hide their minimum unless the scale is cut or logarithmic.
_WIDE, _HIGHEST = 12, 1e3


def bias_variance_figure(result: Losses, ax: Any) -> Figure:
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
        canvas.scale_penalties(axes, positions)
    else:
        axes.xaxis.get_major_locator().set_params(integer=True)
    canvas.legend(axes, entries, loc="best")
    title = f"Bias and variance ({result.method})"
    canvas.label(axes, title, "" if is_named else result.axis, "mean squared error")
    return figure
