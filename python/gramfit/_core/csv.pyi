from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from ..plan import Floats, Kind, Role
from . import Source

_Tally: TypeAlias = tuple[dict[str, int], int, int, int, int, int, int]
"""The fields of `sources.text.tally.Tally`, in order."""

longest_record: int
most_fields: int

class ColumnFormat:
    """How to read one column."""

    doubtful_word: str
    """If set, it is an error for this text column to turn into numbers further down."""
    doubtful_line: int

    def __init__(self, name: str, position: int, kind: Kind, role: Role, /) -> None: ...
    def set_numbers(self, decimals: str, thousands: str, is_settled: bool, /) -> None:
        """The decimal marks allowed, and the mark of thousands or "" for any usual one.

        Unless `is_settled`, a value that the other decimal mark would change is an error.
        """
    def set_dates(self, patterns: Sequence[str], rivals: Sequence[str], /) -> None:
        """The first of `patterns` that matches is right. Otherwise the `rivals` must agree."""

class MissingFormat:
    def __init__(
        self, in_values: Sequence[str], in_text: Sequence[str], quotes_protect_text: bool, /
    ) -> None: ...

class Format:
    def __init__(
        self,
        name: str,
        separator: str,
        fields: int,
        first_line: int,
        columns: Sequence[ColumnFormat],
        missing: MissingFormat,
        /,
    ) -> None:
        """A space as `separator` stands for any run of spaces and tabs."""

class Sample:
    """The first whole records of some text, split as the reader would split them."""

    def __init__(self, text: bytes, separator: str, most_rows: int, /) -> None: ...
    def __len__(self) -> int: ...
    def shapes(self, markers: Sequence[str], /) -> list[str]:
        """For each row a letter a field: n (numeral), w (word), m (marker) or - (empty).

        A row with nothing in it has no letters.
        """
    def span(self, row: int, /) -> tuple[int, int]:
        """Where a row starts, and where the next does."""
    def row(self, row: int, /) -> list[str]:
        """Bytes that are not UTF-8 become lone surrogates."""
    def column(self, position: int, /) -> list[str]:
        """A text for each row, without quotes or padding."""
    def tally(self, position: int, first_row: int, most_rows: int, /) -> _Tally: ...

def tally(texts: Sequence[str], /) -> _Tally: ...
def tally_next_part(source: Source, /) -> _Tally | None:
    """Of a source whose first column is verbatim. None at its end."""

def count_dates(texts: Sequence[str], patterns: Sequence[str], /) -> int: ...
def parse(
    texts: Sequence[str], column: ColumnFormat, missing: MissingFormat, /
) -> tuple[Floats, dict[int, str]]:
    """The values, and for each text that has none the reason, as in "is not a number."."""

def file_source(path: Path, offset: int, size: int, format: Format, block_bytes: int, /) -> Source:
    """Plain UTF-8, from `offset` on. It is an error if the file ends before `size`."""

def stream_source(
    chunks: Iterator[tuple[bytes, int]], format: Format, block_bytes: int, /
) -> Source:
    """Each chunk comes with the progress so far. An EOFError is reported with its line."""
