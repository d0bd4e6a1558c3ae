"""What every kind of data looks like to a pass."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from .. import _core
from ..errors import DataError
from ..plan import Input, Kind


class Finding(NamedTuple):
    """What a column holds. A kind is None for a type that cannot be modelled, such as lists."""

    kind: Kind | None
    category_kind: Kind | None
    """Under C(), by= and the like, where numerals with a word among them are text."""
    is_doubtful: bool = False
    """Whether there was so little to go on that another file may know better."""
    has_zone: bool = False
    """Whether it holds times with a zone, which are read as UTC."""
    unit: str = ""
    """The currency or unit that its numbers are written with."""
    declared_levels: Callable[[], tuple[str, ...]] = tuple
    """Called only if their order matters, since a key may have millions."""


class Column:
    """A column on offer. Subclasses read values to `_find` what it holds, and only if asked."""

    _finding: Finding | None = None

    def __init__(
        self,
        name: str,
        kind: Kind | None,
        declared_levels: tuple[str, ...] = (),
        is_index: bool = False,
        category_kind: Kind | None = None,
        has_zone: bool = False,
        unit: str = "",
    ) -> None:
        self.name, self.is_index = name, is_index
        levels = partial(tuple, declared_levels)
        self._finding = Finding(kind, category_kind or kind, False, has_zone, unit, levels)

    def _find(self) -> Finding:
        raise NotImplementedError

    @property
    def finding(self) -> Finding:
        # Python 3.11's cached_property takes a lock, which a small fit would feel.
        if self._finding is None:
            self._finding = self._find()
        return self._finding

    @property
    def kind(self) -> Kind | None:
        return self.finding.kind

    @property
    def declared_levels(self) -> tuple[str, ...]:
        """In the order that the column's first rows declare."""
        return self.finding.declared_levels()

    def level_orders(self) -> Iterable[tuple[str, ...]]:
        """The order that each part of the column declares. This may read all of it."""
        return [self.declared_levels]

    def declare_category(self) -> Kind | None:
        """Says that the column is a category, whatever it holds further down. Its kind as one."""
        return self.finding.category_kind


class CodesAreText(DataError):
    """Raised with a place, a column and a quoted value that shows its levels not to be numbers."""

    @property
    def column(self) -> str:
        return str(self.args[1])

    def __str__(self) -> str:
        place, column, value = self.args
        return (
            f"{place}{': ' if place else ''}column {column!r} holds {value}, so its levels are "
            "text. Earlier rows held only numbers or booleans, and were matched by value, so that "
            "007 and 7 were one level. Put these rows first, or give all the rows as files in one "
            "call. If the value marks a missing one, list it in na_values."
        )


class Shard(NamedTuple):
    """Consecutive rows that another process gets as `open(*arguments)`.

    Both of those pickle. An argument may be a Dask `Delayed`, which stands for its value.
    `collection` is the Dask array or frame, if the first argument is a partition of it.
    """

    open: Callable[..., Data]
    arguments: tuple[Any, ...] = ()
    collection: Any = None


class Share(NamedTuple):
    """One of several near-equal, consecutive stretches of a file."""

    number: int = 0
    total: int = 1

    def of(self, length: int) -> range:
        return range(length * self.number // self.total, length * (self.number + 1) // self.total)


WHOLE = Share()


class Data(ABC):
    """Rows with named columns, in one or many files, frames or streams."""

    rereadable: bool = True
    """Whether `open` may be called again."""

    is_lazy: bool = False
    """Whether its rows are Dask's to compute, even when no client is given."""

    size: int | None = None
    """Bytes to read, when known, in the unit that the sources report as progress."""

    rows: int | None = None
    """The count of rows, when it is known without reading them."""

    _columns: Sequence[Column] | None = None

    def columns(self) -> Sequence[Column]:
        """The columns on offer. Looking does not use up a stream."""
        if self._columns is None:
            self._columns = self._find_columns()
        return self._columns

    def _find_columns(self) -> Sequence[Column]:
        """Called once, since a column remembers what was found in it."""
        return ()

    @abstractmethod
    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        """Sources that deliver exactly `inputs`, in that order, and together hold every row.

        The next source is asked for once the last has handed out its final part.
        """

    def prefetch(self, inputs: Sequence[Input]) -> None:
        """A hint that these columns will soon be read. It may name some that are not here."""
        return

    def shards(self, inputs: Sequence[Input]) -> Sequence[Shard] | None:
        """All the rows in order, or None if only this process has them."""
        return None

    def paths(self) -> Sequence[str]:
        """The files that are read."""
        return ()

    def notes(self) -> Sequence[str]:
        """What has been passed over in reading it."""
        return ()

    def check_unchanged(self) -> None:
        """Raises DataError if a file is no longer as it was when it was first seen."""
        return

    def stored_type(self, name: str) -> Any:
        """A column's type for pyarrow, or None where the source has no types."""
        return None
