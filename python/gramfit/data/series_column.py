"""A column that is stored with a type, in one series or many."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, takewhile
from typing import cast

from .. import _core
from ..plan import Kind
from ..plan.labels import composed
from .base import NO_OPTIONS, Column, Finding, TextOptions
from .series import Series, stretches
from .values import Levels, UnusableType, kind_of


class SeriesColumn(Column):
    """`blocks` gives its series in order. They are read only if the type leaves the kind open."""

    def __init__(
        self,
        name: str,
        is_index: bool,
        blocks: Callable[[], Iterable[Series]],
        options: TextOptions,
    ) -> None:
        self.name, self.is_index = name, is_index
        self._blocks, self._options = blocks, options

    def _find(self) -> Finding:
        blocks = iter(self._blocks())
        try:
            for series in blocks:
                if series.is_categorical:
                    kind: Kind = "date" if series.holds_dates and self._first_order else "text"
                    return Finding(kind, kind, declared_levels=self._first_order)
                parts = stretches(series)
                if not isinstance(first := next(parts), Levels):
                    return Finding(kind_of(first), kind_of(first))
                if first.labels or series.rows > len(first.codes):
                    from .text.kinds import kind_in_frame

                    rest = chain([first], parts, chain.from_iterable(map(stretches, blocks)))
                    texts = (values for values in rest if isinstance(values, Levels))
                    return kind_in_frame(texts, self._options)
        except UnusableType:
            return Finding(None, None)
        return Finding("number", "number", is_doubtful=True)

    @cached_property
    def _first_order(self) -> tuple[str, ...]:
        for series in self._blocks():
            if (levels := next(_level_orders(series), ())) or series.rows:
                return levels
        return ()

    def level_orders(self) -> Iterator[tuple[str, ...]]:
        for series in takewhile(lambda each: each.is_categorical, self._blocks()):
            yield from _level_orders(series)


def _level_orders(series: Series) -> Iterator[tuple[str, ...]]:
    """The orders that a series declares, in the labels that its values get."""
    for texts in series.level_orders():
        if series.holds_dates:
            from .text.parsing import formats

            labels = _core.csv.label(texts, *formats(texts, "date", NO_OPTIONS, ()))[0]
            yield tuple(dict.fromkeys(cast("list[str]", labels)))
        else:
            yield tuple(dict.fromkeys(map(composed, texts)))
