"""The fit along one input, with its confidence and prediction bands.

Other inputs are held at their median or commonest level. A point is then the fit there plus the
row's residual, which for a model of one input is the observed response.
"""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import numpy as np

from ...data.arrays import ConvertedColumns
from ...errors import DataError
from ...execution import Levels, Run
from ...extras import require
from ...inference.statistics import Statistics
from ...names import find_name, suggestion
from ...plan import Floats, Input
from ...plan.labels import by_value, show_level
from ...plan.slots import input_names
from ...prediction.delivery import deliver
from ...prediction.prediction import Predict
from . import canvas
from .canvas import AS_TEXT, BLUE, short
from .points import Points
from .residuals import draw_points

_CURVE_POINTS = 400
_MOST_LEVELS = 16
_HALF_WIDTH = 0.35


def choose_input(model: Statistics, name: str | None) -> Input:
    """The input called `name`, or else the first number, or else the first factor."""
    plan = model._estimate.predicting_plan
    factors = {plan.factors[index].slot for term in plan.terms for index in term.factors}
    terms = sorted(plan.terms, key=plan.is_indicator)
    slots = [plan.columns[column - 1] for term in terms for column in term.columns if column]
    names = list(dict.fromkeys(n for slot in (*slots, *factors) for n in input_names(plan, slot)))
    if not names:
        raise DataError("the model has no predictor to draw the fit against")
    position = 0 if name is None else find_name(name, names)
    if position is None:
        raise DataError(
            f"the model has no input {name!r}. {suggestion(str(name), names, 'inputs')}"
        )
    inputs = [each for each in plan.inputs_used if each.name == names[position]]
    return min(inputs, key=lambda each: each.role == "number")


def draw_fit(axes: Any, model: Statistics, points: Points, x: Input, level: float) -> None:
    section = _Section(model, points, x, level)
    if np.isfinite(section.heights).mean() < 0.5:
        _draw_observed(axes, model, points)
        return
    draw = _draw_curve if x.role == "number" and x.kind != "boolean" else _draw_levels
    entries = draw(axes, section, points, x)
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + 0.1 * (high - low))
    canvas.legend(axes, entries, loc="upper left" if section.rises else "upper right")
    is_partial = any(each.name != x.name for each in points.inputs)
    title = "Fit, with other inputs at typical values" if is_partial else "Fit"
    canvas.label(axes, title, short(x.name, 48), short(model.response, 48))


class _Section:
    """The model as a function of one input."""

    def __init__(self, model: Statistics, points: Points, x: Input, level: float) -> None:
        self._model, self._x, self._level = model, x, level
        self._typical = {each: _typical(points.rows[each]) for each in points.inputs}
        self._precision = float(np.median(points.rows["precision"]))
        self.rises = True
        try:
            self.heights = self.fit(points.rows[x]) + points.rows["residual"]
        except DataError:
            self.heights = np.full(len(points.rows[x]), np.nan)

    def fit(self, values: Any, interval: Any = None) -> Floats:
        # A column can enter both as a number and as levels, whose labels are then its numbers.
        varied = {each: values for each in self._typical if each.name == self._x.name}
        count = len(values)
        columns = {each: _column(each, v, count) for each, v in (self._typical | varied).items()}
        estimate = self._model._estimate
        plan = estimate.predicting_plan
        work = Predict(estimate, plan, "fit", "nan", interval, self._level, self._precision)
        result: Floats = deliver(work, ConvertedColumns(columns, count), Run())
        return result

    def draw(self, axes: Any, positions: Floats, values: Any, gaps: Any = False) -> list[Any]:
        """The line and its bands, broken at `gaps`."""
        fit = np.where(gaps, np.nan, self.fit(values))
        known = fit[np.isfinite(fit)]
        self.rises = not len(known) or known[: len(known) // 2 + 1].mean() <= known.mean()
        entries = [(axes.plot(positions, fit, color=BLUE, linewidth=1.8, zorder=3)[0], "fit")]
        if not self._model._estimate.estimator.has_errors or math.isnan(self._model.sigma):
            return entries
        for interval, alpha, order in (("confidence", 0.4, 2), ("prediction", 0.13, 0)):
            _, low, high = self.fit(values, interval).T
            band = axes.fill_between(
                positions, low, high, np.isfinite(fit), color=BLUE, alpha=alpha, lw=0, zorder=order
            )
            # Its edges still show where many points cover the band.
            axes.plot(positions, np.where(np.isfinite(fit), [low, high], np.nan).T, BLUE, lw=0.5)
            entries.append((band, f"{100 * self._level:g}% {interval}"))
        return entries


def _column(wanted: Input, values: Any, count: int) -> Floats | Levels:
    """Numbers or labels in the form that `wanted` asks for. One value stands for every row."""
    if wanted.role == "number":
        return np.broadcast_to(np.asarray(values, dtype=float), count)
    labels, codes = np.unique(np.asarray(values, dtype=object), return_inverse=True)
    return np.broadcast_to(codes, count).astype(np.int32), labels.tolist()


def _typical(values: Any) -> Any:
    """A value that occurs, so that every transform accepts it."""
    if values.dtype == object:
        return Counter(values).most_common(1)[0][0]
    return np.quantile(values, 0.5, method="lower")


def _draw_observed(axes: Any, model: Statistics, points: Points) -> None:
    """For inputs that cannot vary alone, because others determine them or bound a transform."""
    fit = points.rows["fit"]
    ends = fit.min(), fit.max()
    entries = [(axes.plot(ends, ends, color=BLUE, linewidth=1.8)[0], "fit")]
    entries += draw_points(axes, points, fit, fit + points.rows["residual"])
    canvas.legend(axes, entries, loc="upper left")
    response = short(model.response, 40)
    canvas.label(axes, "Observed against fitted", f"fitted {response}", response)


def _draw_curve(axes: Any, section: _Section, points: Points, x: Input) -> list[Any]:
    seen = np.quantile(points.rows[x], np.linspace(0, 1, _CURVE_POINTS), method="nearest")
    grid = np.union1d(seen, np.linspace(*points.ranges[x], _CURVE_POINTS))
    try:
        entries = section.draw(axes, grid, grid)
    except DataError:
        # A transform such as 1 / x can be undefined between the values that occur.
        entries = section.draw(axes, np.unique(seen), np.unique(seen))
    if x.kind == "date":
        dates = require("matplotlib.dates", "Plotting")
        locator = dates.AutoDateLocator()
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    return entries + draw_points(axes, points, points.rows[x], section.heights)


def _draw_levels(axes: Any, section: _Section, points: Points, x: Input) -> list[Any]:
    values = points.rows[x]
    seen = values.astype(int).astype(str).tolist() if x.role == "number" else values
    counts = Counter(seen)
    labels = sorted(
        (label for label, _ in counts.most_common(_MOST_LEVELS)),
        key=None if x.kind == "text" else by_value,
    )
    places = {label: place for place, label in enumerate(labels)}
    # Each level is a short stretch of line, and then a gap.
    offsets = np.tile([-_HALF_WIDTH, _HALF_WIDTH, 0.5], len(labels))
    positions = np.repeat(np.arange(len(labels)), 3) + offsets
    values = np.repeat(np.array(labels, dtype=object), 3)
    entries = section.draw(axes, positions, values, offsets == 0.5)
    centres = np.array([places.get(label, np.nan) for label in seen])
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(centres))
    entries += draw_points(axes, points, centres + jitter, section.heights)
    names = [short(show_level(label, x.kind), 18) for label in labels]
    slant = {"rotation": 45, "ha": "right"} if sum(map(len, names)) > 45 else {}
    axes.set_xticks(range(len(labels)), names, **slant, **AS_TEXT)
    if len(counts) > len(labels):
        entries.append((axes.plot([], [], " ")[0], f"the {len(labels)} commonest levels"))
    return entries
