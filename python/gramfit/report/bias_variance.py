"""`BiasVariance`: the parts of the loss as a table, a figure and sentences."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..formatting import format_number, strict_json
from ..plan import Floats
from ..table import Table, read_only, spread_rows
from .plots import canvas
from .plots.canvas import AS_TEXT, BLUE, GREEN, INK, ORANGE, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADINGS = {"bias2": "bias²", "bias2_and_noise": "bias² + noise", "mark": ""}
_METHODS = {
    "exact": "The parts are exact.",
    "simulated": "The parts come from simulated training sets.",
    "resampled": "The loss is cross-validated, and the variance is the jackknife's.",
}
# Curves that span more than this ratio hide their minimum unless the scale is cut or logarithmic.
_WIDE, _HIGHEST = 12, 1e3


class BiasVariance:
    """Arrays with an entry for each of `values`, which `axis` names: "alpha", "size" or "model".

    `loss` is `bias2` + `variance` + `noise`. Data alone cannot tell bias² from noise, so without
    `sigma` both are NaN and `bias2_and_noise` has their sum. `method` is "exact", "simulated" or
    "resampled", and `df` counts the intercept.
    """

    _row_notes: tuple[str, ...] = ()

    def __init__(
        self,
        method: str,
        axis: str,
        values: Any,
        df: Floats,
        variance: Floats,
        rest: Floats,
        sigma: float | None,
    ) -> None:
        """`rest` is bias² if the truth is known, and for "resampled" bias² and noise together."""
        noise = np.full(len(df), np.nan if sigma is None else float(sigma) * float(sigma))
        has_noise = method == "resampled"
        self.method = method
        """How the parts were found: "exact", "simulated" or "resampled"."""
        self.axis = axis
        """What varies: "alpha", "size" or "model"."""
        self.values = np.array(values)
        """The penalties, sizes or names of the models."""
        self.is_separated = sigma is not None
        """Whether the noise is known, so that bias² can be told from it."""
        self.df = read_only(df)
        """The effective degrees of freedom, with the intercept."""
        self.variance = read_only(variance)
        """The variance of the fits among training sets."""
        self.noise = read_only(noise)
        """The square of `sigma`, or NaN without it."""
        self.bias2 = read_only(rest - noise if has_noise else rest)
        """The squared distance of the mean fit from the truth. NaN without `sigma`."""
        self.bias2_and_noise = read_only(rest if has_noise else rest + noise)
        """The sum of `bias2` and `noise`, which is known even without `sigma`."""
        self.loss = read_only(self.bias2_and_noise + variance)
        """The expected squared error on a new row."""

    @property
    def best(self) -> int:
        """The position of the least loss."""
        return int(np.argmin(self.loss))

    @property
    def best_value(self) -> Any:
        """The penalty, size or model at `best`."""
        return self.values[self.best].item()

    def table(self) -> Table:
        """Columns for `axis`, `df`, the parts that can be told apart, and `loss`."""
        return Table(self._columns(), index=self._label_count, headings=_HEADINGS)

    def plot(self, *, ax: Any = None) -> Figure:
        """A matplotlib figure of the curves, with the minimum marked."""
        return _figure(self, ax)

    def to_dict(self) -> dict[str, Any]:
        """The members by name, fit for strict JSON."""
        names = ("method", "axis", "values", "df", "bias2", "variance", "noise", "bias2_and_noise")
        members = {name: getattr(self, name) for name in (*names, "loss", "best", "best_value")}
        return dict(strict_json({**members, "notes": self.notes}))

    @property
    def notes(self) -> list[str]:
        """Where the minimum is, how the parts were found, what they cannot show, and the rows."""
        value = self.best_value
        shown = format_number(value) if self.axis == "alpha" else value
        where = f"for {value}" if self.axis == "model" else f"at {self.axis} = {shown}"
        notes = [f"The loss is least {where}.", _METHODS[self.method]]
        if not self.is_separated:
            notes.append(
                "Data alone cannot tell bias² from noise. The noise is the same in every row of "
                f"this table, so it is at most about {format_number(self.bias2_and_noise.min(), 3)}"
                ", and any excess is bias². Give sigma if you know it."
            )
        elif self.method == "resampled":
            notes.append(
                "Bias² is what is left once the given noise is taken off, so where it is near 0 "
                "chance can make it negative."
            )
        return [*notes, *self._row_notes]

    @property
    def _label_count(self) -> int:
        return int(self.axis != "alpha")

    def _columns(self) -> dict[str, Any]:
        separated, joined = ("bias2", "variance", "noise"), ("bias2_and_noise", "variance")
        names = ("df", *(separated if self.is_separated else joined), "loss")
        return {self.axis: self.values, **{name: getattr(self, name) for name in names}}

    def _overview(self) -> Table:
        rows, notes = spread_rows(len(self.loss), self.best)
        columns = {name: values[rows] for name, values in self._columns().items()}
        columns["mark"] = ["least" if row == self.best else "" for row in rows]
        return Table(columns, index=self._label_count, headings=_HEADINGS, notes=self.notes + notes)

    def __repr__(self) -> str:
        return repr(self._overview())

    def _repr_html_(self) -> str:
        return self._overview().to_html()


def _figure(result: BiasVariance, ax: Any) -> Figure:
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
