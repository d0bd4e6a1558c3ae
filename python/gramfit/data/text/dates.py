"""The usual spellings of dates, and the choice between day first and month first."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ... import _core
from ..base import TextOptions

# Each takes an optional time of day and zone.
_CERTAIN = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%dT%H%M%S", "%Y%m%dT%H%M%S%z", "%Y-%b-%d"),
    *("%d %b %Y", "%d %b, %Y", "%d. %b %Y", "%d-%b-%Y", "%d/%b/%Y", "%d%b%Y", "%d-%b-%y"),
    *("%d %b %y", "%b %d, %Y", "%b %d %Y", "%b. %d, %Y", "%b-%d-%Y"),
    *("%a, %d %b %Y", "%a %d %b %Y", "%a, %b %d, %Y", "%a %b %d %Y", "%a %b %d %H:%M:%S %Y"),
    *("%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%I:%M %p", "%I:%M:%S %p"),
)
_RIVALS = (
    *(("%d/%m/%Y", "%m/%d/%Y"), ("%d.%m.%Y", "%m.%d.%Y"), ("%d-%m-%Y", "%m-%d-%Y")),
    *(("%d/%m/%y", "%m/%d/%y"), ("%d.%m.%y", "%m.%d.%y"), ("%d-%m-%y", "%m-%d-%y", "%y-%m-%d")),
)
_ALL_RIVALS = tuple(pattern for rivals in _RIVALS for pattern in rivals)


def patterns(options: TextOptions) -> tuple[str, ...]:
    """Every spelling that makes a word a date."""
    return (*filter(None, [options.date_format]), *_CERTAIN, *_ALL_RIVALS)


def are_in_given_format(values: Iterable[str], options: TextOptions) -> bool:
    given = options.date_format
    # Any short number would pass for a year or a day alone.
    if given is None or given.count("%") < 2:
        return False
    numerals = [value for value in values if value[:1].isdigit() and value.isascii()]
    least_digits = 2 * given.count("%") + 2 * given.count("%Y") - 1
    full = [value for value in numerals if len(value) >= least_digits]
    return 10 * _core.csv.count_dates(full, [given]) > 9 * len(numerals)


def date_format(
    stretches: Iterable[Sequence[str]], options: TextOptions
) -> tuple[Sequence[str], Sequence[str]]:
    """The arguments of `ColumnFormat.set_dates`. It reads stretches of a column's words until
    one of them, such as 25/01/2024, shows which comes first."""
    given = options.date_format
    for words in stretches:
        if given is not None:
            # The option may be meant for another column.
            is_other = _core.csv.count_dates(words, _CERTAIN) > _core.csv.count_dates(
                words, [given]
            )
            return _CERTAIN if is_other else [given], ()
        certain = _core.csv.count_dates(words, _CERTAIN)
        totals = {rivals: _core.csv.count_dates(words, rivals) for rivals in _RIVALS}
        rivals = max(totals, key=totals.__getitem__)
        if totals[rivals] == 0:
            if certain:
                break
            continue
        counts = {pattern: _core.csv.count_dates(words, [pattern]) for pattern in rivals}
        likeliest = [pattern for pattern in rivals if counts[pattern] == max(counts.values())]
        if len(likeliest) == 1:
            return [*likeliest, *_CERTAIN], ()
    return _CERTAIN, _ALL_RIVALS
