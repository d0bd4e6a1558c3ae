"""One column in memory, read a stretch at a time, and the kind that its values show."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import chain, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...plan import Kind
from ...plan.labels import composed
from ..base import Column, Finding
from ..options import NO_OPTIONS, TextOptions
from .values import (
    KIND_OF_DTYPE,
    Encoded,
    Levels,
    Masked,
    UnusableType,
    Values,
    array_of,
    from_objects,
    has_lost_digits,
    in_seconds,
    kind_of,
    spell,
)

SAMPLE_ROWS = 1 << 14
_TRUTHS = ("true", "false", "t", "f")
_SPELLINGS_OF_TRUTHS = sum(2 ** len(text) for text in _TRUTHS)


class Series(ABC):
    rows: int

    array: NDArray[Any] | None = None
    """The whole column, if the core can read it in place."""

    is_categorical = False
    """Whether its owner made it a factor, whatever its labels look like."""

    holds_dates = False
    """Whether its categories are dates or times, which it reads as ISO text."""

    holds_durations = False
    """Whether its categories are durations, which it reads as text such as "500 milliseconds"."""

    is_utc = False
    """Whether it holds times with a zone, which are read as UTC."""

    has_many_categories = False
    """Whether it is known to have so many that they cannot be spellings of true and false."""

    @abstractmethod
    def read(self, start: int, stop: int) -> Values:
        """Some rows. It may be called from several threads at once."""

    def spell(self, start: int, stop: int) -> Levels:
        """Some rows as the text of a key column."""
        return spell(self.read(start, stop), utc=self.is_utc)

    def encode(self, start: int, stop: int) -> Encoded | None:
        """What `read` gives, if that is text which needs no strings in Python."""
        return None

    def as_dictionary(self) -> _core.labels.Labels | None:
        """The text that `spell` gives each row, if that needs no strings and none is missing."""
        if self.array is None or self.array.dtype.kind != "i":
            return None
        return _core.labels.Labels.of_integers(self.array)

    def level_orders(self) -> Iterator[list[str]]:
        """Its declared order of levels, or one for each batch."""
        return iter(())

    def stored_type(self) -> Any:
        """The type for pyarrow. None means text."""
        import pyarrow as pa

        values = self.read(0, min(self.rows, SAMPLE_ROWS))
        if isinstance(values, Levels):
            return None
        dtype = array_of(values).dtype.newbyteorder("=")
        if dtype.kind in "Mm":
            unit = np.datetime_data(dtype)[0]
            if unit not in ("s", "ms", "us", "ns"):
                return pa.date32() if dtype == "M8[D]" else None
            if self.is_utc:
                return pa.timestamp(unit, "UTC")
        return None if dtype == np.longdouble and dtype.itemsize > 8 else pa.from_numpy_dtype(dtype)


def stretches(series: Series) -> Iterator[Values]:
    """All the rows, a few thousand at a time. A series without rows gives one stretch too."""
    for start in range(0, max(series.rows, 1), SAMPLE_ROWS):
        yield series.read(start, min(start + SAMPLE_ROWS, series.rows))


class ArraySeries(Series):
    """A NumPy array of any dtype, and perhaps a mask of its missing values."""

    def __init__(self, array: NDArray[Any], missing: NDArray[np.bool_] | None = None) -> None:
        if type(array) is not np.ndarray:
            if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
                missing = np.ma.getmaskarray(array)
            array = np.asarray(array)
        if array.ndim == 2 and array.shape[1] == 1:
            array, missing = array[:, 0], None if missing is None else missing[:, 0]
        self.rows = len(array)
        self._values = array
        self._missing = missing
        kind = array.dtype.kind
        self._in_months = kind == "M" and np.datetime_data(array.dtype)[0] in "YM"
        if kind in KIND_OF_DTYPE and array.ndim == 1 and missing is None and not self._in_months:
            self.array = array

    def read(self, start: int, stop: int) -> Values:
        values = self._values[start:stop]
        if self.array is not None:
            return values
        if text := self.encode(start, stop):
            return text.decoded()
        if values.ndim != 1:
            raise UnusableType(f"an array of shape {self._values.shape}")
        missing = None if self._missing is None else self._missing[start:stop]
        if values.dtype.kind in "OUST":
            if missing is not None:
                values = values.astype(object)
                values[missing] = None
            return from_objects(values.tolist())
        if values.dtype.kind not in KIND_OF_DTYPE:
            raise UnusableType(f"{values.dtype} values")
        if self._in_months:
            values = values.astype("M8[D]")
        return values if missing is None else Masked(values, missing)

    def encode(self, start: int, stop: int) -> Encoded | None:
        values = self._values[start:stop]
        if values.dtype.kind not in "OUT" or values.ndim != 1 or self._missing is not None:
            return None
        texts = _core.labels.encode_strings(values)
        return texts and Encoded(*texts)

    def spell(self, start: int, stop: int) -> Levels:
        values = self.read(start, stop)
        if self._values.dtype == object and isinstance(values, Masked) and has_lost_digits(values):
            exact = zip(self._values[start:stop], values.missing, strict=True)
            values = from_objects([None if is_gap else str(each) for each, is_gap in exact])
        return spell(values, utc=self.is_utc)


class CodedSeries(Series):
    """Codes into a series of distinct categories. A code of -1 is missing."""

    is_categorical = True

    def __init__(self, codes: NDArray[Any], categories: Series) -> None:
        self.rows = len(codes)
        if not isinstance(first := categories.read(0, min(categories.rows, 1)), Levels):
            kind = array_of(first).dtype.kind
            self.holds_dates, self.holds_durations = kind == "M", kind == "m"
        self._codes = codes
        self._categories = categories
        dictionary = categories.as_dictionary()
        if dictionary is None:
            spelt = categories.spell(0, categories.rows)
            if (missing := spelt.codes < 0).any():
                self._codes = np.append(np.where(missing, -1, np.cumsum(~missing) - 1), -1)[codes]
            dictionary = _core.labels.Labels([spelt.labels[at] for at in spelt.codes[~missing]])
        self._dictionary = dictionary
        self.has_many_categories = categories.rows > _SPELLINGS_OF_TRUTHS

    def read(self, start: int, stop: int) -> Levels:
        return self.encode(start, stop).decoded()

    def encode(self, start: int, stop: int) -> Encoded:
        return Encoded(*self._dictionary.select(self._codes[start:stop]))

    def level_orders(self) -> Iterator[list[str]]:
        yield self._dictionary.strings()

    def stored_type(self) -> Any:
        return self._categories.stored_type()


class ConstantSeries(Series):
    """One text, or else nothing, in every row."""

    def __init__(self, text: str | None) -> None:
        self.rows = sys.maxsize
        self._labels = [] if text is None else [text]

    def read(self, start: int, stop: int) -> Levels:
        return Levels(np.full(stop - start, len(self._labels) - 1, np.int32), self._labels)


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
                    return Finding(kind_of(first), kind_of(first), has_zone=series.is_utc)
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
            if series.has_many_categories and not holds_dates:
                return Finding("text", "text", declared_levels=cache(partial(_text_order, series)))
            if (order := next(_level_orders(series), [])) or series.rows:
                break
        kind: Kind = "date" if holds_dates and order else "text"
        texts = order or series.spell(0, min(series.rows, SAMPLE_ROWS)).labels
        if texts and all(text.lower() in _TRUTHS for text in texts):
            kind = _core.csv.kind_of_distinct(texts)[0]
        return Finding(kind, kind, declared_levels=partial(tuple, _labels(order, kind)))

    def level_orders(self) -> Iterator[tuple[str, ...]]:
        for series in takewhile(lambda each: each.is_categorical, self._blocks()):
            for order in _level_orders(series):
                yield _labels(order, self.kind or "text")


def _level_orders(series: Series) -> Iterator[list[str]]:
    orders = series.level_orders()
    return map(in_seconds, orders) if series.holds_durations else orders


def _text_order(series: Series) -> tuple[str, ...]:
    return _labels(next(_level_orders(series)), "text")


def _labels(categories: list[str], kind: Kind) -> tuple[str, ...]:
    if kind == "text":
        is_ascii = all(map(str.isascii, categories))
        return tuple(dict.fromkeys(categories if is_ascii else map(composed, categories)))
    labels = _core.csv.label(categories, kind, NO_OPTIONS.native, ())[0]
    return tuple(dict.fromkeys(filter(None, labels)))
