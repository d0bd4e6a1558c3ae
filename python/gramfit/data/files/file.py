"""One file of any format."""

from __future__ import annotations

import io
import os
import stat
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from ... import _core
from ...errors import DataError
from ...names import find_name
from ...plan import Input
from ..base import WHOLE, Column, Data, Shard, Share
from ..chain import Stream, in_sequence
from ..options import TextOptions
from ..repeats.fingerprints import FileStatus
from ..repeats.recording import current_recorder
from .paths import changed
from .writing import version_of

_PARQUET, _NPY, _IPC_FILE, _IPC_STREAM = b"PAR1", b"\x93NUMPY", b"ARROW1\0\0", b"\xff" * 4
_XLS, _ZIP = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"
_HEAD_BYTES = 8
_BYTES_PER_SHARD = 1 << 28


class File(Data):
    """A file on disk. It is opened anew for each use, so thousands of them cost little.

    `name` is what messages call it, and `share` the stretch that a Dask task reads.
    """

    size: int
    _notes: Sequence[str] = ()

    def __init__(
        self, path: str, options: TextOptions, name: str | None = None, share: Share | None = None
    ) -> None:
        self.path = path
        self._options = options
        self._name = name or path
        self._share = share
        status = os.stat(path)
        self.identity: object = (status.st_dev, status.st_ino or os.path.realpath(path))
        self.size = status.st_size
        self._version: Any = version_of(path)
        self._peeked: Data | None = None

    def _source(self) -> Any:
        return Path(self.path)

    def _head(self, size: int) -> bytes:
        with open(self._source(), "rb", buffering=0) as file:
            return file.read(size)

    def status(self) -> FileStatus:
        return FileStatus.of(self.path)

    def _reopening(self) -> Callable[[Share], Data]:
        """For another process."""
        return partial(File, os.path.abspath(self.path), self._options, self._name)

    def _reader(self) -> Data:
        return self._peeked or _choose_reader(
            self._head(_HEAD_BYTES), self._source(), self._options, self._name, self._share or WHOLE
        )

    def columns(self) -> Sequence[Column]:
        self._peeked = self._reader()
        return self._peeked.columns()

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        recorder = current_recorder.get() if self._share is None else None
        if recorder is None:
            return self._open(inputs)
        if evidence := recorder.admit(self, self.status()):
            return recorder.watch(evidence, inputs, self._open(inputs))
        return iter(())

    def _open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        reader, self._peeked = self._reader(), None
        return self._noting(reader, reader.open(inputs))

    def _noting(self, reader: Data, sources: Iterator[_core.Source]) -> Iterator[_core.Source]:
        yield from sources
        self._notes = reader.notes()

    def notes(self) -> Sequence[str]:
        return self._notes

    def shards(self, inputs: Sequence[Input]) -> Sequence[Shard]:
        if (recorder := current_recorder.get()) is not None:
            if not (evidence := recorder.admit(self, self.status())):
                return []
            names = [column.name for column in self.columns()]
            own = [each for each in inputs if find_name(each.name, names) is not None]
            recorder.read_head(evidence, own, self._open(own))
        head = self._head(_HEAD_BYTES) if self.size > _BYTES_PER_SHARD else b""
        can_split = _is_parquet(head) or head.startswith(_NPY)
        total = -(-self.size // _BYTES_PER_SHARD) if can_split else 1
        return [Shard(partial(self._reopening(), Share(number, total))) for number in range(total)]

    def stored_type(self, name: str) -> Any:
        return self._reader().stored_type(name)

    def paths(self) -> Sequence[str]:
        return [self.path]

    def check_unchanged(self) -> None:
        if version_of(self.path) != self._version:
            raise changed(self.path)


def open_path(path: str, options: TextOptions) -> Data:
    if stat.S_ISREG(os.stat(path).st_mode):
        return File(path, options)
    pipe = open(path, "rb")  # noqa: SIM115 - It lives as long as the data does.
    data = open_file_object(pipe, options, path)
    weakref.finalize(data, pipe.close)
    return data


def open_file_object(file: Any, options: TextOptions, name: str | None = None) -> Data:
    if name is None:
        name = file.name if isinstance(getattr(file, "name", None), str) else "the file"
    if isinstance(file, io.StringIO):
        file, options = io.BytesIO(file.read().encode()), replace(options, encoding="utf-8")
    elif isinstance(file, io.TextIOBase):
        raise DataError(f"{name} is open as text. Open it with mode 'rb', or give its path.")
    if getattr(file, "seekable", bool)():
        start = file.tell()
        head = file.read(_HEAD_BYTES)
        file.seek(start)
        return _choose_reader(head, file, options, name)
    return _open_pipe(file, options, name)


def _open_pipe(file: Any, options: TextOptions, name: str) -> Data:
    head = b""
    while len(head) < _HEAD_BYTES and (more := file.read(_HEAD_BYTES - len(head))):
        head += more
    pipe = io.BufferedReader(_Rejoined(head, file))
    if head.startswith(_IPC_STREAM):
        from ..binary.ipc import read_pipe

        return Stream(in_sequence(read_pipe(pipe, name), options, name))
    if not _is_parquet(head) and not head.startswith((_NPY, _IPC_FILE, _XLS, _ZIP)):
        return _choose_reader(head, pipe, options, name)
    import shutil
    import tempfile

    # These formats are not read from start to end.
    copy = tempfile.TemporaryFile()  # noqa: SIM115 - It lives as long as the data does.
    shutil.copyfileobj(pipe, copy)
    copy.seek(0)
    data = _choose_reader(head, copy, options, name)
    weakref.finalize(data, copy.close)
    return data


class _Rejoined(io.RawIOBase):
    """A pipe with the bytes that were taken from it put back."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head = head
        # A buffered `read` that waits for more can miss a Ctrl-C that came between two of its own.
        self._read = getattr(rest, "read1", rest.read)

    def readable(self) -> bool:
        return True

    def readinto(self, into: Any) -> int:
        taken, self._head = self._head[: len(into)], self._head[len(into) :]
        taken = taken or self._read(len(into))
        into[: len(taken)] = taken
        return len(taken)


def _is_parquet(head: bytes) -> bool:
    """A text file may well start with a column named PAR1, but no control character follows."""
    return head.startswith(_PARQUET) and head[4:5] < b" " and head[4:5] not in b"\t\r\n"


def _choose_reader(
    head: bytes, source: Path | BinaryIO, options: TextOptions, name: str, share: Share = WHOLE
) -> Data:
    """A file's first bytes tell its format, whatever its name is."""
    if _is_parquet(head):
        from ..binary.parquet import ParquetFile

        return ParquetFile(source, options, name, share)
    if head.startswith(_NPY):
        from ..binary.npy import NpyFile

        return NpyFile(source, options, name, share)
    if head.startswith((_IPC_FILE, _IPC_STREAM)):
        from ..binary.ipc import IpcFile

        return IpcFile(source, options, name, has_footer=head == _IPC_FILE)
    if head.startswith((_XLS, _ZIP)):
        from ..binary.workbook import holds_sheets, open_sheet

        if head.startswith(_XLS) or holds_sheets(source):
            return open_sheet(source, options, name)
    from ..text.file import open_text

    return open_text(source, options, name)
