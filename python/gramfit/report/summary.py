"""The regression report, as text for 80 columns and as HTML."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import TypeAlias

from ..estimators.estimate import Estimate
from ..estimators.groups import GroupEstimates
from ..formatting import WIDTH, format_number, printable, without_mathematics, wrap
from ..inference.anova import overall
from ..inference.coefficients import of_groups, of_model
from ..inference.instruments import test_table
from ..inference.statistics import Statistics
from ..table import Table
from . import notes

_EQUATION_TERMS = 12


class Summary(str):
    """Text that shows itself without quotes, and as HTML in a notebook."""

    html = ""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html


@dataclass(frozen=True)
class _Line:
    """A line that wraps only between its pieces."""

    pieces: Sequence[str]
    gap: str = " "
    indent: str = ""
    strong: bool = False

    def to_text(self, max_rows: int | None) -> str:
        return "\n".join(wrap(map(printable, self.pieces), self.indent, self.gap))

    def to_html(self, max_rows: int | None) -> str:
        gap = " " if self.gap == " " else " &emsp; "
        body = gap.join(escape(printable(piece)) for piece in self.pieces)
        return f"<p><strong>{body}</strong></p>" if self.strong else f"<p>{body}</p>"


class _Coefficients:
    """Their table, with only what applies. Text leaves out the intervals if names need the room."""

    def __init__(self, table: Table, has_errors: bool) -> None:
        self.table = table if has_errors else table.without("se", "t", "p", "low", "high")

    def to_text(self, max_rows: int | None) -> str:
        fits = self.table.text_width(max_rows) <= WIDTH
        return (self.table if fits else self.table.without("low", "high")).to_text(max_rows)

    def to_html(self, max_rows: int | None) -> str:
        return self.table.to_html(max_rows)


def _sentence(words: str, strong: bool = False) -> _Line:
    return _Line(words.split(" "), indent="  ", strong=strong)


_Section: TypeAlias = Sequence[_Line | _Coefficients | Table]


def _render(sections: Sequence[_Section], max_rows: int | None) -> Summary:
    texts = ["\n".join(block.to_text(max_rows) for block in each) for each in sections if each]
    html = "".join(block.to_html(max_rows) for each in sections for block in each)
    summary = Summary("\n\n".join(texts))
    summary.html = without_mathematics(html)
    return summary


def _equation(model: Statistics) -> Iterator[str]:
    plan = model._estimate.plan
    terms = [
        (value, "" if index == 0 and plan.intercept else f" {name}")
        for index, (name, value) in enumerate(zip(model.names, model.coef.tolist(), strict=True))
        if not math.isnan(value) and (value or not model._estimate.estimator.has_exact_zeros)
    ]
    shown = terms if len(terms) <= _EQUATION_TERMS else terms[: _EQUATION_TERMS // 2]
    yield f"{model.response} =" + ("" if terms or plan.absorbed else " 0")
    for index, (value, name) in enumerate(shown):
        sign = ("- " if value < 0 else "+ ") if index else "-" * (value < 0)
        yield f"{sign}{format_number(abs(value))}{name}"
    if len(shown) < len(terms):
        yield f"+ {len(terms) - len(shown):,} more terms"
    if plan.absorbed:
        yield "+ effects" if terms else "effects"
    if plan.offset is not None:
        yield f"+ {model._estimate.sample.spec.name_of(plan.offset)}"


def _coefficients(model: Statistics, level: float) -> Table:
    """Columns that a penalty or a bound left out are named in a note instead."""
    table = of_model(model, level)
    if not model._estimate.estimator.has_exact_zeros:
        return table
    kept = model.coef != 0
    return Table(
        {name: table[name][kept] for name in ("term", "coef")},
        headings={"term": "Term", "coef": "Coef"},
    )


def _absorbed(estimate: Estimate) -> _Section:
    if not estimate.absorbed:
        return []
    names = [factor.name for factor in estimate.plan.absorbed]
    columns = {"factor": names, "n": estimate.absorbed["levels"]}
    return [Table(columns, headings={"factor": "Absorbed", "n": "Levels"})]


def _title(fitted: Estimate | GroupEstimates) -> str:
    return ": ".join(filter(None, (fitted.estimator.title, fitted.plan.formula)))


def summarise(model: Statistics, level: float, max_rows: int | None) -> Summary:
    estimate = model._estimate
    has_errors = estimate.estimator.has_errors
    r2 = "R²" if estimate.plan.has_constant else "uncentred R²"
    # Digits that tell a good fit from a perfect one.
    digits = 4 if not 0.999 < model.r2 < 1 else min(2 - math.floor(math.log10(1 - model.r2)), 12)
    fit = [
        f"S = {format_number(model.sigma, 6)}",
        f"{r2} = {model.r2:.{digits}f}".replace("nan", "NaN"),
        f"adjusted R² = {model.r2_adj:.{digits}f}".replace("nan", "NaN"),
    ]
    if estimate.absorbed:
        fit.append(f"within R² = {model.r2_within:.4f}".replace("nan", "NaN"))
    criteria = {"log-likelihood": model.loglik, "AIC": model.aic, "BIC": model.bic}
    likelihood = [f"{name} = {format_number(value, 6)}" for name, value in criteria.items()]
    measures = [_Line(fit, "    "), _Line(likelihood, "    ")]
    heading = "Analysis of variance"
    tests = overall(model).without(*(() if has_errors else ("f", "p")))
    if estimate.plan.instruments:
        measures, heading, tests = measures[:1], "Tests of the instruments", test_table(estimate)
    return _render(
        [
            [_sentence(_title(estimate), strong=True)],
            [_Line(list(_equation(model)), indent="    ")],
            [_Coefficients(_coefficients(model, level), has_errors)],
            _absorbed(estimate),
            measures,
            [_sentence(heading, strong=True), tests],
            [_sentence(note) for note in notes.on_model(model)],
        ],
        max_rows,
    )


def summarise_groups(groups: GroupEstimates, level: float, max_rows: int | None) -> Summary:
    title = f"{_title(groups)}, by {groups.sample.spec.name_of(groups.plan.group)}"
    return _render(
        [
            [_sentence(title, strong=True)],
            [_Coefficients(of_groups(groups, level, ()), groups.estimator.has_errors)],
            [_sentence(sentence) for sentence in notes.on_groups(groups)],
        ],
        max_rows,
    )
