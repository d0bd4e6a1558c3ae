"""The columns that names in a formula can mean."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..errors import DataError
from ..names import find_name, suggestion
from ..sources.base import Column
from .constants import NAMED
from .syntax import Node


class Scope:
    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self._names = [column.name for column in columns]
        self._counts = Counter(self._names)
        self._found: dict[str, Column | None] = {column.name: column for column in columns}

    def find(self, name: str) -> Column | None:
        if name not in self._found:
            # `pi` and `T` mean a column only when they spell it exactly.
            index = None if name in NAMED else find_name(name, self._names)
            self._found[name] = None if index is None else self.columns[index]
        return self._found[name]

    def has(self, name: str) -> bool:
        return self.find(name) is not None

    def rename(self, name: str) -> str:
        """The name as the data spell it."""
        column = self.find(name)
        return column.name if column else name

    def column(self, node: Node) -> Column:
        """The usable column that a name in a formula means."""
        column = self.find(node.value)
        if column is None:
            raise node.error(self.absence(node.value))
        if fault := self._fault(column):
            raise node.error(fault)
        return column

    def option(self, option: str, name: str) -> Column:
        """The usable column that an option such as `weights` names."""
        column = self.find(name)
        if column is None:
            raise DataError(f"{option}: {self.absence(name)}")
        if fault := self._fault(column):
            raise DataError(f"{option}: {fault}")
        return column

    def absence(self, name: str) -> str:
        return f"there is no column {name!r}. {suggestion(name, self._names)}"

    def _fault(self, column: Column) -> str:
        if self._counts[column.name] > 1:
            return f"{self._counts[column.name]} columns are named {column.name!r}. Rename them."
        if column.kind is None:
            return (
                f"column {column.name!r} holds neither numbers, text, booleans nor dates. "
                "Convert it or leave it out."
            )
        return ""
