"""Where results for each row go: into an array, a Dask collection, a file or a folder of files."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import dataclass
from fnmatch import fnmatchcase
from glob import escape
from typing import Any, BinaryIO, TypeAlias

from .. import execution
from ..data.base import Data
from ..data.remote.url import Url, located
from ..errors import DataError
from ..execution import Part, Pass, RowPass, Run
from ..names import as_names
from ..plan import Input, Plan

Target: TypeAlias = str | os.PathLike[str] | BinaryIO


def deliver(
    work: RowPass,
    rows: Data,
    run: Run,
    lazy: bool = False,
    out: Target | None = None,
    keep: str | Sequence[str] = (),
) -> Any:
    """Runs `work`, and returns its results unless they go to `out`."""
    keep = as_names(keep)
    if out is None:
        if keep:
            raise ValueError("keep= copies columns to a file, so it needs out=")
        if lazy:
            return execution.defer(work, rows, run)
        return work.as_array(execution.execute(work, rows, run))
    if lazy:
        raise ValueError("give either out= or lazy=True")
    work = copy(work)
    work.keep = [Input(name, "text", "verbatim") for name in keep]
    place = located(out, run.storage_options) if isinstance(out, str | os.PathLike) else ""
    path = os.fspath(place)
    is_folder = place.is_folder() if isinstance(place, Url) else os.path.isdir(path)
    if is_folder or path.endswith(("/", os.sep)):
        _write_folder(work, rows, run, place, "part-*.parquet", in_the_way="[!._]*")
    elif "*" in (name := os.path.basename(path)):
        pattern = "*".join(map(escape, name.split("*")))
        folder = (
            place.at(place.key.rpartition("/")[0])
            if isinstance(place, Url)
            else os.path.dirname(path)
        )
        _write_folder(work, rows, run, folder, name, in_the_way=pattern)
    else:
        with _writer(work, place or out, rows) as write:
            execution.stream(work, rows, run, write)
    return None


def _writer(work: RowPass, target: Target, rows: Data) -> AbstractContextManager[Any]:
    from .output import row_writer

    return row_writer(target, work.names, [each.name for each in work.keep], rows)


def _write_folder(
    work: RowPass, rows: Data, run: Run, folder: str | Url, name: str, in_the_way: str
) -> None:
    """The files appear only once all are written. Older ones would pass for more of them."""
    from ..data.files.staging import LocalStaging, RemoteStaging

    staging = RemoteStaging(folder) if isinstance(folder, Url) else LocalStaging(folder)
    for old in sorted(each for each in staging.names() if fnmatchcase(each, in_the_way)):
        raise DataError(
            f"{staging.folder} already holds {old}, which would be read with the new files. "
            "Remove what is there, or write to another folder."
        )
    with staging:
        for each in execution.execute(_WriteParts(work, work.plan, staging.place, name), rows, run):
            staging.publish(each)


@dataclass
class _WriteParts(Pass[list[str]]):
    """Writes a file for each part, with its number in place of the `*`, and gives their names."""

    work: RowPass
    plan: Plan
    place: Callable[[str], str | Url]
    name: str

    @property
    def inputs(self) -> Sequence[Input]:
        return self.work.inputs

    @property
    def is_sequential(self) -> bool:
        return self.work.is_sequential

    def run(self, part: Part) -> list[str]:
        name = self.name.replace("*", f"{part.number:06}")
        with _writer(self.work, self.place(name), part.data) as write:
            self.work.stream(part, write)
        return [name]

    def merge(self, earlier: list[str], later: list[str]) -> list[str]:
        return earlier + later
