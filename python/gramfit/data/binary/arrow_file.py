"""What the readers of Parquet and Arrow files have in common."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ...errors import DataError
from ..options import TextOptions
from ..query import Query


class ArrowFile(Query):
    """A file for pyarrow, which left to itself might map it. A path is not held open."""

    size: int

    def __init__(self, source: Path | BinaryIO, options: TextOptions, name: str) -> None:
        import pyarrow as pa

        super().__init__(options, name)
        self._source: Any = source
        if type(source) is io.BytesIO:
            self._source = pa.BufferReader(source.getvalue())
        elif not isinstance(source, Path):
            # The readers of one file object must take turns, which sharing a wrapper makes them do.
            self._source = pa.PythonFile(source, "r")

    def _open_file(self) -> Any:
        import pyarrow as pa

        return pa.OSFile(bytes(self._source)) if isinstance(self._source, Path) else self._source


@contextmanager
def blaming(name: str, file_format: str) -> Iterator[None]:
    """Turns pyarrow's complaints into a DataError that names the file."""
    import pyarrow as pa

    try:
        yield
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        reason = " ".join(str(error).split())[:300]
        raise DataError(
            f"{name} cannot be read as {file_format}. It may be damaged or cut short: {reason}"
        ) from error
