"""URLs, whose keys and signatures go to the store and nowhere else."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self, TypeAlias

from ...errors import DataError, NoSuchFile
from ...extras import require

StorageOptions: TypeAlias = Mapping[str, Any] | None

_SCHEME = re.compile(r"([a-z][\w+-]+::)*[a-z][\w+-]+://")
# A user alone may be a token on the web, but elsewhere names a container or an account.
_SECRETS = re.compile(
    r"(?<=://)[^/\s]*:[^/\s]*@|(?:(?<=http://)|(?<=https://))[^/\s]*@|\?[^\s/]*=\S*"
)
_QUERY_ON_THE_WEB = re.compile(r"(https?://[^?#\s]*)[?#]\S*")
_VERSIONS = ("ETag", "etag", "generation", "Last-Modified", "last_modified", "mtime", "created")
_SHORTEST_SECRET = 6


def without_secrets(text: str) -> str:
    return _SECRETS.sub("", _QUERY_ON_THE_WEB.sub(r"\1", text))


class Url:
    """As text, or as a path, it is its `name`, which is safe to show and to save."""

    def __init__(self, address: str, options: StorageOptions = None) -> None:
        self._address, self._options = address, dict(options or {})
        self.name = (
            without_secrets(address.replace(" ", "%20"))
            if "?" in address or "@" in address
            else address
        )
        self.is_on_the_web = address.rpartition("::")[2].startswith(("http://", "https://"))

    @cached_property
    def _opened(self) -> tuple[Any, str]:
        options = dict(self._options)
        if self._address.startswith(("http://", "https://")):
            # A range of compressed bytes would not be that range of the file.
            options["headers"] = {"Accept-Encoding": "identity", **options.get("headers", {})}
        purpose = f"Opening {self.name}"
        if self.is_on_the_web or self._address.startswith("s3"):
            require("aiohttp" if self.is_on_the_web else "s3fs", purpose)
        fsspec = require("fsspec", purpose)
        with self.reporting("opened"):
            store, key = fsspec.url_to_fs(self._address, **options)
        return store, key

    @property
    def store(self) -> Any:
        """The fsspec file system."""
        return self._opened[0]

    @property
    def key(self) -> str:
        """The path within the store."""
        return self._opened[1]

    def at(self, key: str) -> Url:
        """Another object of the same store."""
        start, found, _ = self._address.rpartition(self.key)
        other = Url(
            start + key if found and self.key else self.store.unstrip_protocol(key), self._options
        )
        vars(other)["_opened"] = self.store, key
        return other

    def details(self) -> dict[str, Any] | None:
        """As the store has them now. None if there is nothing by this name."""
        self.store.invalidate_cache()
        with self.reporting("read"):
            try:
                return dict(self.store.info(self.key))
            except FileNotFoundError as error:
                # Over HTTP, fsspec calls every failure a missing file.
                if self.is_on_the_web and getattr(error.__cause__, "status", None) != 404:
                    raise error.__cause__ or error from None
                return None

    def is_folder(self) -> bool:
        return not self.is_on_the_web and (self.details() or {}).get("type") == "directory"

    @contextmanager
    def reporting(self, verb: str) -> Iterator[None]:
        """Each store has errors of its own, which may quote the address or a key."""
        try:
            yield
        except DataError:
            raise
        except Exception as error:
            reason = without_secrets(
                f"{type(error).__name__}: {error}".replace(self._address, self.name)
            )
            for secret in _texts(self._options):
                reason = (
                    reason.replace(secret, "...") if len(secret) >= _SHORTEST_SECRET else reason
                )
            kind = NoSuchFile if isinstance(error, FileNotFoundError) else DataError
            raise kind(f"{self.name} could not be {verb}: {reason[:300]}") from None

    def __fspath__(self) -> str:
        return self.name

    __str__ = __repr__ = __fspath__

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self._address, self._options)


def _texts(options: Mapping[str, Any]) -> Iterator[str]:
    for value in options.values():
        if isinstance(value, Mapping):
            yield from _texts(value)
        elif isinstance(value, str):
            yield value


def located(path: str | os.PathLike[str], options: StorageOptions = None) -> str | Url:
    """A `Url` for a URL, and otherwise the local path."""
    if isinstance(path, Url):
        return path
    text = os.fsdecode(path)
    if not _SCHEME.match(text) or os.path.exists(text):
        return os.path.expanduser(text)
    return text.removeprefix("file://") if text.startswith("file://") else Url(text, options)


def version_in(details: Mapping[str, Any] | None) -> tuple[Any, str] | None:
    """The size, and a mark that changes with the contents. That is empty if the store has none."""
    if details is None:
        return None
    return details["size"], next(
        (str(details[name]) for name in _VERSIONS if details.get(name)), ""
    )
