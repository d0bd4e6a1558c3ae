"""Choosing the separator of a text file."""

from __future__ import annotations

import re

from ..base import TextOptions
from .header import SplitLines
from .options import BLANKS

HEAD_ROWS = 128
LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)")
_SEPARATORS = (",", "\t", ";", "|", BLANKS)


def split_at(text: bytes, separator: str, options: TextOptions) -> SplitLines:
    """The first rows, or more of them if those hold no numbers and may all be a preamble."""
    split = SplitLines(text, separator, HEAD_ROWS, options)
    may_be_all_preamble = split.is_full and "n" not in split.typical
    return SplitLines(text, separator, 16 * HEAD_ROWS, options) if may_be_all_preamble else split


def best_split(text: bytes, options: TextOptions) -> SplitLines:
    """The first rows, split at the separator that is given or that explains them best."""
    if options.sep is not None:
        return split_at(text, options.sep, options)
    first_line = line[0] if (line := LINE.match(text)) else b""
    in_first_line = [one for one in _SEPARATORS[:-1] if one.encode() in first_line]
    if len(in_first_line) == 1:
        split = split_at(text, in_first_line[0], options)
        if split.header == 0 and "n" in split.typical and split.fits(split.shapes[0]):
            return split
    splits = [
        split_at(text, one, options) for one in _SEPARATORS if one == "," or one.encode() in text
    ]
    best = max(splits, key=SplitLines.score)
    score = best.score()
    # A file of one column may have decimal commas, and spaces in its name or its values.
    if (
        b";" not in text
        and b"," not in first_line
        and not (best.header is not None and score.fits_top)
    ):
        single = split_at(text, ";" if b"," in text else ",", options)
        if single.typical == "n" and single.header is not None:
            return single
    is_prose = (
        best.separator == BLANKS
        and not score.has_numerals
        and not (score.fits_top and best.header == 0)
    )
    return splits[0] if is_prose or not score.is_wide else best
