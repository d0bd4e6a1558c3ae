"""The columns that names in a formula can mean."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from ..data.base import Column
from ..errors import DataError
from ..names import find_name, suggestion
from ..plan import Kind
from .constants import NAMED
from .syntax import Node


class Scope:
    """`used` and `categories` record, by position, what a plan took from the columns."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.used: dict[int, Column] = {}
        self.categories: dict[int, Kind | None] = {}
        self._names = [column.name for column in columns]
        self._counts = Counter(self._names)
        self._positions: dict[str, int | None] = {x: i for i, x in enumerate(self._names)}

    def _position(self, name: str) -> int | None:
        if name not in self._positions:
            # `pi` and `T` mean a column only when they spell it exactly.
            self._positions[name] = None if name in NAMED else find_name(name, self._names)
        return self._positions[name]

    def __contains__(self, name: Any) -> bool:
        return self._position(name) is not None

    def rename(self, name: str) -> str:
        """The name as the data spell it."""
        position = self._position(name)
        return name if position is None else self._names[position]

    def column(self, node: Node) -> Column:
        """The usable column that a name in a formula means."""
        return self._use(node.value, node.error)

    def option(self, option: str, name: str) -> Column:
        """The usable column that an option such as `weights` names."""
        return self._use(name, lambda fault: DataError(f"{option}: {fault}"))

    def declare_category(self, column: Column) -> Column:
        """The column as one of levels, in which numerals with a word among them are text."""
        position = self._position(column.name)
        assert position is not None
        kind = self.categories[position] = self.columns[position].declare_category()
        return Column(column.name, kind, column.declared_levels)

    def _use(self, name: str, error: Callable[[str], Exception]) -> Column:
        position = self._position(name)
        if position is None:
            raise error(f"there is no column {name[:100]!r}. {suggestion(name, self._names)}")
        column = self.columns[position]
        if (count := self._counts[column.name]) > 1:
            raise error(f"{count} columns are named {column.name!r}. Rename them.")
        if column.kind is None:
            raise error(
                f"column {column.name!r} holds neither numbers, text, booleans nor dates. "
                "Convert it or leave it out."
            )
        # A plain copy, because a source's own column may hold on to its rows.
        found = column.finding
        copy = Column(column.name, found.kind, found.declared_levels, has_zone=found.has_zone)
        return self.used.setdefault(position, copy)
