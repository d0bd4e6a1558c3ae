"""A remote object as a binary file, whose next blocks are fetched while one is being read."""

from __future__ import annotations

import io
import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple, TypeAlias

Stretch: TypeAlias = tuple[int, int]


class Span(NamedTuple):
    """The bytes of one request, of which `skipped` lie between stretches and will not be read."""

    start: int
    stop: int
    skipped: int = 0


# A request costs as much time as a megabyte does.
_LEAST_BLOCK, _LARGEST_BLOCK = 1 << 17, 1 << 23
_LONGEST_GAP = 1 << 12  # Some writers put a little metadata after each column.
_AHEAD_BYTES, _KEPT_BYTES = 3 << 24, 1 << 27


class Blocks:
    """`spans` are the stretches that will be read, in that order. Others are fetched as asked for.

    The distance fetched ahead grows with what has been read, so a look at the start costs little.
    A block is dropped once all of it has been read, or if too many have not.
    """

    def __init__(
        self,
        fetch: Callable[[int, int], bytes],
        pool: Executor,
        spans: Sequence[Span],
    ) -> None:
        self._fetch, self._pool, self._spans = fetch, pool, spans
        self._by_start = sorted(range(len(spans)), key=spans.__getitem__)
        self._starts = [spans[number][0] for number in self._by_start]
        self._unread: dict[int, int] = {}
        self._coming: dict[int, Future[bytes]] = {}
        self._kept: dict[int, Future[bytes]] = {}  # the least recently read first
        self._next = self._coming_bytes = self._kept_bytes = self._reach = 0
        self._lock = threading.Lock()

    def start(self) -> None:
        """Says that all the spans are wanted."""
        with self._lock:
            self._reach = _AHEAD_BYTES
            self._fetch_ahead()

    def read(self, start: int, stop: int) -> bytes | memoryview:
        """Some bytes from `start` on, and at least one."""
        place = bisect_right(self._starts, start)
        if place and start < (span := self._spans[number := self._by_start[place - 1]])[1]:
            block = self._block(number, min(stop, span[1]) - start)
            return memoryview(block.result())[start - span[0] : stop - span[0]]
        return self._fetch(start, min([stop, *self._starts[place : place + 1]]))

    def _size(self, number: int) -> int:
        return self._spans[number][1] - self._spans[number][0]

    def _block(self, number: int, count: int) -> Future[bytes]:
        with self._lock:
            if (block := self._kept.pop(number, None)) is None:
                if (block := self._coming.pop(number, None)) is None:
                    block = self._pool.submit(self._fetch, *self._spans[number][:2])
                else:
                    self._coming_bytes -= self._size(number)
                self._kept_bytes += self._size(number)
                self._unread[number] = self._size(number) - self._spans[number].skipped
                if number:
                    self._reach = min(self._reach + 2 * self._size(number), _AHEAD_BYTES)
            self._kept[number] = block
            self._unread[number] -= count
            if self._unread[number] <= 0:
                self._drop(number)
            while self._kept_bytes > _KEPT_BYTES:
                self._drop(next(iter(self._kept)))
            self._fetch_ahead()
            return block

    def _drop(self, number: int) -> None:
        del self._kept[number]
        self._kept_bytes -= self._size(number)

    def _fetch_ahead(self) -> None:
        while self._next < len(self._spans) and self._coming_bytes < self._reach:
            if self._next not in self._unread:
                self._coming[self._next] = self._pool.submit(
                    self._fetch, *self._spans[self._next][:2]
                )
                self._coming_bytes += self._size(self._next)
            self._next += 1


def in_order(start: int, stop: int) -> list[Span]:
    """Blocks that start small."""
    spans, size = [], _LEAST_BLOCK
    while start < stop:
        spans.append(Span(start, min(start + size, stop)))
        start, size = start + size, min(2 * size, _LARGEST_BLOCK)
    return spans


def side_by_side(groups: Sequence[Sequence[Stretch]]) -> list[Span]:
    """Blocks for each group's stretches, which are read at the same pace. Short neighbours join."""
    spans: list[Span] = []
    for group in groups:
        is_small = sum(stop - start for start, stop in group) <= _AHEAD_BYTES
        size = _LARGEST_BLOCK if is_small else min(_AHEAD_BYTES // len(group), _LARGEST_BLOCK)
        pieces = [
            ((first - start) / (stop - start), first, min(first + size, stop))
            for start, stop in group
            for first in range(start, stop, size)
        ]
        for _, first, end in sorted(pieces):
            last = spans[-1] if spans else Span(end, end)
            if 0 <= first - last.stop <= _LONGEST_GAP and end - last.start <= _LARGEST_BLOCK:
                spans[-1] = Span(last.start, end, last.skipped + first - last.stop)
            else:
                spans.append(Span(first, end))
    return spans


class BlockReader(io.RawIOBase):
    """Each has its own position. `new_blocks` makes blocks for other stretches."""

    def __init__(
        self, size: int, blocks: Blocks, new_blocks: Callable[[Sequence[Span]], Blocks]
    ) -> None:
        self._size, self._blocks, self._new_blocks = size, blocks, new_blocks
        self._position = 0

    def copy(self) -> BlockReader:
        return BlockReader(self._size, self._blocks, self._new_blocks)

    def expecting(self, groups: Sequence[Sequence[Stretch]], *, is_whole: bool) -> BlockReader:
        """A reader that fetches ahead only these stretches. `is_whole` if all will be read."""
        blocks = self._new_blocks(side_by_side(groups))
        if is_whole:
            blocks.start()
        return BlockReader(self._size, blocks, self._new_blocks)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        stop = self._size if size is None or size < 0 else min(self._position + size, self._size)
        pieces = []
        while self._position < stop:
            pieces.append(self._blocks.read(self._position, stop))
            self._position += len(pieces[-1])
        return b"".join(pieces)

    def readinto(self, into: Any) -> int:
        taken = self.read(memoryview(into).nbytes)
        memoryview(into).cast("B")[: len(taken)] = taken
        return len(taken)
