"""`Table`: named columns that print well."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import formatting
from .._core.types import Floats
from . import markup

_FORMATS: dict[str, Callable[[float], str]] = {
    "p": formatting.format_p,
    **dict.fromkeys(("t", "f"), formatting.format_statistic),
    **dict.fromkeys(("n", "df", "df_resid", "df_denom", "row"), formatting.format_count),
}
_PARTNERS = {"low": "high", "high": "low"}
_GAP = "  "
_SHOWN_ROWS = 20

_Path: TypeAlias = str | os.PathLike[str] | None


class Table:
    """A small table. `table["ss"]` is a read-only array, and `table.row("Error")` a dict.

    The first `index` columns label the rows. A column may be a function that makes it when first
    needed. `headings` replace column names in print, and NaN prints as nothing in `sparse` columns.
    """

    _alignment: markup.Alignment = "right"
    _rules: Sequence[int] = ()

    def __init__(
        self,
        columns: Mapping[str, Any],
        *,
        index: int = 1,
        headings: Mapping[str, str] | None = None,
        sparse: Sequence[str] = (),
        notes: Sequence[str] = (),
    ) -> None:
        self._columns = dict(columns)
        self._index = self.columns[:index]
        self._headings = headings or {}
        self._sparse = sparse
        self.notes = tuple(notes)

    @staticmethod
    def stacked(name: str, tables: Mapping[Any, Table]) -> Table:
        """Tables with the same columns, one under another, after a column of their keys."""
        parts = list(tables.values())
        keys = np.repeat(np.fromiter(tables, object), list(map(len, parts)))
        return Table(
            {name: keys, **{x: np.concatenate([table[x] for table in parts]) for x in parts[0]}},
            index=len(parts[0]._index) + 1,
            headings={name: name.capitalize(), **parts[0]._headings},
            sparse=parts[0]._sparse,
            notes=list(dict.fromkeys(note for table in parts for note in table.notes)),
        )

    @property
    def columns(self) -> list[str]:
        """The columns' names, in order."""
        return list(self._columns)

    @property
    def labels(self) -> list[Any]:
        """Each row's label, a tuple if it has several parts."""
        parts = [self[name].tolist() for name in self._index]
        return list(parts[0]) if len(parts) == 1 else list(zip(*parts, strict=True))

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            raise KeyError(f"the table has no column {name!r}, only {self.columns}")
        values = self._columns[name]
        values = values() if callable(values) else values
        if not isinstance(values, np.ndarray):
            is_text = any(isinstance(value, str) for value in values)
            values = np.array(values, dtype=object if is_text else None)
        array: NDArray[Any] = values.view()
        array.flags.writeable = False
        self._columns[name] = values
        return array

    def __len__(self) -> int:
        return len(self[self.columns[0]])

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def row(self, label: Any) -> dict[str, Any]:
        """The row with this label, as a dict by column."""
        labels = self.labels
        if label not in labels:
            raise KeyError(f"the table has no row {label!r}")
        position = labels.index(label)
        return {name: self[name].item(position) for name in self if name not in self._index}

    def without(self, *names: str) -> Table:
        """The table less some columns."""
        return Table(
            {name: values for name, values in self._columns.items() if name not in names},
            index=len(set(self._index) - set(names)),
            headings=self._headings,
            sparse=self._sparse,
            notes=self.notes,
        )

    def to_pandas(self) -> Any:
        """A DataFrame indexed by the row labels."""
        import pandas

        frame = pandas.DataFrame({name: self[name] for name in self})
        return frame.set_index(self._index) if self._index else frame

    def to_dict(self) -> dict[str, list[Any]]:
        """A list a column, fit for strict JSON: NaN and infinities are None."""
        return {name: formatting.strict_json(self[name]) for name in self}

    def to_text(self, max_rows: int | None = 60) -> str:
        """The table for 80 columns. Past `max_rows`, only the first and last rows show."""
        cells = self._cells(max_rows)
        widths = [max(map(formatting.display_width, column)) for column in cells]
        is_snug = _line_width(widths, " ") <= formatting.WIDTH < _line_width(widths)
        gap = " " if is_snug else _GAP
        # Labels that still leave no room for the numbers get a line of their own.
        excess = _line_width(widths, gap) - formatting.WIDTH
        label = self._label_count - 1
        for _ in range(self._label_count):
            widest = widths.index(max(widths[: label + 1]))
            cut = min(max(excess, 0), widths[widest] - len(cells[widest][0]))
            widths[widest] -= cut
            excess -= cut
        lines = []
        for number, row in enumerate(zip(*cells, strict=True), -1):
            lines += ["-" * _line_width(widths, gap)] * (number in self._rules)
            line = ""
            for position, (cell, width) in enumerate(zip(row, widths, strict=True)):
                padding = width - formatting.display_width(cell)
                if padding < 0:
                    lines += formatting.wrap([line + cell], _GAP)
                    line = " " * (formatting.display_width(line) + width)
                elif position <= label:
                    line += cell + " " * padding
                else:
                    line += " " * padding + cell
                line += gap
            lines.append(line.rstrip())
        lines.insert(1, "-" * _line_width(widths, gap))
        for note in self.notes:
            lines += formatting.wrap(formatting.printable(note).split(" "))
        return "\n".join(lines)

    def to_html(self, max_rows: int | None = 60) -> str:
        """As `to_text`, for a notebook or a web page."""
        return markup.to_html(self._for_markup(max_rows))

    def to_markdown(self, path: _Path = None) -> str:
        """Every row as a pipe table, and then the notes. It is also written to `path`, if given."""
        return _written(markup.to_markdown(self._for_markup(None)), path)

    def to_latex(self, path: _Path = None) -> str:
        """As `to_markdown`, but a `tabular` that needs the package booktabs."""
        return _written(markup.to_latex(self._for_markup(None)), path)

    def to_csv(self, path: _Path = None) -> str:
        """The columns with all their digits, without the notes. `path` is as for `to_markdown`."""
        return _written(markup.to_csv({name: self[name] for name in self}), path)

    def _for_markup(self, max_rows: int | None) -> markup.Cells:
        columns = self._cells(max_rows)
        alignments: list[markup.Alignment] = [
            "left" if position < self._label_count else self._alignment
            for position in range(len(columns))
        ]
        rows = [list(map(str.strip, row)) for row in zip(*columns, strict=True)]
        rules = [row + 1 for row in self._rules]
        return markup.Cells(rows, alignments, rules, list(map(formatting.printable, self.notes)))

    @property
    def _label_count(self) -> int:
        """How many of the printed columns are labels."""
        return len(self._index)

    def text_width(self, max_rows: int | None = 60) -> int:
        """The width that the table needs to keep each row on one line."""
        widths = [max(map(formatting.display_width, column)) for column in self._cells(max_rows)]
        return _line_width(widths)

    def _cells(self, max_rows: int | None) -> list[list[str]]:
        """Each column as text, under its heading."""
        count = len(self)
        hidden = 0 if max_rows is None else max(count - max_rows, 0)
        head = (count - hidden + 1) // 2
        shown = np.r_[:head, head + hidden : count]
        columns: list[list[str]] = []
        for name in self:
            cells = self._format(name, shown)
            if hidden:
                cells.insert(head, "" if columns else f"({hidden:,} more)")
            columns.append([formatting.printable(self._headings.get(name, name)), *cells])
        return columns

    def _format(self, name: str, shown: NDArray[np.intp]) -> list[str]:
        array = self[name][shown]
        values = array.tolist()
        if name in self._index or array.dtype.kind not in "fiu":
            return [formatting.printable(label_text(value)) for value in values]
        style = _FORMATS.get(name, None if array.dtype.kind == "f" else formatting.format_count)
        partner = _PARTNERS.get(name)
        beside = self[partner][shown].tolist() if partner and partner in self._columns else []
        cells = list(map(style, values)) if style else formatting.format_column(values, beside)
        blank = name in self._sparse
        return ["" if blank and math.isnan(v) else c for v, c in zip(values, cells, strict=True)]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_columns": {name: self[name] for name in self}}

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self.to_html()


def label_text(label: Any) -> str:
    return ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _written(text: str, path: _Path) -> str:
    if path is not None:
        from ..data.files.overwriting import write_table

        write_table(path, text.encode())
    return text


def _line_width(widths: Sequence[int], gap: str = _GAP) -> int:
    return sum(widths) + len(gap) * (len(widths) - 1)


def read_only(values: Floats) -> Floats:
    # By keyword, as its stub has it, this call would be a twentieth of a small fit.
    values.setflags(False)  # type: ignore[call-arg]
    return values


def spread_rows(count: int, best: int) -> tuple[NDArray[np.intp], list[str]]:
    """A screenful of evenly spaced rows that includes the best, and a note if some are left out."""
    if count <= _SHOWN_ROWS + 1:
        return np.arange(count), []
    rows = np.union1d(np.linspace(0, count - 1, _SHOWN_ROWS).round().astype(int), best)
    return rows, [f"{len(rows)} of {count:,} rows are shown."]
