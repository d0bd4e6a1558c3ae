"""Writing a file without ever leaving half of one."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

from ..errors import DataError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block ends without an error.

    A symbolic link is followed and an old file's permissions are kept. A device or a pipe, which
    cannot be replaced, is written directly.
    """
    path = os.path.expanduser(path)
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old is not None and not stat.S_ISREG(old.st_mode):
        with open(path, "wb") as file:
            yield file
        return
    if old is not None:
        # Renaming would get round a file's being read-only.
        os.close(os.open(path, os.O_WRONLY))

    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".gramfit-{os.urandom(8).hex()}.tmp")
    mode = 0o666 if old is None else 0o600
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if old is not None:
            _copy_access(old, temporary)
        os.replace(temporary, target)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.errno and error.filename in (None, temporary):
            raise OSError(error.errno, error.strerror, path) from error
        raise


def refuse_to_overwrite(
    output: str | os.PathLike[str], inputs: Sequence[str | os.PathLike[str]]
) -> None:
    """Raises DataError if `output` is one of `inputs`, under whatever name."""
    output = os.path.expanduser(output)
    if os.path.isfile(output):
        for path in inputs:
            if os.path.exists(path) and os.path.samefile(path, output):
                raise DataError(f"{output} is an input, and would be lost. Write to another file.")


def version_of(path: str) -> tuple[int, int, int] | None:
    """A value that differs once the file has been written to or replaced. None if it is absent."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _copy_access(old: os.stat_result, path: str) -> None:
    if hasattr(os, "chown"):
        # Anyone may pass a file to a group of theirs, but only root to another owner.
        with suppress(OSError):
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    os.chmod(path, stat.S_IMODE(old.st_mode))
