"""A remote object as a binary file, whose next blocks are fetched while one is being read."""

from __future__ import annotations

import io
import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

Stretch: TypeAlias = tuple[int, int]
Block: TypeAlias = Future[bytes | memoryview]


class Span(NamedTuple):
    """The bytes of one request, of which `skipped` lie between stretches and will not be read."""

    start: int
    stop: int
    skipped: int = 0


# A request costs as much time as a megabyte does.
REQUEST_BYTES = 1 << 20
END_BYTES = 1 << 17  # A file's format, and most Parquet footers, lie within this of its ends.
LARGEST_BLOCK, _BLOCK_IN_ORDER = 1 << 23, 1 << 24
AHEAD_BYTES, _KEPT_BYTES = 5 << 24, 3 << 26
_LONGEST_GAP = REQUEST_BYTES // 4


class Blocks:
    """`spans` are the stretches that will be read, in that order. Others are fetched as asked for.

    The distance fetched ahead grows with what has been read, so a look at the start costs little.
    A block is dropped once all of it has been read, or if too many have not.
    """

    def __init__(
        self,
        request: Callable[[int, int], Block],
        spans: Sequence[Span],
    ) -> None:
        self._request, self._spans = request, spans
        self._by_start = sorted(range(len(spans)), key=spans.__getitem__)
        self._starts = [spans[number][0] for number in self._by_start]
        self._unread: dict[int, int] = {}
        self._coming: dict[int, Block] = {}
        self._kept: dict[int, Block] = {}  # the least recently read first
        self._next = self._coming_bytes = self._kept_bytes = self._reach = 0
        self._lock = threading.Lock()

    def start(self) -> None:
        """Says that all the spans are wanted."""
        with self._lock:
            self._reach = AHEAD_BYTES
            self._fetch_ahead()

    def read(self, start: int, stop: int) -> bytes | memoryview:
        """Some bytes from `start` on, and at least one."""
        place = bisect_right(self._starts, start)
        if place and start < (span := self._spans[number := self._by_start[place - 1]])[1]:
            block = self._block(number, min(stop, span[1]) - start)
            return memoryview(block.result())[start - span[0] : stop - span[0]]
        return self._request(start, min([stop, *self._starts[place : place + 1]])).result()

    def _size(self, number: int) -> int:
        return self._spans[number][1] - self._spans[number][0]

    def _block(self, number: int, count: int) -> Block:
        with self._lock:
            if (block := self._kept.pop(number, None)) is None:
                if (block := self._coming.pop(number, None)) is None:
                    block = self._request(*self._spans[number][:2])
                else:
                    self._coming_bytes -= self._size(number)
                self._kept_bytes += self._size(number)
                self._unread[number] = self._size(number) - self._spans[number].skipped
                if number:
                    self._reach = min(self._reach + 2 * self._size(number), AHEAD_BYTES)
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
                self._coming[self._next] = self._request(*self._spans[self._next][:2])
                self._coming_bytes += self._size(self._next)
            self._next += 1


def in_order(size: int) -> list[Span]:
    """Blocks that start small. They end at round offsets, as the parts that a store keeps do."""
    cuts = [0, END_BYTES, 1 << 20, 1 << 22, *range(_BLOCK_IN_ORDER, size, _BLOCK_IN_ORDER)]
    return [Span(*ends) for ends in pairwise([*(cut for cut in cuts if cut < size), size])]


def side_by_side(groups: Sequence[Sequence[Stretch]]) -> list[Span]:
    """Blocks for each group's stretches, which are read at the same pace. Short neighbours join."""
    spans: list[Span] = []
    for group in groups:
        size = _piece_size(group)
        pieces = [
            ((first - start) / (stop - start), first, min(first + size, stop))
            for start, stop in group
            for first in range(start, stop, size)
        ]
        for _, first, end in sorted(pieces):
            last = spans[-1] if spans else Span(end, end)
            if 0 <= first - last.stop <= _LONGEST_GAP and end - last.start <= LARGEST_BLOCK:
                spans[-1] = Span(last.start, end, last.skipped + first - last.stop)
            else:
                spans.append(Span(first, end))
    return spans


def _piece_size(group: Sequence[Stretch]) -> int:
    is_small = sum(stop - start for start, stop in group) <= AHEAD_BYTES
    return LARGEST_BLOCK if is_small else min(AHEAD_BYTES // len(group), LARGEST_BLOCK)


class BlockReader(io.RawIOBase):
    """Each has its own position. `new_blocks` makes blocks for other stretches."""

    has_whole_stretches = False
    """Whether each stretch that is expected lies within one block."""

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
        reader = BlockReader(self._size, blocks, self._new_blocks)
        reader.has_whole_stretches = all(
            max((stop - start for start, stop in x), default=0) <= _piece_size(x) for x in groups
        )
        return reader

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        return bytes(self.read_buffer(size))

    def read_buffer(self, size: int | None = -1) -> bytes | memoryview:
        """pyarrow prefers this to `read`. Bytes that lie within one block are not copied."""
        stop = self._size if size is None or size < 0 else min(self._position + size, self._size)
        pieces = []
        while self._position < stop:
            pieces.append(self._blocks.read(self._position, stop))
            self._position += len(pieces[-1])
        return pieces[0] if len(pieces) == 1 else b"".join(pieces)

    def readinto(self, into: Any) -> int:
        taken = self.read_buffer(memoryview(into).nbytes)
        memoryview(into).cast("B")[: len(taken)] = taken
        return len(taken)
