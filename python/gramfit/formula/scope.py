"""The columns that names in a formula can mean."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..data.base import Column
from ..errors import DataError
from ..names import find_name, suggestion
from ..plan import Kind
from .constants import NAMED
from .syntax import Node, spell_name


class Taken(NamedTuple):
    """What a plan took from the columns, by position. It holds on to none of their rows."""

    kinds: dict[int, tuple[Kind | None, bool, str]]
    """Each with whether the column has a time zone, and its unit."""
    orders: dict[int, tuple[str, ...]]
    categories: dict[int, Kind | None]

    def holds_for(self, columns: Sequence[Column]) -> bool:
        for position, kind in self.kinds.items():
            if _as_compiled(columns[position]) != kind:
                return False
        for position, order in self.orders.items():
            if columns[position].declared_levels != order:
                return False
        return all(columns[at].declare_category() == kind for at, kind in self.categories.items())


def _as_compiled(column: Column) -> tuple[Kind | None, bool, str]:
    found = column.finding
    return found.kind, found.has_zone, found.unit


class _UsedColumn(Column):
    """A column as some kind, which notes in `orders` if its declared levels are asked for."""

    def __init__(
        self, column: Column, kind: Kind | None, position: int, orders: dict[int, tuple[str, ...]]
    ) -> None:
        found = column.finding
        super().__init__(column.name, kind, has_zone=found.has_zone, unit=found.unit)
        self._column, self._position, self._orders = column, position, orders

    @property
    def declared_levels(self) -> tuple[str, ...]:
        return self._orders.setdefault(self._position, self._column.declared_levels)


class Scope:
    """The columns on offer, and what has been `taken` from them."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.taken = Taken({}, {}, {})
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

        def error(fault: str) -> Exception:
            # In `Mkt-RF` without its quotes, the name ends at the hyphen.
            cut = (x for x in self._names if x.startswith(node.value) and x != node.value)
            whole = next((x for x in cut if x in node.source and spell_name(x) != x), None)
            return node.error(fault if whole is None else f"{fault} Write {spell_name(whole)}.")

        return self._use(node.value, error)

    def option(self, option: str, name: str) -> Column:
        """The usable column that an option such as `weights` names."""
        return self._use(name, lambda fault: DataError(f"{option}: {fault}"))

    def declare_category(self, column: Column) -> Column:
        """The column as one of levels, in which numerals with a word among them are text."""
        position = self._position(column.name)
        assert position is not None
        kind = self.taken.categories[position] = self.columns[position].declare_category()
        return _UsedColumn(self.columns[position], kind, position, self.taken.orders)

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
        self.taken.kinds[position] = _as_compiled(column)
        return _UsedColumn(column, column.kind, position, self.taken.orders)
