"""Knowing a file again, so that its rows never count twice."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from ..errors import DataError


class FileRecord(NamedTuple):
    """What the sums keep of a file that went into them."""

    name: str
    fingerprint: str
    marks: tuple[str, ...] = ()


Files: TypeAlias = tuple[tuple[str, str], ...]
"""Each file's path and fingerprint."""

_SAMPLES = 8
_SAMPLE_BYTES = 2048


def fingerprint_of(path: str, size: int) -> str:
    """Of a file's first `size` bytes. It covers the name and samples of those bytes, but no folder
    or time: a job that is retried may have moved the file or fetched it again."""
    import hashlib

    resolve = os.path.realpath if os.path.islink(path) else os.path.abspath
    *folders, name = resolve(path).split(os.sep)
    partitions = [folder for folder in folders if "=" in folder]
    digest = hashlib.sha256(ascii((partitions, name)).encode())
    with open(path, "rb", buffering=0) as file:
        if size <= _SAMPLES * _SAMPLE_BYTES:
            digest.update(file.read(size))
        else:
            for sample in range(_SAMPLES):
                file.seek((size - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
                digest.update(file.read(_SAMPLE_BYTES))
    return f"{size}:{digest.hexdigest()[:32]}"


def refuse_repeats(known: Files, files: Files, among_them: bool = False) -> None:
    """Raises if one of `files` is among `known`, or with `among_them` is listed twice."""
    earlier = {digest: name for name, digest, *_ in known}
    for name, digest, *_ in files:
        if digest in earlier:
            alias = "" if earlier[digest] == name else f" (as {earlier[digest]!r})"
            raise DataError(
                f"{name!r} has been added already{alias} and has not changed since, so its rows "
                "would count twice. Pass allow_repeats=True if they should."
            )
        if among_them:
            earlier[digest] = name


def refuse_grown(known: Files, paths: Sequence[str]) -> None:
    """Raises if a file is one of the `known` fingerprints with more written at its end."""
    latest = {os.path.basename(path): fingerprint for path, fingerprint, *_ in known}
    for path in paths:
        earlier = latest.get(os.path.basename(path), "")
        size = earlier.partition(":")[0]
        is_longer = size.isdecimal() and int(size) < os.path.getsize(path)
        if is_longer and fingerprint_of(path, int(size)) == earlier:
            raise DataError(
                f"{path!r} has been added already and has grown since, so its first rows would "
                "count twice. Put the new rows in a file of their own, or pass allow_repeats=True."
            )
