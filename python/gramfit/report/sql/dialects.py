"""What differs among databases: names, dates, and the functions that only some have."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ...errors import DataError

DialectName: TypeAlias = Literal["standard", "postgresql", "duckdb", "sqlite"]


def quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise DataError(f"SQL cannot hold the NUL character in {text!r:.80}")
    return mark + text.replace(mark, 2 * mark) + mark


def _extract(part: str) -> str:
    time = "TIMESTAMP '1970-01-01 00:00:00' + ({0}) * INTERVAL '1' SECOND"
    return f"CAST(EXTRACT({part} FROM {time}) AS DOUBLE PRECISION)"


def _strftime(part: str) -> str:
    return f"CAST(strftime('%{part}', {{0}}, 'unixepoch') AS REAL)"


@dataclass(frozen=True)
class Dialect:
    """`seconds` makes seconds since 1970 of a column, and `date_parts` take such seconds."""

    name_mark: str = '"'
    infinity: str = "CAST('Infinity' AS DOUBLE PRECISION)"
    seconds: str = "CAST(EXTRACT(EPOCH FROM {0}) AS DOUBLE PRECISION)"
    date_parts: Mapping[str, str] = field(
        default_factory=lambda: {
            **{part: _extract(part.upper()) for part in ("year", "month", "day", "hour")},
            "weekday": _extract("ISODOW"),
        }
    )
    extra_functions: Collection[str] = ()
    remainder: str | None = None
    """Of doubles, with the sign of the dividend."""


DIALECTS: dict[str, Dialect] = {
    "standard": Dialect(),
    "postgresql": Dialect(extra_functions=("cbrt",)),
    "duckdb": Dialect(extra_functions=("cbrt", "log2"), remainder="(({0}) % ({1}))"),
    "sqlite": Dialect(
        # In double quotes, a name that no column has would pass for a string.
        name_mark="`",
        infinity="9e999",
        seconds="(strftime('%s', {0}) + (strftime('%f', {0}) - strftime('%S', {0})))",
        date_parts={
            **dict(zip(("year", "month", "day", "hour"), map(_strftime, "YmdH"), strict=True)),
            "weekday": f"(1e0 + ({_strftime('w')} + 6) % 7)",
        },
        extra_functions=("log2",),
        remainder="MOD({0}, {1})",
    ),
}
