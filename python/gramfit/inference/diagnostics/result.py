"""`Diagnostics`: the figures, and what each means in a sentence."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from html import escape
from typing import Any, NamedTuple

from ... import formatting
from ...formatting import format_count, format_number
from ...plan import Floats
from ...table import Table
from .rows import Columns

_LEVEL = 0.05
_QUANTILES = ("min", "25%", "median", "75%", "max")
_ROWS_SHOWN = 5
# With many rows a test detects departures too small to matter. These sizes are where they begin to.
_SLIGHT_SKEWNESS, _SLIGHT_KURTOSIS = 0.2, 0.5
_SLIGHT_SHARE, _SLIGHT_CORRELATION = 0.001, 0.03
# Past this leverage, and this multiple of the mean, a row's own response sways its fit.
_HIGH_LEVERAGE, _LEVERAGE_MULTIPLE = 0.2, 3
_HIGH_DISTANCE = 0.5


class Check(NamedTuple):
    """A test whose null hypothesis is that the assumption holds. NaN where it cannot be made."""

    statistic: float
    """The test statistic."""
    p: float
    """Its p-value, for large samples."""
    df: float
    """Its degrees of freedom, or NaN if it has none."""


UNDEFINED = Check(math.nan, math.nan, math.nan)


def influence_table(columns: Columns) -> Table:
    return Table(columns, headings={"cooks_distance": "Cook's distance"})


@dataclass(frozen=True, repr=False, eq=False)
class Diagnostics:
    """What the residuals say of a model's assumptions. Precision weights scale them by √w.

    In the tables, `row` counts from 0 and includes rows that were dropped, and `standardized` is
    R's `rstandard`.
    """

    n: float
    """The count of rows used. A frequency weight counts as so many rows."""
    quantiles: Floats
    """The minimum, the quartiles and the maximum of the residuals."""
    skewness: float
    """Of the residuals. It is 0 for normal errors."""
    kurtosis: float
    """Of the residuals. It is 3 for normal errors."""
    jarque_bera: Check
    """The test that the residuals are normal."""
    breusch_pagan: Check
    """The test that their spread does not change with the terms, by Koenker's n R²."""
    durbin_watson: Check
    """The test that neighbouring rows' residuals are not correlated."""
    reset: Check
    """Ramsey's F test that the square and the cube of the fit explain nothing more."""
    curved_share: float
    """The share of the residuals' squares that those two explain."""
    leverage: Table
    """The ten rows of highest leverage."""
    cooks_distance: Table
    """The ten rows of highest Cook's distance."""
    mean_leverage: float
    """The model's parameters divided by its rows."""
    are_fitted_rows: bool
    """Whether the count of rows and their SSE are those of the fit."""
    cov_type: str
    """The model's kind of standard errors."""

    @property
    def findings(self) -> list[str]:
        """A plain sentence or two for each check."""
        other_rows = (
            "These are not exactly the rows that were fitted. Leverage and Cook's distance mean "
            "what they usually do only for rows that were."
        )
        sentences = [
            "" if self.are_fitted_rows else other_rows,
            self._on_shape(),
            self._on_normality(),
            self._on_spread(),
            self._on_order(),
            self._on_leverage(),
            self._on_influence(),
        ]
        return [sentence for sentence in sentences if sentence]

    def table(self) -> Table:
        """The four tests, with columns `statistic`, `df` and `p`."""
        checks = (self.jarque_bera, self.breusch_pagan, self.durbin_watson, self.reset)
        columns = {name: [getattr(c, name) for c in checks] for name in ("statistic", "df", "p")}
        names = ["Jarque-Bera", "Breusch-Pagan", "Durbin-Watson", "RESET"]
        return Table({"test": names, **columns}, sparse=("df",))

    def to_dict(self) -> dict[str, Any]:
        """The members by name, fit for strict JSON."""
        members = {field.name: getattr(self, field.name) for field in fields(self)}
        for name, value in members.items():
            if isinstance(value, Check | Table):
                members[name] = value._asdict() if isinstance(value, Check) else value.to_dict()
        return dict(formatting.strict_json({**members, "findings": self.findings}))

    def _on_shape(self) -> str:
        if math.isnan(self.reset.p):
            return ""
        if self.reset.p >= _LEVEL:
            return "The residuals show no curve along the fitted values."
        if self.curved_share < _SLIGHT_SHARE:
            return "The residuals curve along the fitted values, but only slightly."
        return (
            "The residuals curve along the fitted values "
            f"({format_number(100 * self.curved_share, 2)}% of their variation), so the model's "
            "shape is wrong, and this may explain any findings below. Try a transform such as "
            "log(x), a spline such as ns(x, 4), or an interaction."
        )

    def _on_normality(self) -> str:
        if math.isnan(self.jarque_bera.p):
            return "The residuals do not vary, so they cannot be tested."
        if self.jarque_bera.p >= _LEVEL:
            return "The residuals are consistent with a normal distribution."
        traits = []
        if abs(self.skewness) >= _SLIGHT_SKEWNESS:
            side = "right" if self.skewness > 0 else "left"
            traits.append(f"are skewed to the {side} (skewness {format_number(self.skewness, 2)})")
        if abs(self.kurtosis - 3) >= _SLIGHT_KURTOSIS:
            tails = "heavy" if self.kurtosis > 3 else "light"
            traits.append(f"have {tails} tails (kurtosis {format_number(self.kurtosis, 3)}, not 3)")
        if not traits:
            return "The residuals differ from a normal distribution, but too little to matter."
        return (
            f"The residuals {' and '.join(traits)}. Prediction intervals assume normal errors, so "
            "they may miss their level. With many rows, tests of coefficients are little affected."
        )

    def _on_spread(self) -> str:
        if math.isnan(self.breusch_pagan.p):
            return ""
        if self.breusch_pagan.p >= _LEVEL:
            return "The residuals' spread shows no trend with the predictors."
        if self.breusch_pagan.statistic < _SLIGHT_SHARE * self.n:
            return "The residuals' spread changes with the predictors, but only slightly."
        advice = (
            "Classical standard errors may be off: fit with HC3 errors, or with weights."
            if self.cov_type == "classical"
            else f"The {self.cov_type} errors allow for that, but prediction intervals do not."
        )
        return f"The residuals' spread changes with the predictors. {advice}"

    def _on_order(self) -> str:
        if math.isnan(self.durbin_watson.p):
            return ""
        correlation = 1 - self.durbin_watson.statistic / 2
        if self.durbin_watson.p >= _LEVEL:
            return "Neighbouring rows' residuals show no correlation."
        shown = format_number(correlation, 2)
        if abs(correlation) < _SLIGHT_CORRELATION:
            return f"Neighbouring rows' residuals are correlated, but only slightly ({shown})."
        return (
            f"Neighbouring rows' residuals are correlated ({shown}). If the rows are in order of "
            f"time or place, standard errors may be too {'small' if correlation > 0 else 'large'}. "
            "If they are sorted by a predictor, a term may be missing."
        )

    def _on_leverage(self) -> str:
        values = self.leverage["leverage"]
        high = values > max(_HIGH_LEVERAGE, min(_LEVERAGE_MULTIPLE * self.mean_leverage, 0.99))
        figures = f"{format_number(values[0], 2)}, the mean {format_number(self.mean_leverage, 2)}"
        if not high.any():
            return f"No row has high leverage (the most is {figures})."
        return (
            f"Leverage is high in {_rows(self.leverage, high)} (the most is {figures}). Such a row "
            "has unusual predictors, and pulls the fit towards itself."
        )

    def _on_influence(self) -> str:
        values = self.cooks_distance["cooks_distance"]
        if not len(values):
            return ""
        most = format_number(values[0], 2)
        if values[0] < _HIGH_DISTANCE:
            return f"No single row moves the fit much (Cook's distance is at most {most})."
        return (
            f"Leaving out {_rows(self.cooks_distance, values >= _HIGH_DISTANCE)} would move the "
            f"fit markedly (Cook's distance reaches {most}). Check for mistakes there."
        )

    def _sections(self) -> list[tuple[str, Table]]:
        def first(table: Table) -> Table:
            return influence_table({name: table[name][:_ROWS_SHOWN] for name in table})

        quantiles = dict(zip(_QUANTILES, self.quantiles.reshape(-1, 1), strict=True))
        sections = [
            (f"Residuals, n = {format_count(self.n)}", Table(quantiles, index=0)),
            ("Tests", self.table()),
            ("Highest leverage (rows count from 0)", first(self.leverage)),
            ("Highest Cook's distance", first(self.cooks_distance)),
        ]
        return [(title, table) for title, table in sections if len(table)]

    def __repr__(self) -> str:
        findings = (formatting.wrap(["-", *each.split(" ")], "  ") for each in self.findings)
        sections = [f"{title}\n{table}" for title, table in self._sections()]
        return "\n\n".join([*sections, "\n".join(line for each in findings for line in each)])

    def _repr_html_(self) -> str:
        sections = (f"<p><strong>{t}</strong></p>{x.to_html()}" for t, x in self._sections())
        findings = "".join(f"<li>{escape(each)}</li>" for each in self.findings)
        return f"{''.join(sections)}<ul>{findings}</ul>"


def _rows(table: Table, chosen: Any) -> str:
    numbers = table["row"][chosen].tolist()
    if len(numbers) == 1:
        return f"row {numbers[0]}"
    others = " and others" * (len(numbers) > _ROWS_SHOWN)
    return f"rows {', '.join(map(str, numbers[:_ROWS_SHOWN]))}{others}"
