"""How a file is laid out: its separator, its names, and where its rows start."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass

from ... import _core
from ...errors import DataError
from ...names import numbered
from ..base import TextOptions
from .content import Content
from .header import SplitLines
from .separator import HEAD_ROWS, LINE, best_split, split_at

_HEAD_BYTES = 33 << 10  # growing by eights, it then just passes the longest line
_WIDE_HEAD_BYTES = 2 << 20
_LIMIT = f"limit of {_core.csv.longest_record >> 20} MB"
# Blank lines too. A row may itself start with #N/A, a rank such as #1, or a colour.
_COMMENTS = re.compile(
    rb"(?:[ \t]*+(?:(?:#(?!N/A|\d|[0-9a-fA-F]{6}\b)|// )[^\r\n]*+)?(?:\r\n?|\n))*+"
)
_NAME_WITH_HASH = re.compile(rb"#([,;|\t]| of )")


@dataclass(frozen=True)
class TextLayout:
    """`names` has one for each field of a row. It is empty where the header gives none."""

    separator: str
    names: list[str]
    offset: int
    """Of the first row, in the UTF-8 text."""
    first_line: int
    sample: _core.csv.Sample
    first_sample_row: int
    rows: bytes | None
    """The text from `offset` on, if the file is short enough to have been read whole."""
    is_sampled_whole: bool


def find_layout(content: Content, options: TextOptions) -> TextLayout:
    size = _HEAD_BYTES
    while True:
        text, is_whole = content.head(0, size)
        _refuse_binary(text, content.name)
        if is_whole and not text.endswith(b"\n"):
            text += b"\n"
        start, comment = _skip_comments(text, options)
        if start > _core.csv.longest_record:
            raise DataError(f"{content.name}: the lines above the header pass the {_LIMIT}.")
        split = best_split(text[start:], options)
        if is_whole or _has_read_enough(split, size):
            break
        size = min(8 * size, size + _core.csv.longest_record)

    if not split.rows:
        raise DataError(_explain_empty(content.name, text, start, is_whole, options))
    names = _names(split, comment)
    if len(names) > _core.csv.most_fields:
        raise DataError(
            f"{content.name} has more than the limit of {_core.csv.most_fields:,} columns."
        )
    if re.search("[\udc80-\udcff]", "".join(names)):
        raise DataError(
            f"{content.name}: the header is not UTF-8. Give the file's encoding, such as "
            "encoding='cp1252'."
        )
    offset = start + (split.sample.span(split.first_row - 1)[1] if split.first_row else 0)
    return TextLayout(
        split.separator,
        names,
        offset,
        line_at(text, offset),
        split.sample,
        split.first_row,
        text[offset:] if is_whole else None,
        is_whole and not split.is_full,
    )


def line_at(text: bytes, offset: int) -> int:
    feeds, returns, pairs = (text.count(end, 0, offset) for end in (b"\n", b"\r", b"\r\n"))
    return 1 + feeds + returns - pairs


def _refuse_binary(text: bytes, name: str) -> None:
    if text.count(b"\0", 0, 1024) > 2:
        raise DataError(
            f"{name} is not UTF-8 text. If it is text, give its encoding, such as "
            "encoding='utf-16'. If it is a spreadsheet or an archive, save its table as CSV."
        )


def _skip_comments(text: bytes, options: TextOptions) -> tuple[int, bytes | None]:
    """Where the text starts after skipped lines and comments, and the last of the comments."""
    start = len(codecs.BOM_UTF8) if text.startswith(codecs.BOM_UTF8) else 0
    if skipped := options.skip_rows:
        lines = re.compile(rb"(?:%b){%d}+" % (LINE.pattern, min(skipped, len(text) + 1)))
        if (match := lines.match(text, start)) is None:
            return len(text), None
        start = match.end()
    match = _COMMENTS.match(text, start)
    assert match is not None
    comments = match[0].rstrip()
    last = comments[max(comments.rfind(b"\n"), comments.rfind(b"\r")) + 1 :]
    return match.end(), last.lstrip(b" ") + b"\n" if last else None


def _has_read_enough(split: SplitLines, size: int) -> bool:
    """Whether to stop reading: there are rows to judge by, or a line is already too long."""
    rows = len(split.sample)
    if rows >= (HEAD_ROWS // 2 if size < _WIDE_HEAD_BYTES else 2):
        return True
    unfinished = len(split.text) - (split.sample.span(rows - 1)[1] if rows else 0)
    return unfinished > _core.csv.longest_record


def _names(split: SplitLines, comment: bytes | None) -> list[str]:
    if split.header is not None:
        names = split.sample.row(split.header)
        return ["", *names] if split.has_row_names else _without_trailing(names, split)
    if comment is not None and (names := _names_in_comment(comment, split)):
        return names
    names = list(numbered("x", len(split.shapes[split.first_row])))
    return _without_trailing(names, split)


def _names_in_comment(comment: bytes, split: SplitLines) -> list[str]:
    """The names in a comment that is really the header, as NumPy writes it, or else none."""
    if split.options.header is False:
        return []
    line = comment if _NAME_WITH_HASH.match(comment) else comment.lstrip(b"#/ ")
    above = split_at(line, split.separator, split.options)
    if above.rows and not split.fits(above.shapes[0]):
        above = split_at(comment.lstrip(b"#/ \t"), split.separator, split.options)
    return above.sample.row(0) if above.rows and split.fits(above.shapes[0]) else []


def _without_trailing(names: list[str], split: SplitLines) -> list[str]:
    """Separators at the ends of the lines make no columns."""
    shapes = set(split.shapes[split.header or 0 :])
    return names[: max(len(shape.rstrip("-")) for shape in shapes)]


def _explain_empty(name: str, text: bytes, start: int, is_whole: bool, options: TextOptions) -> str:
    rest = text[start:]
    place = f"{name}, line {line_at(text, start)}"
    if not is_whole and not LINE.match(rest):
        return f"{place}: the line is longer than the {_LIMIT}."
    if b'"' in rest.replace(b'""', b""):
        return f"{place}: a quote is not closed."
    if not is_whole:
        return f"{name} starts with nothing but empty rows. Give skip_rows."
    return f"{name} is empty{' after skip_rows' if options.skip_rows else ''}."
