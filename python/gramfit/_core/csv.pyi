from collections.abc import Iterator, Sequence
from pathlib import Path

from ..plan import Floats, Kind, Role
from . import Source

longest_record: int
most_fields: int

class ColumnFormat:
    """How to read one column."""

    doubtful_word: str
    """If set, it is an error for this text column to turn into numbers further down."""
    doubtful_line: int
    strict_in: str | None
    """If set, a word among levels that are values raises CodesAreText, which names this file."""

    def __init__(self, name: str, position: int, kind: Kind, role: Role, /) -> None: ...
    def set_numbers(self, decimals: str, thousands: str, is_settled: bool, /) -> None:
        """The decimal marks allowed, and the mark of thousands or "" for any usual one.

        Unless `is_settled`, a value that the other decimal mark would change is an error.
        """
    def set_unicode_form(self, form: str, /) -> None: ...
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

class WordCounts:
    """Of distinct words, other than markers of missing values, and of the rows that hold them."""

    distinct: int
    first: str
    are_booleans: bool
    dates: int
    amounts: int
    """Numbers with a unit or a currency."""
    amount_rows: int
    others: int
    """Neither amounts nor a spreadsheet's errors."""
    other_rows: int

class Tally:
    """What some of a column's values are. A word is no number under either decimal mark."""

    numbers: int
    distinct_numbers: int
    distinct_words: int
    points: int
    """Numbers only if the mark is a point, such as 1.5 and 1,234,567."""
    commas: int
    points_in_doubt: int
    """Numbers that differ between the marks, such as 1.234."""
    commas_in_doubt: int
    has_decimal_marks: bool
    formatted: int
    """Numbers that no code would look like, such as 2,5."""

    def __init__(self, texts: Sequence[str] = (), counts: Sequence[int] = ()) -> None: ...
    def words(self) -> list[str]: ...
    def merge(self, other: Tally, /) -> None: ...
    def count_words(self, markers: Sequence[str], dates: Sequence[str], /) -> WordCounts: ...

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
    def tally(self, position: int, first_row: int, most_rows: int, /) -> Tally: ...

def tally_next_part(source: Source, /) -> Tally | None:
    """Of a source whose first column is verbatim. None at its end."""

def count_dates(texts: Sequence[str], patterns: Sequence[str], /) -> int: ...
def parse(
    texts: Sequence[str], column: ColumnFormat, missing: MissingFormat, /
) -> tuple[Floats, dict[int, str]]:
    """The values, and for each text that has none the reason, as in "is not a number."."""

def label(
    texts: Sequence[str], column: ColumnFormat, missing: MissingFormat, /
) -> tuple[list[str | None], list[int], dict[int, str]]:
    """The labels, None where missing; where words stand among values; and the faults."""

def file_source(path: Path, offset: int, size: int, format: Format, block_bytes: int, /) -> Source:
    """Plain UTF-8, from `offset` on. It is an error if the file ends before `size`."""

def stream_source(
    chunks: Iterator[tuple[bytes, int]], format: Format, block_bytes: int, /
) -> Source:
    """Each chunk comes with the progress so far. An EOFError is reported with its line."""
