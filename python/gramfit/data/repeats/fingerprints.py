"""What is kept of a file, so that its rows are known again. All of it is hashed one way.

A *mark* is a kind and a hash. Two files that share one of these kinds hold the same rows:

    stamp     it is one file, untouched
    copy      the same rows, and either enough of them to rule out chance or the same bytes
    moved     the same rows under the same name in another format

and two that share one of these have rows in common:

    shuffled  the same rows in any order
    run       some run of rows near the start
    headN     most of the first N rows
    startN    the same, for rows so few that the name must match too

Few rows, or rows whose response hardly varies, may be equal by chance, and get only the marks that
bytes or a name confirm. No mark covers less than four rows, unless the file has no more.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from ..._core import sketch
from ..files.paths import FORMATS

HEAD_ROWS = 256
SAMPLED_BYTES = 1 << 14
"""A fingerprint covers every byte of a file of this size or less."""

_SAMPLES = 8
_SOME_RESPONSES, _MANY_RESPONSES, _MANY_CHANGES = 4, 12, 64
# Log rotation puts more after the format, as in sales.csv.1.gz.
_ENDING = re.compile(rf"\.({FORMATS}|dat|log|txt)(\..*)?$", re.IGNORECASE)


class FileRecord(NamedTuple):
    """What the sums keep of a file that went into them. Format version 1 has no marks."""

    name: str
    fingerprint: str
    marks: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        size = self.fingerprint.partition(":")[0]
        return int(size) if size.isdecimal() else 0

    def marks_of(self, *kinds: str) -> list[str]:
        return [mark for mark in self.marks if mark.partition(":")[0] in kinds]


Files: TypeAlias = Sequence[FileRecord]


class FileStatus(NamedTuple):
    """`parts` are the folders and the name. `version` changes with the contents, and `touched`
    also with the file's owner or name. `sample(size)` gives some of the first `size` bytes."""

    path: str
    parts: Sequence[str]
    size: int
    version: object
    touched: int
    sample: Callable[[int], bytes]

    @classmethod
    def of(cls, path: str) -> FileStatus:
        status = os.stat(path)
        resolve = os.path.realpath if os.path.islink(path) else os.path.abspath
        version = status.st_ino, status.st_mtime_ns
        parts = resolve(path).split(os.sep)
        return cls(path, parts, status.st_size, version, status.st_ctime_ns, partial(_sample, path))


class Evidence:
    """A file as a pass sees it: its bytes at the start, and then its rows."""

    def __init__(self, status: FileStatus) -> None:
        self.path, self.size, self._sample = status.path, status.size, status.sample
        self.sketch = sketch.RowSketch()
        self.is_whole = False
        """Whether the sketch has every row."""
        *folders, self._name = status.parts
        # A partition's keys are part of its rows, so they go into every hash.
        self._partitions = [folder for folder in folders if "=" in folder]
        sample = status.sample(self.size)
        self.fingerprint = self._fingerprint(self._name, self.size, sample)
        self._bytes = _hash(self.size, sample)
        self._version = status.version
        self.stamp = self._mark("stamp", self._version, status.touched, self._bytes)
        self.place = self._mark("place", folders, _ENDING.sub("", self._name))

    def starts_with(self, earlier: FileRecord) -> bool:
        """Whether the first bytes are those of `earlier`, by the samples in its fingerprint."""
        name, size = os.path.basename(earlier.name), earlier.size
        return self._fingerprint(name, size, self._sample(size)) == earlier.fingerprint

    def record(self) -> FileRecord:
        rows = self.sketch.rows
        # Rounded down to three binary digits, so that a later file has few lengths to try.
        dropped = max(rows.bit_length() - 3, 0)
        marks = [
            self.stamp,
            self.place,
            *(self._whole_marks() if self.is_whole else ()),
            *self.head_marks(min(rows >> dropped << dropped, HEAD_ROWS)),
            *(self._mark("run", run) for run in self.sketch.runs),
        ]
        return FileRecord(self.path, self.fingerprint, tuple(dict.fromkeys(marks)))

    def head_marks(self, rows: int) -> Iterator[str]:
        """Each leaves out other rows, so a corrected row leaves one of them as it was."""
        step = 8 if rows < 32 else 4
        for left_out in range(step if rows <= self.sketch.rows else 0):
            hashes, responses, changes = self.sketch.head(rows, left_out, step)
            if responses >= _MANY_RESPONSES or changes >= _MANY_CHANGES:
                yield self._mark(f"head{rows}", left_out, data=hashes)
            elif responses >= _SOME_RESPONSES:
                yield self._mark(f"start{rows}", left_out, self.place, data=hashes)

    def _whole_marks(self) -> Iterator[str]:
        seen = self.sketch
        head, responses, changes = seen.head(HEAD_ROWS, -1, 1)
        rows = _hash((seen.rows, seen.checksum), head)
        if not seen.rows:
            yield "empty"
        yield self._mark("copy", rows, self.fingerprint)
        yield self._mark("copy", rows, self._bytes, self._version)
        if responses >= _MANY_RESPONSES or changes >= _MANY_CHANGES:
            yield self._mark("copy", rows)
        elif responses >= _SOME_RESPONSES or seen.runs:
            yield self._mark("copy", rows, self._bytes)
        if responses >= _SOME_RESPONSES or seen.rows >= HEAD_ROWS:
            yield self._mark("moved", rows, self.place)
        if responses >= _MANY_RESPONSES:
            # Short rankings of the same items have equal columns, and differ only in their rows.
            paired = sum(memoryview(head).cast("Q")) if seen.rows <= HEAD_ROWS else 0
            yield self._mark("shuffled", seen.rows, seen.checksum, paired)

    def _mark(self, kind: str, *parts: object, data: bytes = b"") -> str:
        return f"{kind}:{_hash((self._partitions, parts), data)[:16]}"

    def _fingerprint(self, name: str, size: int, sample: bytes) -> str:
        return f"{size}:{_hash((self._partitions, name), sample)[:32]}"


def _hash(value: object, data: bytes) -> str:
    import hashlib

    return hashlib.sha256(ascii(value).encode() + data).hexdigest()


def _sample(path: str, size: int) -> bytes:
    """Evenly spaced stretches of a file's first `size` bytes."""
    length = SAMPLED_BYTES // _SAMPLES
    with open(path, "rb", buffering=0) as file:
        if size <= SAMPLED_BYTES:
            return file.read(size)
        sample = b""
        for number in range(_SAMPLES):
            file.seek((size - length) * number // (_SAMPLES - 1))
            sample += file.read(length)
        return sample
