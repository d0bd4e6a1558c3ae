"""Writing a file without leaving half of one, or undoing the work of another writer."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import BinaryIO, NamedTuple, Self

from ..remote.url import StorageOptions, Url, located, version_in
from ..remote.writing import changed_meanwhile, guarded, upload

_MOST_LINKS = 40


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block ends without an error.

    A symbolic link is followed and an old file's permissions are kept. A device or a pipe, which
    cannot be replaced, is written directly, and so is an open descriptor such as /dev/stdout.
    Whoever has the file `locked` finishes first.
    """
    if isinstance(path := located(path), Url):
        with upload(path) as file:
            yield file
        return
    if (descriptor := descriptor_of(path)) is not None:
        # Opening it by name would start at the top of a file that the shell opened for appending.
        with open(descriptor, "wb", closefd=False) as file:
            yield file
        return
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
        with locked(target) if os.path.exists(_lock_file(target)) else nullcontext():
            os.replace(temporary, target)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.errno and error.filename in (None, temporary):
            raise OSError(error.errno, error.strerror, path) from error
        raise


@contextmanager
def locked(
    path: str | os.PathLike[str], *, storage_options: StorageOptions = None
) -> Iterator[None]:
    """Waits until no other process or thread has a saved file locked, and keeps them waiting.

    Load, update and save inside `with gramfit.locked(path):`, and jobs that run at once take turns.
    The lock is the hidden file `.NAME.lock`, which stays. It is released even if the process dies.

    An object in S3 has no lock. Saving it within the block fails if another job has done so first.
    """
    if isinstance(path := located(path, storage_options), Url):
        with guarded(path):
            yield
        return
    if descriptor_of(path) is not None or (os.path.exists(path) and not os.path.isfile(path)):
        yield
        return
    from filelock import FileLock

    name = _lock_file(path)
    os.stat(os.path.dirname(name))  # A missing folder is an error, which filelock would create.
    with FileLock(name, is_singleton=True):
        yield


def _lock_file(path: str | os.PathLike[str]) -> str:
    """The file itself cannot hold the lock, because each save puts a new one in its place."""
    folder, name = os.path.split(os.path.realpath(os.path.expanduser(path)))
    return os.path.join(folder, f".{name}.lock")


def descriptor_of(path: str | os.PathLike[str]) -> int | None:
    """The number that a path such as /dev/stdout or /dev/fd/3 stands for, through any links."""
    path = os.path.abspath(path)
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


class Snapshot(NamedTuple):
    """A saved file as it was when it was about to be read."""

    path: str
    version: object

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> Self:
        if isinstance(path := located(path), Url):
            return cls(path.name, version_in(path.details()))
        path = os.path.realpath(path)
        return cls(path, version_of(path) if os.path.isfile(path) else None)

    def require_unchanged(self, path: str | os.PathLike[str], advice: str) -> None:
        """Raises DataError if saving over the file would undo what has been saved there since."""
        if Snapshot.of(path).version not in (self.version, None):
            raise changed_meanwhile(self.path, advice)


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
