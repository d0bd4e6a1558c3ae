"""JSON Lines: an object on each line. polars parses them, a stretch of lines at a time."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from ...errors import DataError
from ...extras import require
from ..frames.frame import Frame
from ..options import TextOptions
from ..query import Query, in_memory
from .content import Chunks, Content

_STRETCH_BYTES = 1 << 23
_MARK = b"\xef\xbb\xbf"


class JsonLines(Query):
    """The columns are the keys of the first stretch. A key that a line lacks is missing."""

    def __init__(self, content: Content, options: TextOptions, name: str) -> None:
        super().__init__(options, name)
        self._polars = require("polars", f"Reading the JSON Lines of {name}")
        self._content = content
        self.rereadable, self.size = content.rereadable, content.size

    @cached_property
    def schema(self) -> Frame:
        first, _ = next(self._parsed(self._content.look(0)))
        return in_memory(first.clear()).placed(self.options, self.name)

    def scan(self, positions: Sequence[int]) -> Iterator[Frame]:
        return self._tables(self._content.look(0), positions)

    def read(self, positions: Sequence[int]) -> Iterator[Frame]:
        return self._tables(self._content.read(0), positions)

    def _tables(self, chunks: Chunks, positions: Sequence[int]) -> Iterator[Frame]:
        names, polars = [self.schema.names[position] for position in positions], self._polars
        for frame, size in self._parsed(chunks):
            lacking = [name for name in names if name not in frame.columns]
            filled = frame.with_columns(polars.lit(None).alias(name) for name in lacking)
            table = in_memory(filled[names])
            table.size = size
            yield table

    def _parsed(self, chunks: Chunks) -> Iterator[tuple[Any, int]]:
        """Each stretch as a frame, and its bytes in the file."""
        text, line, reported, used = bytearray(), 1, 0, 0
        try:
            for chunk, used in chain(chunks, [(b"", -1)]):
                text += chunk
                if chunk and (len(text) < _STRETCH_BYTES or b"\n" not in chunk):
                    continue
                end = text.rfind(b"\n") + 1 if chunk else len(text)
                lines, text = bytes(text[:end]).removeprefix(_MARK), text[end:]
                if lines.strip():
                    done = used if chunk else self.size or reported
                    yield self._parse(lines, line), done - reported
                    reported = done
                line += lines.count(b"\n")
        except EOFError as error:
            raise DataError(f"{self.name}, after line {line:,}: {error}") from None

    def _parse(self, lines: bytes, first: int) -> Any:
        try:
            frame = self._polars.read_ndjson(io.BytesIO(lines), infer_schema_length=None)
        except self._polars.exceptions.PolarsError as error:
            raise DataError(
                f"{self.name}{_first_fault(lines, first)} is not JSON Lines, which has one whole "
                f"object on each line ({str(error)[:200]}). Read other JSON with pandas or polars."
            ) from None
        return frame.with_columns(self._partly_quoted(frame, lines))

    def _partly_quoted(self, frame: Any, lines: bytes) -> Iterator[Any]:
        """Columns of numbers, of which some are in quotes. polars makes text of them all."""
        polars = self._polars
        for column in frame.select(polars.col(polars.String)):
            casts = (column.cast(kind, strict=False) for kind in (polars.Int64, polars.Float64))
            numbers = next((x for x in casts if x.null_count() == column.null_count()), None)
            if numbers is not None:
                schema = {column.name: polars.Float64}
                bare = polars.read_ndjson(io.BytesIO(lines), schema=schema, ignore_errors=True)
                if bare.to_series().count():
                    yield numbers


def _first_fault(lines: bytes, first: int) -> str:
    import json

    for number, line in enumerate(lines.split(b"\n"), first):
        try:
            # Python writes and reads NaN, which JSON lacks, and which `int` refuses.
            if line.strip() and not isinstance(json.loads(line, parse_constant=int), dict):
                raise ValueError
        except ValueError:
            return f", line {number:,},"
    return ""
