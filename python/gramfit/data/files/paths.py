"""Which files a path, a glob or a folder stands for."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePath

from ...errors import DataError, NoSuchFile

# What lies beside data: notes, checksums, backups, unfinished downloads, pictures. Only a whole
# name marks a note, since license_counts.txt and readme.csv may well be data.
_NOT_DATA = re.compile(
    r"^(read[-_ ]?me([-_ ][^.]*)?|licen[cs]e(-(mit|apache|bsd|gpl|cc)[^.]*)?)(\.(txt|rst|rtf))?$"
    r"|^(thumbs\.db$|desktop\.ini$|~\$)|~$"
    r"|\.(bak|crc|crdownload|html|ipynb|jpg|json|md|md5|pdf|png|py|sha256|svg|tmp|toml|ya?ml)$",
    re.IGNORECASE,
)
FORMATS = "arrow|bz2|csv|feather|gz|jsonl|ndjson|npy|ods|parquet|pq|tsv|xls|xlsx|xz|zip|zst"
FORMAT_SUFFIXES = re.compile(rf"(\.({FORMATS}))+$", re.IGNORECASE)
# Tables that keep superseded files: the mark in their folder, and a reader that knows which count.
VERSIONED_TABLES = {
    "a Delta": ("_delta_log", "polars.scan_delta"),
    "an Iceberg": ("metadata/*.metadata.json*", "polars.scan_iceberg"),
    "a Hudi": (".hoodie", "the hudi package"),
}


def changed(name: str) -> DataError:
    return DataError(f"{name} changed while it was being read. Try again once it is complete.")


def versioned_table(folder: object, kind: str) -> DataError:
    return DataError(
        f"{folder} is {kind} table, whose files include rows that have been replaced "
        f"or deleted. Read it with {VERSIONED_TABLES[kind][1]}, and pass the result instead."
    )


def expand(pattern: str) -> list[str]:
    """The files, in order of name. A name that exists is never taken for a glob."""
    pattern = os.path.expanduser(pattern)
    if os.path.isdir(pattern):
        found = list(_walk(pattern, set()))
        if not found:
            raise NoSuchFile(f"The folder {pattern} holds no data files.")
        refuse_two_formats(found)
    elif os.path.exists(pattern):
        return [pattern]
    else:
        found = _match(pattern)
    refuse_versioned(found)
    # Jobs that write many files leave some with nothing in them.
    return [path for path in found if os.path.getsize(path)] or found


def is_data_name(relative_path: str) -> bool:
    """Whether a file in a folder or an archive may hold data, to judge by its name."""
    parts = relative_path.split("/")
    return bool(parts[-1]) and not any(map(_is_hidden, parts)) and not _NOT_DATA.search(parts[-1])


def refuse_versioned(paths: Iterable[str]) -> None:
    """Raises if a file lies in a Delta, Iceberg or Hudi table."""
    local = {os.path.dirname(path) for path in paths if "://" not in path}
    folders = {Path(folder).resolve() for folder in local}
    for folder in sorted(folders.union(*(each.parents for each in folders))):
        for kind, (mark, _) in VERSIONED_TABLES.items():
            if glob.glob(mark, root_dir=folder):
                raise versioned_table(folder, kind)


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
    found: list[str] = []
    for path in sorted(glob.glob(pattern, recursive=True)):
        if is_wanted_match(pattern, path, is_folder := os.path.isdir(path)):
            found += _walk(path, set()) if is_folder else [path]
    if not found:
        raise NoSuchFile(f"No file matches {pattern[:300]!r}.")
    # `**` matches both a folder and the files in it.
    return list(dict.fromkeys(found))


def is_wanted_match(pattern: str, path: str, is_folder: bool) -> bool:
    """As in a shell, a wildcard reaches a hidden name only after its first character."""
    asked_for = [part for part in PurePath(pattern).parts if part[0] in "._"]
    hidden = filter(_is_hidden, PurePath(path).parts)
    return all(any(fnmatch(name, part) for part in asked_for) for name in hidden) and (
        is_folder or not (pattern.endswith("*") and _NOT_DATA.search(os.path.basename(path)))
    )


def _is_hidden(name: str) -> bool:
    if name.startswith("."):
        return name not in (os.curdir, os.pardir)
    return name.startswith("_") and "=" not in name


def _walk(folder: str, above: set[str]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:
        return
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if _is_hidden(name):
            continue
        if os.path.isdir(path):
            yield from _walk(path, above | {real})
        elif not _NOT_DATA.search(name):
            yield path


def refuse_two_formats(paths: list[str]) -> None:
    first_with_stem: dict[str, str] = {}
    for path in paths:
        if (other := first_with_stem.setdefault(FORMAT_SUFFIXES.sub("", path), path)) != path:
            raise DataError(
                f"{other} and {path} look like one table in two formats, whose rows would count "
                "twice. Name the files that you want, as in folder/*.csv."
            )
