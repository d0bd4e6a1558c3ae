"""Keeps predictions, models and tables from replacing a file that they were made from."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import BinaryIO

from ...errors import DataError
from ..base import Data
from ..chain import Chain
from ..opening import open_data
from ..remote.url import Url, located
from ..wrappers import Wrapper
from .file import File
from .paths import FORMAT_SUFFIXES
from .writing import atomic_write, descriptor_of

_LONGEST_LINE, _START_BYTES = 1 << 12, 1 << 18


def refuse_to_overwrite(
    output: str | os.PathLike[str] | int, inputs: Sequence[str | os.PathLike[str]]
) -> None:
    """Raises DataError if `output`, a path or a descriptor, is one of `inputs` under any name."""
    if isinstance(output, Url):
        if output.name in map(str, inputs):
            raise _is_input(output.name)
        return
    if not isinstance(output, int):
        output = os.path.expanduser(output)
    if os.path.isfile(output):
        for path in map(os.path.expanduser, inputs):
            if os.path.exists(path) and os.path.samefile(path, output):
                raise _is_input(path)


def _is_input(path: str) -> DataError:
    return DataError(f"{path} is an input, and would be lost. Write to another file.")


def _is_model(path: str | Url) -> DataError:
    return DataError(f"{path} is a saved model, and would be lost. Write to another file.")


def protect_inputs(target: str | os.PathLike[str] | BinaryIO, data: Data, result: str) -> None:
    """Raises DataError if writing to `target` could lose the rows of `data`, or a saved model.

    A generator, a query or a pipe does not say which files it reads. From such data, only a file
    without rows or an earlier output is replaced: one with the column `result`, which `data` lacks.
    """
    if not isinstance(target, str | os.PathLike):
        with suppress(AttributeError, OSError):  # Not every file object has a descriptor.
            refuse_to_overwrite(target.fileno(), data.paths())
        return
    path = located(target)
    refuse_to_overwrite(path, data.paths())
    if (start := start_of(path)) is None:
        return
    if is_saved_model(start):
        raise _is_model(path)
    # One object may have several URLs.
    if (_names_its_files(data) and not isinstance(path, Url)) or _is_one_line(start):
        return
    if result in _column_names(data) or not _has_column(path, result):
        raise DataError(
            f"{path} exists, and would be lost if it is an input. A generator, a query, a URL, "
            "an open file or a pipe does not tell which files it reads. Write to another file, or "
            "remove this one first."
        )


def protect_data(target: str | os.PathLike[str], inputs: Sequence[str]) -> None:
    """Raises DataError if saving a model at `target` could lose rows.

    `inputs` lack the files behind a query or an open file, so no data file is replaced.
    """
    path = located(target)
    refuse_to_overwrite(path, inputs)
    may_be_data = FORMAT_SUFFIXES.search(str(path)) or isinstance(path, Url)
    start = start_of(path) if may_be_data else None
    if start is not None and not is_saved_model(start) and not _is_one_line(start):
        raise DataError(f"{path} holds data, and would be lost. Save the model under another name.")


def write_table(target: str | os.PathLike[str], content: bytes) -> None:
    """A table does not know its model's files, so it replaces no data but a table like itself."""
    path = located(target)
    start = start_of(path) or b""
    if is_saved_model(start):
        raise _is_model(path)
    is_alike = _first_words(start) == _first_words(content)
    if FORMAT_SUFFIXES.search(str(path)) and not (is_alike or _is_one_line(start)):
        raise DataError(
            f"{path} holds other data, and would be lost. Write the table to another file, or "
            "remove this one first."
        )
    with atomic_write(path) as file:
        file.write(content)


def _first_words(content: bytes) -> list[bytes]:
    return re.findall(rb"\w+", content[:_LONGEST_LINE])[:2]


def start_of(path: str | Url) -> bytes | None:
    """The first bytes. None unless it is a file that writing would replace."""
    if isinstance(path, Url):
        if (details := path.details()) is None or details["type"] == "directory":
            return None
        with path.reporting("read"):
            end = min(details["size"] or 0, _START_BYTES)
            return bytes(path.store.cat_file(path.key, start=0, end=end)) if end else b""
    if not os.path.isfile(path) or descriptor_of(path) is not None:
        return None
    with open(path, "rb") as file:
        return file.read(_START_BYTES)


def is_saved_model(start: bytes) -> bool:
    """Whether a file starts as one JSON object does, unlike JSON Lines."""
    return start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and not re.search(
        rb"\}\s*\n\s*\{", start
    )


def _names_its_files(data: Data) -> bool:
    """Rows in memory have none."""
    if isinstance(data, Wrapper):
        return _names_its_files(data.data)
    if isinstance(data, Chain):
        return all(map(_names_its_files, data.pieces))
    return isinstance(data, File) or (
        data.rows is not None and data.size is None and not data.is_lazy
    )


def _is_one_line(start: bytes) -> bool:
    return len(start) <= _LONGEST_LINE and re.fullmatch(rb"[\t -~]*\r?\n?", start) is not None


def _column_names(data: Data) -> set[str]:
    return {column.name for column in data.columns()}


def _has_column(path: str | Url, name: str) -> bool:
    try:
        return name in _column_names(open_data(path))
    except DataError:
        return False
