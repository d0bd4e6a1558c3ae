"""One file of any format."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from .. import _core
from ..errors import DataError
from ..plan import Input
from .base import Column, Data, TextOptions

_SAMPLES = 16
_SAMPLE_BYTES = 4096


class File(Data):
    """A file on disk. It is opened anew for each use, so thousands of them cost little."""

    size: int

    def __init__(self, path: str, options: TextOptions) -> None:
        self.path = path
        self.options = options
        status = os.stat(path)
        self.identity = (status.st_dev, status.st_ino or os.path.realpath(path))
        self.size = status.st_size
        self._modified = status.st_mtime_ns
        self._peeked: Data | None = None

    def _reader(self) -> Data:
        if self._peeked is not None:
            return self._peeked
        with open(self.path, "rb") as file:
            return _choose_reader(file.read(8), Path(self.path), self.options, self.path)

    def columns(self) -> Sequence[Column]:
        self._peeked = self._reader()
        return self._peeked.columns()

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        return self._reader().open(inputs)

    def stored_type(self, name: str) -> Any:
        return self._reader().stored_type(name)

    def paths(self) -> Sequence[str]:
        return [self.path]

    def check_unchanged(self) -> None:
        now = os.stat(self.path)
        if (now.st_size, now.st_mtime_ns) != (self.size, self._modified):
            raise DataError(
                f"{self.path} changed while it was being read. Try again once it is complete."
            )

    def fingerprints(self) -> Sequence[tuple[str, str]]:
        """The digest covers the name, the size and samples of the bytes, but no folder or time:
        a job that is retried may have moved the file or fetched it again."""
        import hashlib

        *folders, name = Path(os.path.realpath(self.path)).parts
        partitions = [folder for folder in folders if "=" in folder]
        digest = hashlib.sha256(ascii((partitions, name, self.size)).encode())
        with open(self.path, "rb", buffering=0) as file:
            if self.size <= 4 * _SAMPLES * _SAMPLE_BYTES:
                digest.update(file.read())
            else:
                for sample in range(_SAMPLES):
                    file.seek((self.size - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
                    digest.update(file.read(_SAMPLE_BYTES))
        return [(self.path, digest.hexdigest()[:32])]


def open_path(path: str, options: TextOptions) -> Data:
    if stat.S_ISREG(os.stat(path).st_mode):
        return File(path, options)
    return open_file_object(open(path, "rb"), options, path)


def open_file_object(file: Any, options: TextOptions, name: str | None = None) -> Data:
    if name is None:
        name = file.name if isinstance(getattr(file, "name", None), str) else "the file"
    if isinstance(file, io.StringIO):
        file = io.BytesIO(file.read().encode(options.encoding or "utf-8"))
    elif isinstance(file, io.TextIOBase):
        raise DataError(f"{name} is open as text. Open it with mode 'rb', or give its path.")
    if getattr(file, "seekable", bool)():
        head = file.read(8)
        file.seek(-len(head), os.SEEK_CUR)
    else:
        head = file.peek(8) if hasattr(file, "peek") else b""
    return _choose_reader(head, file, options, name)


def _choose_reader(head: bytes, source: Path | BinaryIO, options: TextOptions, name: str) -> Data:
    from .text import TextFile

    return TextFile(source, options, name)
