"""`BiasVariance`: the parts of the loss as a table, a figure and sentences."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...formatting import format_number, strict_json
from ...inference.bias_variance import Losses
from ...report.plots.bias_variance import bias_variance_figure
from ...table import Table, spread_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADINGS = {"bias2": "bias²", "bias2_and_noise": "bias² + noise", "mark": ""}
_METHODS = {
    "exact": "The parts are exact.",
    "simulated": "The parts come from simulated training sets.",
    "resampled": "The loss is cross-validated, and the variance is the jackknife's.",
}


class BiasVariance(Losses):
    """Arrays with an entry for each of `values`, which `axis` names: "alpha", "size" or "model".

    `loss` is `bias2` + `variance` + `noise`. Data alone cannot tell bias² from noise, so without
    `sigma` both are NaN and `bias2_and_noise` has their sum. `method` is "exact", "simulated" or
    "resampled", and `df` counts the intercept.
    """

    _row_notes: tuple[str, ...] = ()

    def table(self) -> Table:
        """Columns for `axis`, `df`, the parts that can be told apart, and `loss`."""
        return Table(self._columns(), index=self._label_count, headings=_HEADINGS)

    def plot(self, *, ax: Any = None) -> Figure:
        """A matplotlib figure of the curves, with the minimum marked."""
        return bias_variance_figure(self, ax)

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
