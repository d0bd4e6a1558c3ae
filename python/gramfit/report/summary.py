"""The regression report, as text for 80 columns and as HTML."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from .. import formatting
from ..estimators.estimate import Estimate
from ..estimators.groups import GroupEstimates
from ..inference.anova import overall
from ..inference.coefficients import of_groups, of_model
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

    def to_text(self) -> str:
        return "\n".join(
            formatting.wrap(map(formatting.printable, self.pieces), self.indent, self.gap)
        )

    def to_html(self) -> str:
        gap = " " if self.gap == " " else " &emsp; "
        body = gap.join(escape(formatting.printable(piece)) for piece in self.pieces)
        return f"<p><strong>{body}</strong></p>" if self.strong else f"<p>{body}</p>"


@dataclass(frozen=True)
class _Coefficients:
    """Their table, with only what applies. Text leaves out the intervals if names need the room."""

    table: Table
    has_errors: bool

    def _shown(self) -> Table:
        return self.table if self.has_errors else self.table.without("se", "t", "p", "low", "high")

    def to_text(self, max_rows: int | None) -> str:
        table = self._shown()
        fits = table.text_width(max_rows) <= formatting.WIDTH
        return (table if fits else table.without("low", "high")).to_text(max_rows)

    def to_html(self, max_rows: int | None) -> str:
        return self._shown().to_html(max_rows)


def _sentence(words: str, strong: bool = False) -> _Line:
    return _Line(words.split(" "), indent="  ", strong=strong)


def _render(
    sections: Sequence[Sequence[_Line | _Coefficients | Table]], max_rows: int | None
) -> Summary:
    plain, html = [], []
    for section in sections:
        if not section:
            continue
        lines = []
        for block in section:
            if not isinstance(block, _Line):
                lines.append(block.to_text(max_rows))
                html.append(block.to_html(max_rows))
            else:
                lines.append(block.to_text())
                html.append(block.to_html())
        plain.append("\n".join(lines))
    summary = Summary("\n\n".join(plain))
    summary.html = formatting.without_mathematics("".join(html))
    return summary


def _equation(model: Statistics) -> Iterator[str]:
    plan = model._estimate.plan
    terms = [
        (value, "" if index == 0 and plan.intercept else f" {name}")
        for index, (name, value) in enumerate(zip(model.names, model.coef.tolist(), strict=True))
        if not math.isnan(value)
    ]
    shown = terms if len(terms) <= _EQUATION_TERMS else terms[: _EQUATION_TERMS // 2]
    yield f"{model.response} =" + ("" if terms else " 0")
    for index, (value, name) in enumerate(shown):
        sign = ("- " if value < 0 else "+ ") if index else "-" * (value < 0)
        yield f"{sign}{formatting.format_number(abs(value))}{name}"
    if len(shown) < len(terms):
        yield f"+ {len(terms) - len(shown):,} more terms"
    if plan.offset is not None:
        yield f"+ {model._estimate.sample.spec.name_of(plan.offset)}"


def _figures(figures: dict[str, float], digits: int) -> _Line:
    return _Line(
        [f"{k} = {formatting.format_number(v, digits)}" for k, v in figures.items()], "    "
    )


def _title(fitted: Estimate | GroupEstimates) -> str:
    return ": ".join(filter(None, (fitted.estimator.title, fitted.plan.formula)))


def summarise(model: Statistics, level: float, max_rows: int | None) -> Summary:
    estimate = model._estimate
    has_errors = estimate.estimator.has_errors
    r2 = "R²" if estimate.plan.intercept else "uncentred R²"
    # Digits that tell a good fit from a perfect one.
    digits = 4 if not 0.999 < model.r2 < 1 else min(2 - math.floor(math.log10(1 - model.r2)), 12)
    fit = [
        f"S = {formatting.format_number(model.sigma, 6)}",
        f"{r2} = {model.r2:.{digits}f}".replace("nan", "NaN"),
        f"adjusted R² = {model.r2_adj:.{digits}f}".replace("nan", "NaN"),
    ]
    likelihood = {"log-likelihood": model.loglik, "AIC": model.aic, "BIC": model.bic}
    anova = overall(model).without(*(() if has_errors else ("f", "p")))
    return _render(
        [
            [_sentence(_title(estimate), strong=True)],
            [_Line(list(_equation(model)), indent="    ")],
            [_Coefficients(of_model(model, level), has_errors)],
            [_Line(fit, "    "), _figures(likelihood, 6)],
            [_sentence("Analysis of variance", strong=True), anova],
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
