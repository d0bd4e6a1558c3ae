"""A table's cells as HTML, Markdown, LaTeX and CSV. Whatever a cell holds stays text."""

from __future__ import annotations

import html
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core.types import Levels
from ..formatting import display_width, without_mathematics

Alignment = Literal["left", "center", "right"]

_NUMBER = re.compile(r"(\(?)(<?-?[0-9][0-9,.]*(?:e[+-][0-9]+)?)(\)?)(\**)")
# Marks of emphasis, links, tables, entities and mathematics, and what would start a link.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&$~^#@]|:(?=//|\w+:)|(?<=www)\.")
_LIST_MARK = re.compile(r"^([0-9]*)([-+.)])")
_LATEX = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "#$%&_{}"},
        # After \\, these would be read as its options.
        **{mark: f"{{{mark}}}" for mark in "[*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "²": r"\textsuperscript{2}",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")


class Cells(NamedTuple):
    """`rows` start with the headings. A line is drawn above each row in `rules`."""

    rows: Sequence[Sequence[str]]
    alignments: Sequence[Alignment]
    rules: Collection[int]
    notes: Sequence[str]


def to_html(cells: Cells) -> str:
    def render(number: int, row: Sequence[str]) -> str:
        tag = "td" if number else "th"
        rule = ";border-top:1px solid" if number in cells.rules else ""
        return "".join(
            f'<{tag} style="text-align:{side}{rule}">{html.escape(cell)}</{tag}>'
            for cell, side in zip(row, cells.alignments, strict=True)
        )

    head, *rows = (f"<tr>{render(*each)}</tr>" for each in enumerate(cells.rows))
    body = "\n".join(rows)
    notes = "".join(f"<p>{html.escape(note)}</p>" for note in cells.notes)
    return without_mathematics(
        f"<table><thead>{head}</thead><tbody>\n{body}\n</tbody></table>{notes}"
    )


def _markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def _in_columns(rows: Sequence[Sequence[str]], alignments: Sequence[Alignment]) -> list[list[str]]:
    """Padded, so that the source reads as a table too."""
    widths = [max(3, *map(display_width, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int, side: Alignment) -> str:
        padding = " " * (width - display_width(cell))
        return cell + padding if side == "left" else padding + cell

    return [list(map(padded, row, widths, alignments)) for row in rows]


def to_markdown(cells: Cells) -> str:
    head, *rows = _in_columns([list(map(_markdown_text, x)) for x in cells.rows], cells.alignments)
    marks = {"left": ":{}-", "center": ":{}:", "right": "-{}:"}
    rule = [
        marks[side].format("-" * (display_width(cell) - 2))
        for cell, side in zip(head, cells.alignments, strict=True)
    ]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))
    notes = (_LIST_MARK.sub(r"\1\\\2", _markdown_text(note.strip())) for note in cells.notes)
    return "\n\n".join([table, *notes]) + "\n"


def _latex_text(text: str) -> str:
    return _LIGATURE.sub(r"\1{\\kern0pt}", text.translate(_LATEX))


def _latex_cell(text: str, side: Alignment) -> str:
    if side == "left" or not (match := _NUMBER.fullmatch(text)):
        return _latex_text(text)
    opening, number, closing, stars = match.groups()
    number = re.sub(r"e\+?(-?)0*([0-9]+)", r"\\times 10^{\1\2}", number.replace(",", "{,}"))
    return f"${opening}{number}{closing}{f'^{{{stars}}}' if stars else ''}$"


def to_latex(cells: Cells) -> str:
    head, *body = cells.rows
    rows = [
        list(map(_latex_text, head)),
        *(list(map(_latex_cell, x, cells.alignments)) for x in body),
    ]
    lines = [rf"\begin{{tabular}}{{{''.join(side[0] for side in cells.alignments)}}}", r"\toprule"]
    for number, row in enumerate(_in_columns(rows, cells.alignments)):
        lines += [r"\midrule"] * (number == 1 or number in cells.rules)
        lines.append(" & ".join(row) + r" \\")
    lines += [r"\bottomrule", r"\end{tabular}"]
    lines += [rf"\par\smallskip{{\footnotesize {_latex_text(note)}\par}}" for note in cells.notes]
    return "\n".join(lines) + "\n"


def csv_lines(columns: Sequence[Any], separator: str = ",") -> bytes:
    """Each column is numbers, or codes and labels. No label is a formula to a spreadsheet."""
    return _core.format_csv(_core.array_source(columns), separator)


def csv_header(names: Sequence[str], separator: str = ",") -> bytes:
    return csv_lines([(np.zeros(1, np.int32), [name]) for name in names], separator)


def to_csv(columns: Mapping[str, NDArray[Any]]) -> str:
    """Tuples get a numbered column for each of their parts."""
    written: dict[str, Any] = {}
    for name, column in columns.items():
        if column.dtype.kind == "f":
            written[name] = column
        elif len(column) and all(isinstance(each, tuple) for each in column):
            parts = enumerate(zip(*column, strict=True), 1)
            written |= {f"{name}_{number}": _as_labels(part) for number, part in parts}
        else:
            written[name] = _as_labels(column.tolist())
    return (csv_header(list(written)) + csv_lines(list(written.values()))).decode()


def _as_labels(values: Sequence[Any]) -> Levels:
    codes = [-1 if each is None or each != each else row for row, each in enumerate(values)]
    return np.array(codes, np.int32), list(map(str, values))
