"""Which files a path, a glob or a folder stands for."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence

from ..errors import DataError

# What lies beside data in a folder: notes, checksums, backups, unfinished downloads, pictures.
_NOT_DATA = re.compile(
    r"^(readme|licen[cs]e|thumbs\.db$|desktop\.ini$|~\$)|~$"
    r"|\.(bak|crc|crdownload|html|ipynb|jpg|json|md|md5|pdf|png|py|sha256|svg|tmp|toml|ya?ml)$",
    re.IGNORECASE,
)
_FORMAT_SUFFIXES = re.compile(
    r"(\.(arrow|bz2|csv|feather|gz|npy|parquet|pq|tsv|xz|zip|zst))+$", re.IGNORECASE
)


class NoSuchFile(DataError, FileNotFoundError):
    """It can be caught as either."""


def expand(pattern: str) -> list[str]:
    """The files, in order of name. A name that exists is never taken for a glob."""
    pattern = os.path.expanduser(pattern)
    if os.path.isdir(pattern):
        found = list(_walk(pattern, set()))
        if not found:
            raise NoSuchFile(f"The folder {pattern} holds no data files.")
        _refuse_two_formats(found)
    elif os.path.exists(pattern):
        return [pattern]
    elif "://" in pattern:
        raise DataError(
            f"{pattern} is not a local path. Download it, or open it and pass the file object."
        )
    else:
        found = _match(pattern)
    # Jobs that write many files leave some with nothing in them.
    return [path for path in found if os.path.getsize(path)] or found


def root_of(patterns: Sequence[str]) -> str:
    """The deepest folder that all the patterns name outright."""
    folders = []
    for pattern in map(os.path.expanduser, patterns):
        while pattern and not os.path.isdir(pattern):
            pattern = os.path.dirname(pattern)
        folders.append(os.path.abspath(pattern))
    on_one_drive = len({os.path.splitdrive(folder)[0] for folder in folders}) == 1
    return os.path.commonpath(folders) if on_one_drive else ""


def _match(pattern: str) -> list[str]:
    if not re.search(r"[*?[]", pattern):
        raise NoSuchFile(f"There is no file {pattern[:300]!r}.")
    last = os.path.basename(pattern)
    found: list[str] = []
    for path in sorted(glob.glob(pattern, recursive=True)):
        name = os.path.basename(path.rstrip(os.sep))
        if _is_hidden(name) and not last.startswith(name[0]):
            continue
        if os.path.isdir(path):
            found += _walk(path, set())
        elif not (last.endswith("*") and _NOT_DATA.search(name)):
            found.append(path)
    if not found:
        raise NoSuchFile(f"No file matches {pattern[:300]!r}.")
    # `**` matches both a folder and the files in it.
    return list(dict.fromkeys(found))


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _walk(folder: str, above: set[str]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:
        return
    names = sorted(os.listdir(folder))
    if "_delta_log" in names:
        raise DataError(
            f"{folder} is a Delta table, whose files include rows that have been deleted. "
            f"Pass polars.scan_delta({folder!r}) instead."
        )
    for name in names:
        path = os.path.join(folder, name)
        if _is_hidden(name):
            continue
        if os.path.isdir(path):
            yield from _walk(path, above | {real})
        elif not _NOT_DATA.search(name):
            yield path


def _refuse_two_formats(paths: list[str]) -> None:
    first_with_stem: dict[str, str] = {}
    for path in paths:
        if (other := first_with_stem.setdefault(_FORMAT_SUFFIXES.sub("", path), path)) != path:
            raise DataError(
                f"{other} and {path} look like one table in two formats, whose rows would count "
                "twice. Name the files that you want, as in folder/*.csv."
            )
