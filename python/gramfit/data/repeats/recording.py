"""Notes which files a pass reads, and sketches their rows on the way.

A file may lie under any wrappers, or come from a generator in mid-pass. So it is the file that
reports to the recorder of the pass, which it finds in a context variable.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

from ... import _core
from ..._core import sketch
from ...plan import Input, Plan
from .fingerprints import HEAD_ROWS, Evidence, FileRecord, Files, FileStatus

current_recorder: ContextVar[Recorder | None] = ContextVar("current_recorder", default=None)

_Item = TypeVar("_Item")


class Recorder:
    """A context manager around a pass of `plan`. A file that `wanted` rejects is passed over."""

    def __init__(self, plan: Plan, wanted: Callable[[Evidence], bool] | None = None) -> None:
        self.seen: dict[object, Evidence] = {}
        self._plan = plan
        self._wanted = wanted

    def __enter__(self) -> Self:
        self._token = current_recorder.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        current_recorder.reset(self._token)

    def admit(self, file: object, status: FileStatus) -> Evidence | None:
        """A fresh start on a file, or None if its rows are not wanted."""
        evidence = Evidence(status)
        if self._wanted is not None and not self._wanted(evidence):
            return None
        self.seen[file] = evidence
        return evidence

    def watch(
        self, evidence: Evidence, inputs: Sequence[Input], sources: Iterable[_core.Source]
    ) -> Generator[_core.Source]:
        """The file's sources, which now sketch the rows that they deliver."""
        position = {(each.name, each.role): at for at, each in enumerate(inputs)}
        columns = [position[each] for each in self._sketched if each in position]
        if self._sketched[0] not in position:  # Without the response, equal rows prove little.
            yield from sources
            return
        for source in sources:
            yield sketch.sketched_source(source, columns, evidence.sketch)
        evidence.is_whole = True

    def read_head(
        self, evidence: Evidence, inputs: Sequence[Input], sources: Iterable[_core.Source]
    ) -> None:
        """Sketches the first rows of a file that other processes are to read."""
        with closing(self.watch(evidence, inputs, sources)) as watched:
            for source in watched:
                while sketch.decode_part(source):
                    if evidence.sketch.rows > HEAD_ROWS:
                        return

    @cached_property
    def _sketched(self) -> list[tuple[str, str]]:
        """The name and role of the response's input, then of the others that updates read."""
        plan = self._plan
        response = Plan(plan.inputs, plan.columns[-1:], plan.column_names[-1:], 1, plan.steps)
        inputs = (replace(plan, clusters=()) if plan.clusters else plan).inputs_used
        return list(dict.fromkeys((x.name, x.role) for x in (*response.inputs_used, *inputs)))


class _Records(Sequence[FileRecord]):
    """They are made when first read, because most fits are never saved or updated."""

    def __init__(self, seen: Sequence[Evidence]) -> None:
        self._seen = seen

    @cached_property
    def _records(self) -> Files:
        return tuple(evidence.record() for evidence in self._seen)

    def __len__(self) -> int:
        return len(self._seen)

    def __getitem__(self, at: Any) -> Any:
        return self._records[at]

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self._records,)


def recorded(plan: Plan, read: Callable[[], _Item]) -> tuple[_Item, Files]:
    """The result of `read`, which is a pass of `plan`, and the files that it read."""
    with Recorder(plan) as recorder:
        result = read()
    return result, _Records(list(recorder.seen.values()))


def unrecorded(items: Iterable[_Item]) -> Iterator[_Item]:
    """A user's generator may read files of its own, which are no part of the pass."""
    iterator = iter(items)
    while True:
        try:
            item = call_unrecorded(iterator.__next__)
        except StopIteration:
            return
        yield item


def call_unrecorded(function: Callable[[], _Item]) -> _Item:
    token = current_recorder.set(None)
    try:
        return function()
    finally:
        current_recorder.reset(token)
