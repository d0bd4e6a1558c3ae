"""Replacing a remote object whole, and only if no other job has done so meanwhile."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

from ...errors import DataError
from .url import Url, version_in

_LARGEST_REQUEST = 5 << 30
# By name, the version that an object must still have when it is replaced.
_expected: ContextVar[dict[str, list[Any]] | None] = ContextVar("expected", default=None)


@contextmanager
def upload(url: Url) -> Iterator[BinaryIO]:
    """A local file, which takes the object's place once the block ends without an error."""
    from tempfile import TemporaryDirectory

    if url.is_on_the_web:
        raise DataError(f"{url} cannot be written. Name a local file, or an object in a store.")
    if url.is_folder():
        # A store would take the object, and the folder's URL would then mean that object.
        raise DataError(f"{url} is a folder. Name an object to write.")
    store = url.store
    with TemporaryDirectory(prefix="gramfit-") as folder:
        path = Path(folder, "upload")
        with path.open("wb") as file:
            yield file
        with url.reporting("written"):
            if (expected := (_expected.get() or {}).get(url.name)) is not None:
                expected[0] = _replace(url, path.read_bytes(), expected[0])
            elif store.async_impl:  # The object stores, where an object appears only when whole.
                store.put_file(str(path), url.key)
            else:
                _put_and_rename(url, path)


def _put_and_rename(url: Url, path: Path) -> None:
    temporary = f"{url.key.rpartition('/')[0]}/.gramfit-{os.urandom(8).hex()}.tmp"
    try:
        url.store.put_file(str(path), temporary)
        url.store.mv(temporary, url.key)
    except BaseException:
        with suppress(Exception):
            url.store.rm_file(temporary)
        raise


@contextmanager
def guarded(url: Url) -> Iterator[None]:
    """Within the block, writing the object fails if another job has written it since the start."""
    outer = _expected.get() or {}
    if url.name in outer:
        yield
        return
    if "s3" not in url.store.protocol:
        raise DataError(
            f"{url} cannot be updated in place, because only in S3 can gramfit keep two jobs from "
            "undoing each other's work. Update a local copy, or save under a new name."
        )
    token = _expected.set({**outer, url.name: [version_in(url.details())]})
    try:
        yield
    finally:
        _expected.reset(token)


def _replace(url: Url, content: bytes, version: tuple[int, str] | None) -> tuple[int, str]:
    condition = {"mode": "create"} if version is None else {"IfMatch": version[1]}
    try:
        written = url.store.pipe_file(url.key, content, chunksize=_LARGEST_REQUEST, **condition)
    except OSError:
        if version_in(url.details()) != version:
            raise changed_meanwhile(url.name, "Load it and add the rows again.") from None
        raise
    return len(content), written["ETag"]


def changed_meanwhile(name: str, advice: str) -> DataError:
    return DataError(
        f"{name} was changed by another program meanwhile, and has been left as it is now. {advice}"
    )
