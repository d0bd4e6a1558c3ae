"""Keeps the rows of a file from being added twice. fingerprints.py explains the marks."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from ...errors import DataError
from ...plan import Plan
from .fingerprints import SAMPLED_BYTES, Evidence, FileRecord, Files
from .recording import Recorder

_STAMPS_KEPT = 4
_HEAD_MARK = re.compile(r"(?:head|start)(\d{1,3}):")
_Result = TypeVar("_Result")


class History:
    """The files that have been added, to which others are compared.

    With `allow_overlap`, a file that repeats only some rows counts as new.
    """

    def __init__(self, files: Files, allow_overlap: bool = False) -> None:
        self._allow_overlap = allow_overlap
        self._files: list[FileRecord] = []
        self._holder: dict[str, int] = {}
        self._latest_named: dict[str, FileRecord] = {}
        self._unmarked: dict[int, list[FileRecord]] = {}
        self._head_lengths: set[int] = set()
        for record in files:
            self._add(record)

    def read_new(
        self, plan: Plan, read: Callable[[], _Result], *, skip: bool, rereadable: bool
    ) -> tuple[_Result, Files, dict[str, str]]:
        """Runs a pass, and raises if it met rows that were added before.

        With `skip`, a file that holds just what an earlier one did is left out instead. Where only
        its rows show that, the pass runs again. Beside the result come the new files' records, and
        for the stamp of each such file the fingerprint of the one that it repeats.
        """
        left_out: set[str] = set()

        def wanted(evidence: Evidence) -> bool:
            if (earlier := self._same_bytes(evidence)) is None:
                return True
            if not skip:
                raise _repeated(evidence.path, earlier)
            left_out.add(evidence.stamp)
            return False

        with Recorder(plan, wanted) as recorder:
            result = read()
        files, repeats = [], {}
        for evidence in recorder.seen.values():
            record = evidence.record()
            probes = (mark for rows in self._head_lengths for mark in evidence.head_marks(rows))
            if (earlier := self._same_rows(record, probes)) is None:
                self._add(record)
                files.append(record)
            elif skip and rereadable:
                repeats[evidence.stamp] = earlier.fingerprint
            else:
                raise _repeated(record.name, earlier)
        if repeats:
            left_out.update(repeats)
            with Recorder(plan, lambda evidence: evidence.stamp not in left_out):
                result = read()
        return result, tuple(files), repeats

    def refuse(self, files: Files) -> None:
        """Raises if one of `files` has rows that were added before."""
        for record in files:
            if (earlier := self._same_rows(record)) is not None:
                raise _repeated(record.name, earlier)

    def _add(self, record: FileRecord) -> None:
        self._holder |= dict.fromkeys((record.fingerprint, *record.marks), len(self._files))
        self._files.append(record)
        self._latest_named[os.path.basename(record.name)] = record
        if not record.marks:
            self._unmarked.setdefault(record.size, []).append(record)
        for mark in record.marks:
            if head := _HEAD_MARK.match(mark):
                self._head_lengths.add(int(head[1]))

    def _holding(self, marks: Iterable[str]) -> FileRecord | None:
        return next((self._files[self._holder[x]] for x in marks if x in self._holder), None)

    def _same_bytes(self, new: Evidence) -> FileRecord | None:
        """The file that `new` repeats, if that shows before it is read. Raises if it has grown."""
        if earlier := self._holding([new.stamp]):
            return earlier
        earlier = self._holding([new.fingerprint])
        if earlier and not _rows_decide(earlier):
            return earlier
        if self._allow_overlap:
            return None
        earlier = self._latest_named.get(os.path.basename(new.path))
        had_rows = earlier and earlier.size and "empty" not in earlier.marks
        if earlier and had_rows and earlier.size < new.size and new.starts_with(earlier):
            raise DataError(
                f"{new.path!r} has been added already and has grown since, so its first rows would "
                "count twice. Put the new rows in a file of their own, or pass allow_repeats=True."
            )
        for earlier in self._unmarked.get(new.size, ()):
            if new.starts_with(earlier):
                raise _repeated(new.path, earlier)
        return None

    def _same_rows(self, new: FileRecord, probes: Iterable[str] = ()) -> FileRecord | None:
        """The file whose rows `new` repeats. Raises if it repeats only some rows of a file."""
        if earlier := self._holding(new.marks_of("stamp", "copy")):
            return earlier
        alike = self._holding([new.fingerprint])
        if alike and not (_rows_decide(new) and _rows_decide(alike)):
            return alike
        earlier = self._holding(new.marks_of("moved"))
        if earlier and os.path.basename(earlier.name) != os.path.basename(new.name):
            return earlier
        if self._allow_overlap:
            return None
        if alike:
            raise _overlapping(new.name, alike)
        # Among all the files that one name has stood for, some few rows would match by chance.
        latest = self._holding(new.marks_of("place"))
        for mark in (*new.marks, *probes):
            earlier = self._holding([mark])
            if earlier and (
                mark.startswith(("shuffled", "run", "head"))
                or (mark.startswith(("start", "moved")) and earlier is latest)
            ):
                raise _overlapping(new.name, earlier)
        return None


def restamped(files: Files, repeats: dict[str, str]) -> Files:
    """The records with the stamps of their repeats, which next time need not be read."""
    added: dict[str, list[str]] = {}
    for stamp, fingerprint in repeats.items():
        added.setdefault(fingerprint, []).append(stamp)

    def restamp(record: FileRecord) -> FileRecord:
        old = record.marks_of("stamp")
        stamps = (*added[record.fingerprint], *old)[:_STAMPS_KEPT]
        return record._replace(marks=(*stamps, *(x for x in record.marks if x not in old)))

    return tuple(restamp(each) if each.fingerprint in added else each for each in files)


def _rows_decide(record: FileRecord) -> bool:
    """Whether its fingerprint could miss a change that its marks would show."""
    return record.size > SAMPLED_BYTES and bool(record.marks_of("copy"))


def _repeated(name: str, earlier: FileRecord) -> DataError:
    alias = "" if earlier.name == name else f" (as {earlier.name!r})"
    return DataError(
        f"{name!r} has been added already{alias}, so its rows would count twice. "
        "Pass allow_repeats=True if they should."
    )


def _overlapping(name: str, earlier: FileRecord) -> DataError:
    source = "before it changed" if earlier.name == name else f"from {earlier.name!r}"
    return DataError(
        f"{name!r} holds rows that were added already, {source}, so they would count twice. Put "
        "new rows in a file of their own, fit all the files afresh after a correction, or pass "
        "allow_repeats=True."
    )
