"""JSON Lines: an object on each line. polars parses them, a stretch of lines at a time."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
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
# Passes over strings whole. It matches wherever it starts, so its time is linear.
_UP_TO_NAN = re.compile(rb'((?:[^"N]++|N(?!aN)|"(?:[^"\\\n]++|\\.)*+"?)*+)(NaN|\Z)')


class JsonLines(Query):
    """The columns are the keys of the first stretch. A key that a line lacks is missing."""

    def __init__(self, content: Content, options: TextOptions, name: str) -> None:
        super().__init__(options, name)
        self._polars = require("polars", f"Reading the JSON Lines of {name}")
        self._content = content
        self.rereadable, self.size = content.rereadable, content.size

    @cached_property
    def schema(self) -> Frame:
        lines, first, _ = next(self._stretches(self._content.look(0)))
        empty = self._unquoted(self._parse(lines, first), lines).clear()
        return in_memory(empty).placed(self.options, self.name)

    def scan(self, positions: Sequence[int]) -> Iterator[Frame]:
        return self._tables(self._content.look(0), positions)

    def read(self, positions: Sequence[int]) -> Iterator[Frame]:
        return self._tables(self._content.read(0), positions)

    def _tables(self, chunks: Chunks, positions: Sequence[int]) -> Iterator[Frame]:
        names, polars = [self.schema.names[position] for position in positions], self._polars
        for lines, first, size in self._stretches(chunks):
            frame = self._parse(lines, first)
            lacking = [name for name in names if name not in frame.columns]
            filled = frame.with_columns(polars.lit(None).alias(name) for name in lacking)
            table = in_memory(self._unquoted(filled[names], lines))
            table.size, table.is_empty_text_missing = size, True
            yield table

    def _stretches(self, chunks: Chunks) -> Iterator[tuple[bytes, int, int]]:
        """Whole lines, the number of the first, and their bytes in the file."""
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
                    yield _with_null_for_nan(lines), line, done - reported
                    reported = done
                line += lines.count(b"\n")
        except EOFError as error:
            raise DataError(f"{self.name}, after line {line:,}: {error}") from None

    def _parse(self, lines: bytes, first: int) -> Any:
        polars = self._polars
        with suppress(polars.exceptions.PolarsError):
            return polars.read_ndjson(lines, infer_schema_length=None)
        # A line is at fault, or some key has values of no one type. polars does not say which.
        types = {key: self._type_for(x) for key, x in self._classes(lines, first).items()}
        try:
            frame = polars.read_ndjson(
                lines, schema={k: x or polars.String for k, x in types.items()}
            )
        except polars.exceptions.PolarsError as error:
            raise _not_json_lines(self.name, error) from None
        nested = polars.lit(None, polars.List(polars.Null))
        return frame.with_columns(nested.alias(key) for key, x in types.items() if x is None)

    def _classes(self, lines: bytes, first: int) -> dict[str, set[type]]:
        """Those of each key's values."""
        decode, classes = json.JSONDecoder(parse_constant=_refuse_constant).decode, defaultdict(set)
        for number, line in enumerate(lines.split(b"\n"), first):
            try:
                if not isinstance(row := decode(line.decode().strip() or "{}"), dict):
                    raise ValueError("this is not an object")
            except (ValueError, RecursionError) as error:
                place = f"{self.name}, line {number:,},"
                raise _not_json_lines(place, getattr(error, "msg", error)) from None
            for key, value in row.items():
                classes[key].add(type(value))
        return classes

    def _type_for(self, classes: set[type]) -> Any:
        """None for a key that cannot be modelled."""
        polars, classes = self._polars, classes - {type(None)}
        if str in classes:
            return polars.String
        fitting: list[tuple[set[type], Any]] = [
            (set(), polars.Null),
            ({bool}, polars.Boolean),
            ({int}, polars.Int128),
            ({int, float}, polars.Float64),
        ]
        return next((kind for held, kind in fitting if classes <= held), None)

    def _unquoted(self, frame: Any, lines: bytes) -> Any:
        """polars makes text of a key's numbers if some are in quotes. They become numbers again."""
        polars, numerals = self._polars, {}
        for column in frame.select(polars.col(polars.String)):
            casts = (column.cast(kind, strict=False) for kind in (polars.Int64, polars.Float64))
            numbers = next((x for x in casts if x.null_count() == column.null_count()), None)
            if numbers is not None:
                numerals[column.name] = numbers
        if not numerals:
            return frame
        schema = dict.fromkeys(numerals, polars.Float64)
        bare = polars.read_ndjson(lines, schema=schema, ignore_errors=True)
        return frame.with_columns(numerals[column.name] for column in bare if column.count())


def _with_null_for_nan(lines: bytes) -> bytes:
    """Python's `json` writes a missing number as NaN, which polars refuses."""
    if b"NaN" not in lines:
        return lines
    return _UP_TO_NAN.sub(lambda found: found[1] + (found[2] and b"null"), lines)


def _refuse_constant(name: str) -> None:
    """Python's `json` reads Infinity."""
    raise ValueError(f"JSON has no {name}, and a missing value is null")


def _not_json_lines(place: str, reason: object) -> DataError:
    return DataError(
        f"{place} is not JSON Lines, which has one whole object on each line "
        f"({str(reason)[:200]}). Read other JSON with pandas or polars."
    )
