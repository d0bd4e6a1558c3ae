"""A stream that can be read again, because a function opens it anew."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .. import _core
from ..errors import DataError
from ..plan import Input
from .base import Column, Data


class Reopened(Data):
    """`open_once` is called for each pass. The first call also serves to look at the columns."""

    def __init__(self, open_once: Callable[[], Data]) -> None:
        self._open_once = open_once
        self._first = self._latest = open_once()
        self._is_spent = False

    def columns(self) -> Sequence[Column]:
        return self._first.columns()

    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        if self._is_spent:
            self._latest = self._open_once()
            if [x.name for x in self._latest.columns()] != [x.name for x in self.columns()]:
                raise DataError("The function must give the same rows each time that it is called.")
        self._is_spent = True
        return self._latest.open(inputs)

    def paths(self) -> Sequence[str]:
        return self._latest.paths()

    def notes(self) -> Sequence[str]:
        return self._latest.notes()

    def check_unchanged(self) -> None:
        self._first.check_unchanged()

    def stored_type(self, name: str) -> Any:
        return self._first.stored_type(name)
