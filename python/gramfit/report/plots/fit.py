"""The fit along one input, with its confidence and prediction bands.

Other inputs are held at their median or commonest level. A point is then the fit there plus the
row's residual, which for a model of one input is the observed response. A factor that interacts
with the input is not held: each of its levels has a line.
"""

from __future__ import annotations

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from ...data.arrays import ConvertedColumns
from ...errors import DataError
from ...execution import Levels, Run
from ...extras import require
from ...inference.statistics import Statistics
from ...names import find_name, suggestion
from ...plan import Floats, Input, Kind
from ...plan.labels import by_value, show_level
from ...plan.slots import input_names
from ...prediction.delivery import deliver
from ...prediction.prediction import Predict
from . import canvas
from .canvas import AS_TEXT, BLUE, COLOURS, GREY, INK, short
from .points import Points
from .residuals import draw_points

_CURVE_POINTS = 400
_MOST_LEVELS = 16
_HALF_WIDTH = 0.35
_BANDS = (("confidence", 0.4, 2), ("prediction", 0.13, 0))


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
    if section.is_partial:
        entries.append((axes.scatter([], [], 9, GREY), "rows, adjusted to those values"))
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + 0.1 * (high - low))
    canvas.legend(axes, entries, loc="upper left" if section.rises else "upper right")
    response = short(model.response, 48)
    if section.is_partial:
        title, response = "Fit, with other inputs at typical values", f"{response}, adjusted"
    else:
        title = "Fit"
    canvas.label(axes, title, short(x.name, 48), response)


def _interacting(model: Statistics, x: Input) -> Input | None:
    """The first column of levels that shares a term with `x`."""
    plan = model._estimate.predicting_plan
    for term in plan.terms:
        factors = [plan.factors[index].slot for index in term.factors]
        slots = [*factors, *(plan.columns[column - 1] for column in term.columns if column)]
        if any(x.name in input_names(plan, slot) for slot in slots):
            for column in filter(None, map(plan.input_at, factors)):
                if column.name != x.name:
                    return column
    return None


def _commonest(labels: Any, kind: Kind, most: int) -> list[str]:
    chosen = (label for label, _ in Counter(labels).most_common(most))
    return sorted(chosen, key=None if kind == "text" else by_value)


class _Line(NamedTuple):
    """The fit at one level, and that level's `rows` among the points."""

    label: str | None
    name: str
    colour: str
    rows: Any


class _Section:
    """The model as a function of one input, at each level of any factor that interacts with it."""

    def __init__(self, model: Statistics, points: Points, x: Input, level: float) -> None:
        self._model, self._x, self._level = model, x, level
        self._typical = {each: _typical(points.rows[each]) for each in points.inputs}
        self._precision = float(np.median(points.rows["precision"]))
        self._factor = factor = _interacting(model, x)
        varied = {x.name, factor and factor.name}
        self.is_partial = any(each.name not in varied for each in points.inputs)
        self.rises = True
        self.colours: Any = INK
        self.lines = [_Line(None, "fit", BLUE, slice(None))]
        own = None
        if factor is not None:
            own, self.lines = points.rows[factor], []
            self.colours = np.full(len(own), GREY)
            for label, colour in zip(
                _commonest(own, factor.kind, len(COLOURS)), COLOURS, strict=False
            ):
                name = f"{short(factor.name, 20)} = {short(show_level(label, factor.kind), 20)}"
                self.lines.append(_Line(label, name, colour, own == label))
                self.colours[own == label] = colour
        try:
            self.heights = self._fit(points.rows[x], own) + points.rows["residual"]
        except DataError:
            self.heights = np.full(len(points.rows[x]), np.nan)

    def _fit(self, values: Any, labels: Any, interval: Any = None) -> Floats:
        # A column can enter both as a number and as levels, whose labels are then its numbers.
        given = {self._x.name: values} | ({self._factor.name: labels} if self._factor else {})
        count = len(values)
        columns = {
            each: _column(each, given.get(each.name, typical), count)
            for each, typical in self._typical.items()
        }
        estimate = self._model._estimate
        plan = estimate.predicting_plan
        work = Predict(estimate, plan, "fit", "nan", interval, self._level, self._precision)
        result: Floats = deliver(work, ConvertedColumns(columns, count), Run())
        return result

    def draw(
        self, axes: Any, line: _Line, positions: Floats, values: Any, gaps: Any = False
    ) -> list[Any]:
        """The line and its bands, broken at `gaps`. One of several has just the inner band."""
        fit = np.where(gaps, np.nan, self._fit(values, line.label))
        is_known, colour = np.isfinite(fit), line.colour
        known = fit[is_known]
        self.rises = not len(known) or known[: len(known) // 2 + 1].mean() <= known.mean()
        entries = [(axes.plot(positions, fit, color=colour, linewidth=1.8, zorder=3)[0], line.name)]
        estimate = self._model._estimate
        has_bands = estimate.estimator.has_errors and not estimate.plan.absorbed
        if not has_bands or math.isnan(self._model.sigma):
            return entries
        for interval, alpha, order in _BANDS if self._factor is None else [("confidence", 0.25, 2)]:
            _, low, high = self._fit(values, line.label, interval).T
            band = axes.fill_between(
                positions, low, high, is_known, color=colour, alpha=alpha, lw=0, zorder=order
            )
            # Its edges still show where many points cover the band.
            axes.plot(positions, np.where(is_known, [low, high], np.nan).T, colour, lw=0.5)
            if line is self.lines[-1]:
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
    entries = []
    for line in section.lines:
        own = points.rows[x][line.rows]
        seen = np.unique(np.quantile(own, np.linspace(0, 1, _CURVE_POINTS), method="nearest"))
        ends = points.ranges[x] if line.label is None else seen[[0, -1]]
        grid = np.union1d(seen, np.linspace(ends[0], ends[1], _CURVE_POINTS))
        try:
            entries += section.draw(axes, line, grid, grid)
        except DataError:
            # A transform such as 1 / x can be undefined between the values that occur.
            entries += section.draw(axes, line, seen, seen)
    if x.kind == "date":
        dates = require("matplotlib.dates", "Plotting")
        locator = dates.AutoDateLocator()
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    return entries + draw_points(axes, points, points.rows[x], section.heights, section.colours)


def _draw_levels(axes: Any, section: _Section, points: Points, x: Input) -> list[Any]:
    values = points.rows[x]
    seen = values.astype(int).astype(str).tolist() if x.role == "number" else values
    labels = _commonest(seen, x.kind, _MOST_LEVELS)
    places = {label: place for place, label in enumerate(labels)}
    centres = np.array([places.get(label, np.nan) for label in seen], float)
    values = np.repeat(np.array(labels, dtype=object), 3)
    half = _HALF_WIDTH / len(section.lines)
    # Each level is a short stretch of each line, side by side, and then a gap.
    stretches = np.repeat(np.arange(len(labels)), 3) + np.tile([-half, half, half], len(labels))
    gaps = np.arange(len(values)) % 3 == 2
    entries = []
    for index, line in enumerate(section.lines):
        shift = (2 * index + 1) * half - _HALF_WIDTH
        entries += section.draw(axes, line, stretches + shift, values, gaps)
        centres[line.rows] += shift
    jitter = np.random.default_rng(0).uniform(-0.85 * half, 0.85 * half, len(centres))
    entries += draw_points(axes, points, centres + jitter, section.heights, section.colours)
    names = [short(show_level(label, x.kind), 18) for label in labels]
    slant = {"rotation": 45, "ha": "right"} if sum(map(len, names)) > 45 else {}
    axes.set_xticks(range(len(labels)), names, **slant, **AS_TEXT)
    if len(set(seen)) > len(labels):
        entries.append((axes.plot([], [], " ")[0], f"the {len(labels)} commonest levels"))
    return entries
