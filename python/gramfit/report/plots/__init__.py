"""Figures, drawn with matplotlib. None holds more than a sample of the rows.

`plot` decides which panels are wanted, and makes the one pass that serves them all.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...data.base import Data
from ...estimators.penalized.estimator import revised
from ...estimators.penalized.path import PathScores
from ...execution import Run
from ...extras import require
from ...inference.diagnostics.influence import InfluenceScale
from ...inference.statistics import Statistics
from ...options import check_value
from .canvas import panels
from .coefficients import choose_columns, draw_coefficients
from .fit import choose_input, draw_fit
from .influence import draw_leverage, draw_scale
from .penalty_path import path_figure
from .points import Points
from .residuals import draw_qq, draw_residuals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OVERVIEW = ("fit", "residuals", "qq", "coefficients")
_OF_INFLUENCE = {"leverage": draw_leverage, "scale": draw_scale}
KINDS = (*_OVERVIEW, *_OF_INFLUENCE, "ridge", "lasso")
_MOST_COEFFICIENTS, _MOST_IN_OVERVIEW = 40, 16


def plot(
    model: Statistics,
    rows: Data | None,
    run: Run,
    kind: str | None,
    x: str | None,
    terms: str | Sequence[str] | None,
    level: float,
    ax: Any,
) -> Figure:
    """A figure of one kind. By default it has four, on one `ax` the fit, and without rows the
    coefficients."""
    require("matplotlib", "Plotting")
    check_value("level", level)
    if kind is not None and kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(map(repr, KINDS))}, not {kind!r}")
    estimate = model._estimate
    if kind in ("ridge", "lasso"):
        earlier = model.ridge_options
        is_own = (kind == "lasso") == ("penalty" in earlier)
        options = earlier if is_own else revised(earlier, {"penalty": kind})
        (path,) = PathScores._of(estimate.sample, estimate.plan, options, [estimate.response])
        return path_figure(path, ax, model.alpha if is_own and model.alpha else None)
    if terms is not None and kind not in (None, "coefficients"):
        raise ValueError("terms= chooses coefficients, so it needs kind='coefficients'")
    if kind is None and rows is not None and hasattr(ax, "plot"):
        kind = "fit" if estimate.plan.terms else "residuals"
    if kind == "coefficients" or (kind is None and rows is None and x is None):
        count = len(choose_columns(model, terms, _MOST_COEFFICIENTS)[0])
        height = 1.7 + 0.2 * min(count, _MOST_COEFFICIENTS if terms is None else 200)
        figure, (axes,) = panels(ax, (1, 1), (6.4, height))
        draw_coefficients(axes, model, level, _MOST_COEFFICIENTS, terms)
        return figure
    if rows is None:
        raise TypeError("a model holds no rows, so this plot needs the data")

    shows_fit = kind == "fit" or (kind is None and bool(estimate.plan.terms))
    along = choose_input(model, x) if shows_fit else None
    inputs = estimate.predicting_plan.inputs_used if shows_fit else ()
    if kind in _OF_INFLUENCE:
        points = Points(estimate.factored(), rows, run, inputs, InfluenceScale.of(model))
    else:
        points = Points(estimate, rows, run, inputs, None)
    kinds = _OVERVIEW if kind is None else (kind,)
    figure, all_axes = panels(ax, *(((2, 2), (10, 7.2)) if kind is None else ((1, 1), (6.4, 4.4))))
    for each, axes in zip(kinds, all_axes, strict=True):
        if each == "residuals":
            draw_residuals(axes, model, points)
        elif each in _OF_INFLUENCE:
            _OF_INFLUENCE[each](axes, model, points)
        elif each == "qq":
            draw_qq(axes, model, points)
        elif each == "coefficients":
            draw_coefficients(axes, model, level, _MOST_IN_OVERVIEW, terms)
        elif along is not None:
            draw_fit(axes, model, points, along, level)
        else:
            axes.set_axis_off()
    return figure
