"""A remote object as a binary file, whose next blocks are fetched while one is being read."""

from __future__ import annotations

import io
import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from typing import Any, TypeAlias

Span: TypeAlias = tuple[int, int]

_LARGEST_BLOCK = 1 << 22
_LEAST_BLOCK = 1 << 17
_AHEAD_BYTES, _KEPT_BYTES = 1 << 25, 1 << 24


class Blocks:
    """`spans` are the stretches that will be read, in that order. Others are fetched as asked for.

    The distance fetched ahead grows with what has been read, so a look at the start costs little.
    `readers` is how many places are read side by side.
    """

    def __init__(
        self,
        fetch: Callable[[int, int], bytes],
        pool: Executor,
        spans: Sequence[Span],
        readers: int = 1,
    ) -> None:
        self._fetch, self._pool, self._spans = fetch, pool, spans
        self._by_start = sorted(range(len(spans)), key=spans.__getitem__)
        self._starts = [spans[number][0] for number in self._by_start]
        self._most_kept = max(_KEPT_BYTES, 3 * readers * _LEAST_BLOCK)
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
            return memoryview(self._block(number).result())[start - span[0] : stop - span[0]]
        return self._fetch(start, min([stop, *self._starts[place : place + 1]]))

    def _size(self, number: int) -> int:
        return self._spans[number][1] - self._spans[number][0]

    def _block(self, number: int) -> Future[bytes]:
        with self._lock:
            if (block := self._kept.pop(number, None)) is None:
                if (block := self._coming.pop(number, None)) is None:
                    block = self._pool.submit(self._fetch, *self._spans[number])
                else:
                    self._coming_bytes -= self._size(number)
                self._kept_bytes += self._size(number)
                if number:
                    self._reach = min(self._reach + 2 * self._size(number), _AHEAD_BYTES)
            self._kept[number] = block
            while self._kept_bytes > self._most_kept:
                oldest = next(iter(self._kept))
                del self._kept[oldest]
                self._kept_bytes -= self._size(oldest)
            self._fetch_ahead()
            return block

    def _fetch_ahead(self) -> None:
        while self._next < len(self._spans) and self._coming_bytes < self._reach:
            if self._next not in self._kept:
                self._coming[self._next] = self._pool.submit(self._fetch, *self._spans[self._next])
                self._coming_bytes += self._size(self._next)
            self._next += 1


def in_order(start: int, stop: int) -> list[Span]:
    """Blocks that start small."""
    spans, size = [], _LEAST_BLOCK
    while start < stop:
        spans.append((start, min(start + size, stop)))
        start, size = start + size, min(2 * size, _LARGEST_BLOCK)
    return spans


def side_by_side(groups: Sequence[Sequence[Span]]) -> list[Span]:
    """Blocks for each group's stretches, which are read at the same pace. Short neighbours join."""
    spans: list[Span] = []
    for group in groups:
        size = min(max(_KEPT_BYTES // (3 * max(len(group), 1)), _LEAST_BLOCK), _LARGEST_BLOCK)
        pieces = [
            ((first - start) / (stop - start), first, min(first + size, stop))
            for start, stop in group
            for first in range(start, stop, size)
        ]
        for _, first, end in sorted(pieces):
            if spans and spans[-1][1] == first and end - spans[-1][0] <= size:
                spans[-1] = spans[-1][0], end
            else:
                spans.append((first, end))
    return spans


class BlockReader(io.RawIOBase):
    """Each has its own position. `new_blocks(spans, readers)` makes blocks for other stretches."""

    def __init__(
        self, size: int, blocks: Blocks, new_blocks: Callable[[Sequence[Span], int], Blocks]
    ) -> None:
        self._size, self._blocks, self._new_blocks = size, blocks, new_blocks
        self._position = 0

    def copy(self) -> BlockReader:
        return BlockReader(self._size, self._blocks, self._new_blocks)

    def expecting(self, groups: Sequence[Sequence[Span]], *, is_whole: bool) -> BlockReader:
        """A reader that fetches ahead only these stretches. `is_whole` if all will be read."""
        blocks = self._new_blocks(side_by_side(groups), max(map(len, groups), default=1))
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
