"""Which objects a URL stands for, and whether they are still as they were."""

from __future__ import annotations

import posixpath
import re
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from functools import cached_property
from itertools import chain
from typing import Any

from ...errors import DataError, NoSuchFile
from ..files import paths
from .url import Url, version_in

REQUESTS_AT_ONCE = 16


class Listing:
    """`versions` has each object's size and mark by its key, in order of name.

    One request lists a thousand objects, so they are all checked at once.
    """

    def __init__(self, url: Url, *, is_exact: bool = False) -> None:
        self.url = url
        self.was_read = False
        self.share_in_use: float | None = None
        self.is_pattern = not (is_exact or url.is_on_the_web) and bool(re.search(r"[*?[]", url.key))
        self._details = None if self.is_pattern else url.details()
        self.is_single = self._details is not None and self._details["type"] != "directory"
        found = self._list() if self.is_pattern or self._details else {}
        keys = list(found) if self.is_single else self._data_among(found)
        if not keys:
            raise NoSuchFile(f"There is no data file at {url.name[:300]!r}.")
        self.versions = {key: found[key] for key in keys}

    @property
    def folder(self) -> str:
        """The key of the deepest folder that the URL names outright."""
        key = self.url.key
        if self.is_pattern or self.is_single:
            return posixpath.dirname(re.split(r"[*?[]", key)[0])
        return key.rstrip("/")

    @cached_property
    def pool(self) -> ThreadPoolExecutor:
        """Its threads end when it is collected."""
        return ThreadPoolExecutor(REQUESTS_AT_ONCE)

    def check_unchanged(self) -> None:
        if not self.was_read:
            return
        self.was_read = False
        self._details = self.url.details() if self.is_single else None
        now = self._list()
        for key, version in self.versions.items():
            if now.get(key) != version:
                self.was_read = True
                raise paths.changed(self.url.name if self.is_single else self.url.at(key).name)

    def _list(self) -> dict[str, Any]:
        if self.is_single:
            return {self.url.key: version_in(self._details)}
        self.url.store.invalidate_cache()
        with self.url.reporting("listed"):
            found = self.url.store.find(self.folder, detail=True)
        return {key: version_in(details) for key, details in found.items() if key[-1] != "/"}

    def _data_among(self, found: dict[str, Any]) -> list[str]:
        """By the rules for local folders and globs."""
        start = len(self.folder) + 1
        keys = sorted(found, key=lambda key: key.split("/"))
        if self.is_pattern:
            keys = [key for key in keys if self._is_matched(key)]
        else:
            keys = [key for key in keys if paths.is_data_name(key[start:])]
            paths.refuse_two_formats(keys)
        if found:
            self._refuse_versioned(found, keys)
        return [key for key in keys if found[key][0]] or keys

    def _is_matched(self, key: str) -> bool:
        """Whether the pattern matches the object, or a folder that holds it."""
        pattern, parts = self.url.key, key.split("/")
        return any(
            self._pattern.match(matched := "/".join(parts[:count]))
            and paths.is_wanted_match(pattern, matched, is_folder=count < len(parts))
            and (count == len(parts) or paths.is_data_name("/".join(parts[count:])))
            for count in range(1, len(parts) + 1)
        )

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        from fsspec.utils import glob_translate

        try:
            return re.compile(glob_translate(self.url.key.rstrip("/")))
        except ValueError as error:
            raise DataError(f"{self.url.name}: {error}") from None

    def _refuse_versioned(self, found: dict[str, Any], keys: list[str]) -> None:
        """The marks of a table lie among the objects that were found, or in a folder above."""
        above = [self.folder.rsplit("/", up)[0] for up in range(1, self.folder.count("/") + 1)]
        folders = {key.rsplit("/", up)[0] for key in keys for up in range(1, key.count("/") + 1)}
        names = [mark.partition("/")[0] for mark, _ in paths.VERSIONED_TABLES.values()]
        listed = self.pool.map(self._list_if_allowed, [f"{x}/{y}" for x in above for y in names])
        known = [*found, *chain.from_iterable(listed)]
        for name, (kind, (mark, _)) in zip(names, paths.VERSIONED_TABLES.items(), strict=True):
            for key in known:
                folder, has_name, rest = key.rpartition(f"/{name}/")
                if has_name and folder in folders and fnmatch(f"{name}/{rest}", f"{mark}*"):
                    raise paths.versioned_table(self.url.at(folder).name, kind)

    def _list_if_allowed(self, folder: str) -> list[str]:
        """Access is often granted to one folder alone."""
        store = self.url.store
        try:
            # Asked to list a folder that is not there, s3fs lists all of the one above.
            return list(store.ls(folder, detail=False)) if store.isdir(folder) else []
        except OSError:
            return []
