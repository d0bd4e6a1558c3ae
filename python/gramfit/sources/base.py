"""What every kind of data looks like to a pass."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .. import _core
from ..plan import Input, Kind


@dataclass(frozen=True)
class Column:
    """A column on offer. `kind` is None for a type that cannot be modelled, such as lists."""

    name: str
    kind: Kind | None
    declared_levels: tuple[str, ...] = ()
    is_index: bool = False


@dataclass(frozen=True)
class TextOptions:
    """The user's word on a text file's layout. None leaves the matter to the file."""

    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    na_values: Sequence[str] | None = None
    date_format: str | None = None
    encoding: str | None = None


class Data(ABC):
    """Rows with named columns, in one or many files, frames or streams."""

    rereadable: bool = True
    """Whether `open` may be called again."""

    size: int | None = None
    """Bytes to read, when known, in the unit that the sources report as progress."""

    rows: int | None = None
    """The count of rows, when it is known without reading them."""

    @abstractmethod
    def columns(self) -> Sequence[Column]:
        """The columns on offer. Looking does not use up a stream."""

    @abstractmethod
    def open(self, inputs: Sequence[Input]) -> Iterator[_core.Source]:
        """Sources that deliver exactly `inputs`, in that order, and together hold every row.

        The next source is asked for once the last has handed out its final part.
        """

    def fingerprints(self) -> Sequence[tuple[str, str]]:
        """For each file, its name and a digest that changes when the file does."""
        return ()
