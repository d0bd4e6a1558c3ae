"""Writing many files into a folder, where they appear only once all are written."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress

from ..remote.url import Url


def _hidden_name() -> str:
    return f".gramfit-{os.urandom(8).hex()}"


class LocalStaging:
    """A context manager. `place` says where to write a file, from any machine that sees it."""

    def __init__(self, folder: str) -> None:
        self.folder = os.path.abspath(folder)
        self._hidden = os.path.join(self.folder, _hidden_name())
        os.makedirs(self.folder, exist_ok=True)

    def names(self) -> list[str]:
        return os.listdir(self.folder)

    def place(self, name: str) -> str:
        return os.path.join(self._hidden, name)

    def publish(self, name: str) -> None:
        os.replace(self.place(name), os.path.join(self.folder, name))

    def __enter__(self) -> None:
        os.mkdir(self._hidden)
        os.chmod(self._hidden, os.stat(self.folder).st_mode)  # The workers may be another user's.

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._hidden, ignore_errors=True)


class RemoteStaging:
    """The same in a store."""

    def __init__(self, folder: Url) -> None:
        self.folder, self._key = folder, folder.key.rstrip("/")
        self._hidden = f"{self._key}/{_hidden_name()}"

    def names(self) -> list[str]:
        if self.folder.details() is None:
            return []
        with self.folder.reporting("listed"):
            keys = self.folder.store.ls(self._key, detail=False)
        return [key.removeprefix(self._key).strip("/") for key in keys]

    def place(self, name: str) -> Url:
        return self.folder.at(f"{self._hidden}/{name}")

    def publish(self, name: str) -> None:
        with self.folder.reporting("written"):
            self.folder.store.mv(f"{self._hidden}/{name}", f"{self._key}/{name}")

    def __enter__(self) -> None:
        with self.folder.reporting("written"):
            if not self.folder.store.async_impl:  # Object stores have no folders to make.
                self.folder.store.makedirs(self._hidden, exist_ok=True)

    def __exit__(self, *_: object) -> None:
        with suppress(Exception):
            self.folder.store.rm(self._hidden, recursive=True)
