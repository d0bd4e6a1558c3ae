from collections.abc import Sequence

from . import Source

class RowSketch:
    """See cpp/columns/row_sketch.hpp."""

    @property
    def rows(self) -> int: ...
    @property
    def checksum(self) -> int: ...
    @property
    def runs(self) -> list[int]: ...
    def head(self, rows: int, left_out: int, step: int, /) -> tuple[bytes, int, int]:
        """Of the first rows without `[left_out::step]` (with all, if `left_out` is -1): their
        hashes, the count of distinct responses up to 16, and how often the response changes."""

def sketched_source(source: Source, columns: Sequence[int], sketch: RowSketch, /) -> Source:
    """`source`, whose rows go into `sketch` as they are read. `columns[0]` is the response."""

def decode_part(source: Source, /) -> bool:
    """Decodes the next part and lets go of it. False at the end."""
