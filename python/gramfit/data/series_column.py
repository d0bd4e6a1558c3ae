"""A column that is stored with a type, in one series or many."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, takewhile

from .. import _core
from ..plan import Kind
from ..plan.labels import composed
from .base import Column, Finding
from .options import NO_OPTIONS, TextOptions
from .series import SAMPLE_ROWS, Series, stretches
from .values import Levels, UnusableType, in_seconds, kind_of

_TRUTHS = ("true", "false", "t", "f")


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
                    return self._find_categorical(series.holds_dates)
                parts = stretches(series)
                if not isinstance(first := next(parts), Levels):
                    return Finding(kind_of(first), kind_of(first))
                if first.labels or series.rows > len(first.codes):
                    rest = chain([first], parts, chain.from_iterable(map(stretches, blocks)))
                    texts = (values for values in rest if isinstance(values, Levels))
                    return Finding(*_core.csv.kind_in_frame(texts, self._options.native))
        except UnusableType:
            return Finding(None, None)
        return Finding("number", "number", is_doubtful=True)

    def _find_categorical(self, holds_dates: bool) -> Finding:
        """Categories are text, unless they are booleans, or dates in a declared order."""
        order: list[str] = []
        for series in self._blocks():
            if (order := next(_level_orders(series), [])) or series.rows:
                break
        kind: Kind = "date" if holds_dates and order else "text"
        texts = order or series.spell(0, min(series.rows, SAMPLE_ROWS)).labels
        if texts and all(text.lower() in _TRUTHS for text in texts):
            kind = _core.csv.kind_of_distinct(texts)[0]
        return Finding(kind, kind, declared_levels=_labels(order, kind))

    def level_orders(self) -> Iterator[tuple[str, ...]]:
        for series in takewhile(lambda each: each.is_categorical, self._blocks()):
            for order in _level_orders(series):
                yield _labels(order, self.kind or "text")


def _level_orders(series: Series) -> Iterator[list[str]]:
    orders = series.level_orders()
    return map(in_seconds, orders) if series.holds_durations else orders


def _labels(categories: list[str], kind: Kind) -> tuple[str, ...]:
    if kind == "text":
        return tuple(dict.fromkeys(map(composed, categories)))
    labels = _core.csv.label(categories, kind, NO_OPTIONS.native, ())[0]
    return tuple(dict.fromkeys(filter(None, labels)))
