from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from ..plan import Floats, Input, Kind
from . import Source
from .types import Levels

_Chunks: TypeAlias = Iterator[tuple[bytes, int]]
_Finding: TypeAlias = tuple[Kind, Kind, bool, bool, str]

longest_record: int
most_fields: int

class Options:
    """The user's options for text, already checked. None leaves the matter to the text."""

    def __init__(
        self,
        sep: str | None,
        decimal: str | None,
        thousands: str,
        header: bool | None,
        skip_rows: int | None,
        date_format: str | None,
        na_values: Sequence[str] | None,
        n_rows: int | None,
        /,
    ) -> None:
        """A space as `sep` stands for any run of spaces and tabs."""
    @property
    def missing_numbers(self) -> list[float]: ...

class Format:
    """How to read some columns of one file."""

class Sniffer:
    """Finds a file's layout at once, and the kind and format of each column when asked."""

    offset: int
    """Of the first row, in the UTF-8 text."""
    rows: bytes | None
    """The text from `offset` on, if the file is short enough to have been read whole."""

    def __init__(
        self,
        look: Callable[[int, int], _Chunks],
        name: str,
        rereadable: bool,
        options: Options,
        look_ahead: int,
        /,
    ) -> None:
        """`look(offset, most_bytes)` gives the text without using it up.

        `look_ahead` is the most megabytes to look at in a stream.
        """
    def columns(self) -> list[tuple[str, int]]:
        """Each column's name and position."""
    def passed_over(self) -> tuple[str, str, str]:
        """The lines above the header, those under it, and any notes found under the table."""
    def find_kind(self, position: int, /) -> _Finding: ...
    def declare_category(self, position: int, /) -> None:
        """Numbers further down are then no error."""
    def has_late_word(self, position: int, /) -> bool:
        """Whether a stream has one as far as can be seen. A file is read again if it has one."""
    def format(self, inputs: Sequence[Input], positions: Sequence[int], /) -> Format: ...

def kind_in_frame(stretches: Iterable[Levels], options: Options, /) -> _Finding:
    """Of a column of text. It takes only as many stretches as it needs."""

def kind_of_distinct(values: Sequence[str], /) -> _Finding:
    """Of values that are all known, such as the keys of folders: any misfit makes them text."""

def parse(
    texts: Sequence[str], kind: Kind, options: Options, examples: Sequence[str], unit: str, /
) -> tuple[Floats, dict[int, str]]:
    """The values, NaN where missing, and by position why a text has none: "is not a number.".

    `examples`, from the column's start, settle the decimal mark and the order of day and month.
    """

def label(
    texts: Sequence[str], kind: Kind, options: Options, examples: Sequence[str], /
) -> tuple[list[str | None], list[int], dict[int, str]]:
    """The labels, None where missing; where words stand among values; and the faults."""

def file_source(path: Path, offset: int, size: int, format: Format, block_bytes: int, /) -> Source:
    """Plain UTF-8, from `offset` on. It is an error if the file ends before `size`."""

def stream_source(chunks: _Chunks, format: Format, block_bytes: int, /) -> Source:
    """Each chunk comes with the progress so far. An EOFError is reported with its line."""
