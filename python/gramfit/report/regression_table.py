"""`regression_table`: the coefficients of several models side by side."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ..errors import FormulaError
from ..formatting import format_count, format_number, printable
from ..formula.coefficient_names import CoefficientNames, variables_of
from ..inference.statistics import Statistics
from ..names import as_names, suggestion
from ..table import Table, label_text
from . import model_rows

_STARS = (0.1, 0.05, 0.01)
_MOST_DECIMALS = 7


class _Row(NamedTuple):
    """`shown` is None for a row that is printed as part of another."""

    term: str
    statistic: str
    values: Sequence[Any]
    shown: Sequence[str] | None


class RegressionTable(Table):
    """Its columns hold the figures in full. In print, errors are under their estimates."""

    _alignment = "center"

    def __init__(
        self, names: Sequence[str], body: Sequence[_Row], foot: Sequence[_Row], notes: Sequence[str]
    ) -> None:
        rows = [*body, *foot]
        columns = {
            name: np.array([row.values[place] for row in rows], object)
            for place, name in enumerate(names)
        }
        labels = {"term": [row.term for row in rows], "statistic": [row.statistic for row in rows]}
        super().__init__({**labels, **columns}, index=2, notes=notes)
        self._shown = [["", *names]] + [
            ["" if row.statistic == "se" else row.term, *row.shown]
            for row in rows
            if row.shown is not None
        ]
        self._rules = [len(self._shown) - 1 - len(foot)] if body else []

    @property
    def _label_count(self) -> int:
        return 1

    def _cells(self, max_rows: int | None) -> list[list[str]]:
        """Every row shows, since the user has chosen them."""
        return [list(map(printable, column)) for column in zip(*self._shown, strict=True)]


def regression_table(
    *models: Statistics | Mapping[Any, Statistics] | list[Any],
    names: Sequence[str] | None = None,
    terms: str | Sequence[str] | None = None,
    drop: str | Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
    stars: bool | Sequence[float] = False,
    digits: int | None = None,
) -> Table:
    """Estimates over their standard errors, with a column for each model.

    names: the columns' headings. A mapping of name to model, such as `Groups`, brings its own.
    terms, drop: the coefficients to show, in order, or to leave out. A term of the formula, such as
        a factor, stands for all of its coefficients.
    rename: the labels to show for coefficients, responses and the rows at the foot.
    stars: True for the p-values 0.1, 0.05 and 0.01, or a list of others.
    digits: the count of decimals. By default each row has enough for three digits of its errors.
    """
    fits, headings = _models_and_names(models, names)
    thresholds = _thresholds(stars)
    if digits is not None and not (isinstance(digits, Integral) and 0 <= digits <= 17):
        raise ValueError(f"digits must be a whole number from 0 to 17, not {digits!r}")
    coefficients = _Coefficients(fits)
    dropped = set(coefficients.select(drop))
    chosen = coefficients.in_order() if terms is None else coefficients.select(terms)
    shown = [row for row in chosen if row not in dropped]
    foot = model_rows.describe(fits, coefficients.terms_outside(shown))
    labels = coefficients.labels(rename or {}, [*foot, *(fit.response for fit in fits)])
    foot["Response"] = [labels.get(name, name) for name in foot["Response"]]
    body = [
        each
        for row in shown
        for name in [coefficients.names[row]]
        for each in _rows_of(labels.get(name, name), coefficients.figures(row), thresholds, digits)
    ]
    footer = [
        _Row(labels.get(name, name), "value", values, list(map(_shown, values)))
        for name, values in foot.items()
    ]
    notes = ["Standard errors are in parentheses."] * any(row.statistic == "se" for row in body)
    if thresholds:
        legend = (f"{'*' * count} p < {p:g}" for count, p in enumerate(thresholds, 1))
        notes = [" ".join([*notes, ", ".join(legend)])]
    return RegressionTable(headings, body, footer, notes + model_rows.baseline_notes(fits))


def _models_and_names(
    models: Sequence[Any], names: Sequence[str] | None
) -> tuple[list[Statistics], list[str]]:
    pairs: list[tuple[Any, Any]] = []
    for each in models[0] if len(models) == 1 and isinstance(models[0], list) else models:
        pairs += each.items() if isinstance(each, Mapping) else [(f"({len(pairs) + 1})", each)]
    if not pairs or not all(isinstance(model, Statistics) for _, model in pairs):
        raise TypeError("regression_table takes models, as in regression_table(small, large)")
    headings = [
        label_text(name) for name in ((name for name, _ in pairs) if names is None else names)
    ]
    if isinstance(names, str) or not len(pairs) == len(headings) == len(
        {*headings} - {"term", "statistic"}
    ):
        raise ValueError(
            f"names must be a list with a different name for each of the {len(pairs)} models, "
            "none of them 'term' or 'statistic'"
        )
    return [model for _, model in pairs], headings


def _thresholds(stars: bool | Sequence[float]) -> list[float]:
    if isinstance(stars, bool):
        return list(_STARS) * stars
    if np.ndim(stars) != 1 or not all(0 < p < 1 for p in stars):
        raise ValueError(f"stars must be True, False or p-values such as {_STARS}, not {stars!r}")
    return sorted(set(stars), reverse=True)


class _Coefficients:
    """Every coefficient of some models, a row each. One model's a:b is another's b:a."""

    def __init__(self, models: Sequence[Statistics]) -> None:
        self._models = models
        self.names: list[str] = []
        self._terms: dict[str, list[int]] = {}
        self._positions: list[dict[int, int]] = []
        rows: dict[object, int] = {}
        for model in models:
            own: dict[int, int] = {}
            for position, name in enumerate(model.names):
                is_taken = rows.get(key := variables_of(name)) in own
                row = rows.setdefault(name if is_taken else key, len(rows))
                self.names += [name] * (row == len(self.names))
                own[row] = position
            self._positions.append(own)
            estimate, in_order = model._estimate, list(own)
            for term, columns in zip(estimate.plan.terms, estimate.coding.term_slices, strict=True):
                self._terms.setdefault(term.name, []).extend(in_order[columns])
        self._known = CoefficientNames(self.names)

    def in_order(self) -> list[int]:
        """As they first occur, after the intercept."""
        return sorted(range(len(self.names)), key=lambda row: self.names[row] != "Intercept")

    def select(self, wanted: str | Sequence[str]) -> list[int]:
        rows: list[int] = []
        terms = CoefficientNames(list(self._terms))
        for name in as_names(wanted):
            if (row := self._known.find(name)) is not None:
                rows.append(row)
            elif (term := terms.find(name)) is not None:
                rows += self._terms[terms.names[term]]
            else:
                advice = suggestion(name, list(dict.fromkeys([*self._terms, *self.names])), "terms")
                raise FormulaError(f"no model has a term or coefficient {name!r}. {advice}")
        return list(dict.fromkeys(rows))

    def terms_outside(self, rows: Sequence[int]) -> set[str]:
        """The terms that have none of these rows."""
        kept = set(rows)
        return {name for name, own in self._terms.items() if kept.isdisjoint(own)}

    def labels(self, rename: Mapping[str, str], others: Sequence[str]) -> dict[str, str]:
        """`rename` by the names as the table spells them."""
        labels = {}
        for name, label in rename.items():
            row = None if name in others else self._known.find(name)
            if row is None and name not in others:
                raise FormulaError(f"rename: {self._known.complaint(name)}")
            labels[name if row is None else self.names[row]] = str(label)
        return labels

    def figures(self, row: int) -> Iterator[list[float | None]]:
        """The estimates, errors and p-values, with None where a model lacks them."""
        for member in ("coef", "se", "p"):
            yield [
                getattr(model, member).item(own[row])
                if row in own and (member == "coef" or model._estimate.estimator.has_errors)
                else None
                for model, own in zip(self._models, self._positions, strict=True)
            ]


def _rows_of(
    label: str,
    figures: Iterable[Sequence[float | None]],
    thresholds: Sequence[float],
    decimals: int | None,
) -> Iterator[_Row]:
    coef, se, p = figures
    if decimals is None:
        sizes = [error or abs(value or 0) / 10 for value, error in zip(coef, se, strict=True)]
        least = min((size for size in sizes if 0 < size < math.inf), default=1)
        decimals = max(0, 2 - math.floor(math.log10(least)))
        decimals = None if decimals > _MOST_DECIMALS or least >= 1e9 else decimals

    def spell(value: float) -> str:
        is_plain = decimals is not None and math.isfinite(value)
        return f"{value:z.{decimals}f}" if is_plain else format_number(value, 4)

    marks = [None if x is None else "*" * sum(x < limit for limit in thresholds) for x in p]
    # Padding keeps the last digits of a column in line.
    room = max(len(thresholds), 1)
    estimates = [
        ""
        if value is None
        else "aliased"
        if math.isnan(value)
        else spell(value) + f"{mark or '':{room}}"
        for value, mark in zip(coef, marks, strict=True)
    ]
    yield _Row(label, "estimate", coef, estimates)
    if any(error is not None for error in se):
        errors = [
            "" if error is None or cell == "aliased" else f"({spell(error)}{')':{room}}"
            for error, cell in zip(se, estimates, strict=True)
        ]
        yield _Row(label, "se", se, errors)
        if thresholds:
            yield _Row(label, "stars", [mark or None for mark in marks], None)


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return format_number(value) if math.isnan(value) or value > 1 else f"{value:z.3f}"
    return format_count(value) if isinstance(value, int) else value or ""
