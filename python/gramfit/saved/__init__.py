"""The saved file: versioned JSON with a checksum. docs/saved-format.md describes it."""

from __future__ import annotations

import hashlib
import io
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ..data.files.overwriting import protect_data, start_of
from ..data.files.writing import atomic_write
from ..data.remote.url import Url, located
from ..errors import DataError
from .document import Saveable, build, describe
from .records import Document
from .values import UnknownFeatureError, decode, encode, require
from .version1 import migrate

VERSION = 2

_Made = TypeVar("_Made")


def _canonical(content: Any) -> bytes:
    return json.dumps(content, sort_keys=True, separators=(",", ":")).encode()


def checksum(content: Any) -> str:
    """Blind to white space and the order of keys, which a JSON tool may change."""
    return hashlib.sha256(_canonical(content)).hexdigest()


def save(item: Saveable, path: str | os.PathLike[str]) -> None:
    described = describe(item)
    protect_data(path, [each.name for each in described.files])
    # The text that is hashed is the text that is written, since making it takes most of the time.
    text = _canonical(encode(described))
    head = {"format": "gramfit", "version": VERSION, "sha256": hashlib.sha256(text).hexdigest()}
    with atomic_write(path) as file:
        file.writelines((json.dumps(head)[:-1].encode(), b", ", memoryview(text)[1:], b"\n"))


@contextmanager
def _opened(path: str | Url) -> Iterator[io.BufferedReader]:
    if isinstance(path, Url):
        start = start_of(path)
        with path.reporting("read"):
            content = path.store.cat_file(path.key) if start is None or b"{" in start[:64] else b""
        yield io.BufferedReader(io.BytesIO(content))
    else:
        with open(path, "rb") as file:
            yield file


def load(path: str | os.PathLike[str], make: Callable[[Saveable], _Made]) -> _Made:
    """`make` of what was saved. A fault that it finds is reported as damage, too."""
    name = repr(os.fspath(path))
    with _opened(located(path)) as file:
        # A data file given by mistake may be far larger than memory.
        is_json = b"{" in file.peek(64)[:64]
        try:
            content = json.loads(file.read()) if is_json else None
        except (ValueError, RecursionError) as error:
            raise DataError(f"{name} is damaged, or is not a saved gramfit file: {error}") from None
    if not isinstance(content, dict) or content.pop("format", None) != "gramfit":
        raise DataError(f"{name} is not a saved gramfit model or accumulator")
    version = content.pop("version", None)
    try:
        require(type(version) is int and version >= 1, "it has no valid version")
        if version > VERSION:
            raise UnknownFeatureError(f"format version {version}")
        is_intact = content.pop("sha256", None) == checksum(content)
        require(is_intact, "its content does not match its checksum")
        return make(build(decode(migrate(content) if version == 1 else content, Document, "")))
    except UnknownFeatureError as feature:
        raise DataError(
            f"{name} uses {feature}, which this gramfit does not have. Upgrade gramfit to load it."
        ) from None
    # The core raises RuntimeError for a value that it cannot take, such as a lone surrogate.
    except (ValueError, TypeError, LookupError, OverflowError, RuntimeError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise DataError(f"{name} is damaged: {fault}") from None
