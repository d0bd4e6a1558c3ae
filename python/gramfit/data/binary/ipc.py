"""Arrow IPC files (Feather) and streams."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from ...extras import require
from ..frames.arrow import ArrowTables
from ..frames.frame import Frame
from ..options import TextOptions
from .arrow_file import ArrowFile, blaming

_FORMAT = "Arrow IPC"


class IpcFile(ArrowFile):
    """A file that can seek. With `has_footer` its unused columns are never read."""

    def __init__(
        self, source: Path | BinaryIO, options: TextOptions, name: str, *, has_footer: bool
    ) -> None:
        self._ipc = require("pyarrow.ipc", f"Reading the Arrow file {name}")
        super().__init__(source, options, name)
        self._start = 0 if isinstance(source, Path) else source.tell()
        self._has_footer = has_footer
        self.size = self._open_file().size()

    def _reader(self, positions: Sequence[int] | None = None) -> tuple[Any, Any]:
        file = self._open_file()
        file.seek(self._start)
        options = self._ipc.IpcReadOptions(included_fields=positions)
        open_reader = self._ipc.open_file if self._has_footer else self._ipc.open_stream
        return file, open_reader(file, options=options)

    @cached_property
    def schema(self) -> Frame:
        with blaming(self.name, _FORMAT):
            schema = self._reader()[1].schema
            return ArrowTables.without_rows(schema).placed(self.options, self.name)

    def scan(self, positions: Sequence[int]) -> Iterator[Frame]:
        with blaming(self.name, _FORMAT):
            file, reader = self._reader(list(positions))
            count = reader.num_record_batches if self._has_footer else 0
            batches = map(reader.get_batch, range(count)) if self._has_footer else reader
            reported = 0
            for number, table in enumerate(_checked(batches), 1):
                done = self.size * number // count if count else file.tell()
                table.size, reported = done - reported, done
                yield table


def read_pipe(file: BinaryIO, name: str) -> Iterator[Frame]:
    """The tables of an IPC stream that can be read only once, after an empty one."""
    ipc = require("pyarrow.ipc", f"Reading an Arrow stream from {name}")
    with blaming(name, _FORMAT):
        reader = ipc.open_stream(file)
        yield ArrowTables.without_rows(reader.schema)
        yield from _checked(reader)


def _checked(batches: Iterator[Any]) -> Iterator[Frame]:
    for batch in batches:
        # The reader trusts a file's offsets, and so does the core.
        batch.validate(full=True)
        yield ArrowTables(batch).read()
