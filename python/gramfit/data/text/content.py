"""A file's text as UTF-8 bytes, which can be looked at before they are read."""

from __future__ import annotations

import codecs
import io
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from ...errors import DataError
from .compression import SIGNATURE_BYTES, compression_of, decompress

Chunks: TypeAlias = Iterator[tuple[bytes, int]]
"""Some bytes, each time with the count of the file's own bytes used so far."""

_CHUNK_BYTES, _START_BYTES = 1 << 18, 1 << 10


class Content:
    """A stream that cannot go back keeps what has been looked at, until it is read."""

    def __init__(
        self, source: Path | BinaryIO, encoding: str | None, name: str, skip_footer: int = 0
    ) -> None:
        self._name = name
        self._source = source
        self._encoding, self._skip_footer = encoding, skip_footer
        self._start = 0
        self._kept: deque[tuple[bytes, int]] = deque()
        self._stream: Chunks | None = None
        self._is_spent = False
        self._fault: EOFError | None = None
        self.size: int | None = None
        self.plain_path: Path | None = None
        """Once looked at, the path of a file that the core can read as it is."""
        if isinstance(source, Path):
            self.size = source.stat().st_size
        elif _can_seek(source):
            self._start = source.tell()
            source.seek(0, io.SEEK_END)
            self.size = source.tell() - self._start
            source.seek(self._start)
        else:
            self._stream = self._decoded(_FileView(source, None), _CHUNK_BYTES)

    @property
    def rereadable(self) -> bool:
        return self._stream is None

    def start(self) -> bytes:
        """The first few bytes. Damage is left for the reader to report."""
        with suppress(EOFError):
            for chunk, _ in self.look(0, _START_BYTES):
                return chunk
        return b""

    def look(self, offset: int, most_bytes: int = _CHUNK_BYTES) -> Chunks:
        """The text from `offset` on, in chunks of at most so many bytes, without using it up."""
        if self._stream is None:
            return _skip(self._from_start(min(most_bytes, _CHUNK_BYTES)), offset)
        self._refuse_if_spent()
        return _skip(self._keeping(self._stream), offset)

    def read(self, offset: int) -> Chunks:
        if self._stream is None:
            return self.look(offset)
        self._refuse_if_spent()
        self._is_spent = True
        return _skip(self._draining(self._stream), offset)

    def _refuse_if_spent(self) -> None:
        if self._is_spent:
            raise DataError(f"{self._name} can be read only once. Save it to a file first.")

    def _keeping(self, stream: Chunks) -> Chunks:
        for index in count():
            if index == len(self._kept):
                if (pair := self._next(stream)) is None:
                    return
                self._kept.append(pair)
            yield self._kept[index]

    def _draining(self, stream: Chunks) -> Chunks:
        while self._kept:
            yield self._kept.popleft()
        yield from iter(partial(self._next, stream), None)

    def _next(self, stream: Chunks) -> tuple[bytes, int] | None:
        """A generator that has failed would seem to have ended."""
        if self._fault is not None:
            raise self._fault
        try:
            return next(stream, None)
        except EOFError as error:
            self._fault = error
            raise

    def _from_start(self, chunk_bytes: int) -> Chunks:
        if isinstance(self._source, Path):
            with open(self._source, "rb", buffering=0) as file:
                yield from self._decoded(_FileView(file, 0, self.size), chunk_bytes)
        else:
            yield from self._decoded(_FileView(self._source, self._start, self.size), chunk_bytes)

    def _decoded(self, reader: _FileView, chunk_bytes: int) -> Chunks:
        chunks: Iterator[bytes] = iter(lambda: reader.read(chunk_bytes), b"")
        if compression := compression_of(reader.peek(SIGNATURE_BYTES)):
            chunks = decompress(reader, compression, self._name, chunk_bytes)
        elif isinstance(self._source, Path) and self._encoding is None and not self._skip_footer:
            self.plain_path = self._source
        if self._encoding is not None:
            chunks = map(str.encode, codecs.iterdecode(chunks, self._encoding))
        if self._skip_footer:
            chunks = _without_last_lines(chunks, self._skip_footer)
        try:
            for chunk in chunks:
                yield chunk, reader.tell()
        except UnicodeError as error:
            raise EOFError(f"the text is not in encoding={self._encoding!r} ({error}).") from None


def _can_seek(file: Any) -> bool:
    """A decompressing file claims to seek, but does so by reading everything."""
    is_direct = not type(file).__module__.endswith(("gzip", "bz2", "lzma", "zipfile", "zstdfile"))
    return is_direct and bool(getattr(file, "seekable", bool)())


def _without_last_lines(chunks: Iterator[bytes], count: int) -> Iterator[bytes]:
    """Blank lines at the very end do not count."""
    held = b""
    for chunk in chunks:
        held += chunk
        text = held.rstrip()
        above, *last = text.rsplit(b"\n" if b"\n" in text else b"\r", count)
        if len(last) == count:
            yield held[: len(above) + 1]
            held = held[len(above) + 1 :]


def _skip(chunks: Chunks, offset: int) -> Chunks:
    for chunk, used in chunks:
        if offset < len(chunk):
            yield chunk[offset:], used
        offset = max(0, offset - len(chunk))


class _FileView:
    """A view of a binary file with a position of its own. `start` is None if it cannot seek."""

    def __init__(self, file: Any, start: int | None, size: int | None = None) -> None:
        self._file = file
        self._start = start
        self._size = size or 0
        self._position = 0
        self._peeked = b""

    def peek(self, size: int) -> bytes:
        """The first bytes. It must come before any `read`."""
        start = b""
        while len(start) < size and (more := self.read(size - len(start))):
            start += more
        self._peeked, self._position = b"" if self.seekable() else start, 0
        return start

    def read(self, size: int = -1) -> bytes:
        if self._peeked:
            chunk, self._peeked = self._peeked[:size], self._peeked[size:]
        else:
            if self._start is not None:
                self._file.seek(self._start + self._position)
            chunk = self._file.read(size)
            if not isinstance(chunk, bytes | bytearray):
                raise EOFError("it gives no bytes. Open it with mode 'rb', or give its path.")
            if size and not chunk and self._position < self._size:
                raise EOFError("the file was cut short while it was being read.")
        self._position += len(chunk)
        return bytes(chunk)

    def readinto(self, buffer: memoryview) -> int:
        chunk = self.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def seekable(self) -> bool:
        return self._start is not None

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("the file is too short")
        self._position = position
        return position

    def tell(self) -> int:
        return self._position
