"""A sheet of a workbook. It is written out as text, so that all the rules for text hold."""

from __future__ import annotations

import csv
import io
import zipfile
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from ...errors import DataError
from ...extras import require
from ...names import find_name, suggestion
from ..base import Data
from ..options import TextOptions
from ..text.file import open_text

_MARKS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def holds_sheets(source: Path | BinaryIO) -> bool:
    """Whether a zip archive is a workbook."""
    start = None if isinstance(source, Path) else source.tell()
    try:
        with zipfile.ZipFile(source) as archive:
            return not _MARKS.isdisjoint(archive.namelist())
    except zipfile.BadZipFile:
        return False
    finally:
        if start is not None and not isinstance(source, Path):
            source.seek(start)


def open_sheet(source: Path | BinaryIO, options: TextOptions, name: str) -> Data:
    calamine = require("python_calamine", f"Reading the workbook {name}")
    try:
        content = source.read_bytes() if isinstance(source, Path) else source.read()
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose(book, options.sheet, name, calamine)
        rows = sheet.to_python()
    except calamine.CalamineError as error:
        raise DataError(f"{name} cannot be read as a workbook: {error}") from None
    text = io.StringIO()
    # Blank lines above keep the numbers in messages those of the sheet's rows.
    text.write("\n" * (sheet.start or [0])[0])
    decimal = options.decimal or ("," if options.thousands == "." else ".")
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([_cell(value, decimal) for value in row] for row in rows)
    as_text = replace(options, sep="\t", decimal=decimal, encoding=None)
    return open_text(io.BytesIO(text.getvalue().encode()), as_text, f"{name}, sheet {sheet.name!r}")


def _cell(value: Any, decimal: str) -> Any:
    """A sheet holds whole numbers as floats, and a year in the header must not become 2020.0."""
    if type(value) is timedelta:
        value /= timedelta(days=1)
    if type(value) is not float:
        return value
    return int(value) if value.is_integer() else str(value).replace(".", decimal)


def _choose(book: Any, wanted: str | int | None, name: str, calamine: Any) -> Any:
    names, read = book.sheet_names, partial(book.get_sheet_by_index, load_merged_cells=False)
    if wanted is None:
        kind, visible = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
        shown = [x.name for x in book.sheets_metadata if (x.typ, x.visible) == (kind, visible)]
        filled = [sheet for sheet in map(read, map(names.index, shown)) if sheet.height]
        if len(filled) != 1:
            listed = ", ".join(repr(sheet.name) for sheet in filled)
            raise DataError(
                f"{name} has the sheets {listed}. Choose one with sheet=."
                if filled
                else f"{name} is empty."
            )
        return filled[0]
    position = find_name(str(wanted), names) if isinstance(wanted, str) else None
    if position is None and str(wanted).isdecimal() and int(wanted) < len(names):
        position = int(wanted)
    if position is None:
        raise DataError(
            f"{name} has no sheet {wanted!r}. {suggestion(str(wanted), names, 'sheets')}"
        )
    return read(position)
