"""One remote object of any format."""

from __future__ import annotations

import io
import os
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ... import _core
from ...errors import DataError
from ...plan import Input
from ..base import Data, Share
from ..files.file import File
from ..files.paths import changed
from ..options import TextOptions
from ..repeats.fingerprints import SAMPLED_BYTES, FileStatus
from .blocks import (
    AHEAD_BYTES,
    END_BYTES,
    LARGEST_BLOCK,
    REQUEST_BYTES,
    Block,
    BlockReader,
    Blocks,
    Span,
    in_order,
)
from .listing import REQUESTS_AT_ONCE, Listing
from .url import Url

_PAUSES = (0.05, 0.5, 2)
_FILES_AHEAD = REQUESTS_AT_ONCE // 2  # Each may wait in the pool for a request of its own.


class RemoteFile(File):
    """`following` are the objects that will be read next, which are opened meanwhile."""

    def __init__(
        self, listing: Listing, key: str, options: TextOptions, share: Share | None = None
    ) -> None:
        self._listing = listing
        self._url = listing.url if listing.is_single else listing.url.at(key)
        self._version = listing.versions[key]
        self.path = self._name = self._url.name
        self.identity = key, self.path
        self._options, self._share, self._peeked = options, share, None
        self._length: int = self._version[0]
        self.following: Sequence[RemoteFile] = ()
        self._preparing: Future[None] | None = None
        self._held: list[tuple[int, bytes]] | None = None
        self._bytes_in_use: int | None = None
        self._copy = (
            self._download() if self._url.is_on_the_web and not self._has_ranges() else None
        )
        self.size = self._length = self._copy.stat().st_size if self._copy else self._length

    def _has_ranges(self) -> bool:
        with suppress(DataError), self._url.reporting("read"):
            if (self._length or 0) > 1:
                with self._url.store.open(
                    self._url.key, cache_type="none", size=self._length
                ) as file:
                    file.seek(1)
                    return len(file.read(1)) == 1
        return False

    def _download(self) -> Path:
        """Many web servers send a file only from its start."""
        folder = TemporaryDirectory(prefix="gramfit-")
        weakref.finalize(self, folder.cleanup)
        path = Path(folder.name, "download")
        self._retrying(partial(self._url.store.get_file, self._url.key, str(path)))
        if self._length not in (None, path.stat().st_size):
            raise changed(self.path)
        return path

    def _retrying(self, request: Callable[[], Any]) -> Any:
        with self._url.reporting("read"):
            for pause in _PAUSES:
                try:
                    return request()
                except (FileNotFoundError, PermissionError):
                    raise
                except Exception:  # Each store has its own errors for a lost connection.
                    time.sleep(pause)
            return request()

    def _fetch(self, start: int, stop: int) -> bytes:
        def request() -> bytes:
            found: bytes = self._url.store.cat_file(self._url.key, start=start, end=stop)
            if len(found) != stop - start:
                raise ConnectionError(f"{len(found):,} bytes came in place of {stop - start:,}")
            return found

        found: bytes = self._retrying(request)
        return found

    def _ends(self, *, is_whole: bool = False) -> list[tuple[int, bytes]]:
        """The first bytes and the last, each with their offset. `is_whole` makes them meet."""
        if self._held is None:
            tail = self._length - END_BYTES
            if is_whole or tail <= END_BYTES:
                self._held = [(0, self._fetch(0, self._length))] if self._length else []
            else:
                last = self._listing.pool.submit(self._fetch, tail, self._length)
                self._held = [(0, self._fetch(0, END_BYTES)), (tail, last.result())]
        return self._held

    def _new_blocks(self, ends: list[tuple[int, bytes]], spans: Sequence[Span]) -> Blocks:
        def request(start: int, stop: int) -> Block:
            for first, held in ends:
                if first <= start and stop <= first + len(held):
                    block: Block = Future()
                    block.set_result(memoryview(held)[start - first : stop - first])
                    return block
            return self._listing.pool.submit(self._fetch, start, stop)

        self._bytes_in_use = sum(span.stop - span.start for span in spans)
        return Blocks(request, spans)

    def _source(self) -> Any:
        if self._copy is not None:
            return self._copy
        if len(self._ends()) < 2:
            return io.BytesIO(self._head(self._length))
        new_blocks = partial(self._new_blocks, self._ends())
        return BlockReader(self._length, new_blocks(in_order(self._length)), new_blocks)

    def _head(self, size: int) -> bytes:
        if self._copy is not None:
            return super()._head(size)
        return self._ends()[0][1][:size] if self._length else b""

    def _wait(self) -> None:
        if self._preparing is not None:
            self._preparing.exception()  # An error recurs in its turn.

    def _reader(self) -> Data:
        self._wait()
        return super()._reader()

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        self._listing.was_read = True
        sources = super().open(inputs)
        self._preparing = self._held = self._peeked = None  # Even if it was skipped as a repeat.
        return sources

    def _open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        self._peeked = self._reader()
        self._peeked.prefetch(inputs)
        self._held = None
        self._prepare_following(inputs)
        return super()._open(inputs)

    def _prepare_following(self, inputs: Sequence[Input]) -> None:
        """About as great a share of their bytes will be read as was of the last one measured."""
        if self._bytes_in_use is not None:
            self._listing.share_in_use = self._bytes_in_use / self.size
        share, ahead = self._listing.share_in_use, 0.0
        for later in self.following:
            unused = later.size * (1 - (share or 0))
            is_whole = later.size <= LARGEST_BLOCK and unused <= REQUEST_BYTES
            ahead += later.size * (share or 1)
            wanted = inputs if ahead <= AHEAD_BYTES else None
            if later._preparing is None and (wanted is not None or later is self.following[0]):
                later._preparing = self._listing.pool.submit(later._prepare, wanted, is_whole)

    def _prepare(self, inputs: Sequence[Input] | None, is_whole: bool) -> None:
        self._ends(is_whole=is_whole)
        self._peeked = File._reader(self)
        if inputs is not None:
            self._peeked.prefetch(inputs)

    def status(self) -> FileStatus:
        # Sampling the middle would take more requests than reading a small object does.
        self._wait()
        head = self._head(SAMPLED_BYTES)
        mark = self._version[1] or os.urandom(8).hex()
        return FileStatus(
            self.path, self.path.split("/"), self.size, mark, 0, lambda size: head[:size]
        )

    def _reopening(self) -> Callable[[Share], Data]:
        return partial(_reopen, self._url, self._version, self._options)

    def check_unchanged(self) -> None:
        self._listing.check_unchanged()


def open_url(url: Url, options: TextOptions) -> tuple[list[RemoteFile], str]:
    """The objects, and the name of the deepest folder that the URL names outright."""
    listing = Listing(url)
    files = [RemoteFile(listing, key, options) for key in listing.versions]
    for number, file in enumerate(files, 1):
        file.following = files[number : number + _FILES_AHEAD]
    return files, url.name.rpartition("/")[0] if listing.is_single else url.at(listing.folder).name


def _reopen(url: Url, version: Any, options: TextOptions, share: Share) -> RemoteFile:
    listing = Listing(url, is_exact=True)
    if listing.versions.get(url.key) != version:
        raise changed(url.name)
    return RemoteFile(listing, url.key, options, share)
