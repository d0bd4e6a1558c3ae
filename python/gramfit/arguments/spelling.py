"""One spelling for options that mean the same, so that they can be compared before any row."""

from __future__ import annotations

from typing import Any

from ..formula.parser import parse_formula
from ..options import Options
from .columns import ROLES


def spell_formula(formula: str | None) -> str | None:
    """One spelling of a formula whose columns are not known yet. Raises if it is malformed."""
    if formula is None:
        return None
    return parse_formula(formula).spell(str.casefold)


def spell_options(options: Options) -> dict[str, Any]:
    """Columns are found in any letter case."""
    spelt = dict(options)
    for name in spelt.keys() & ROLES:
        if isinstance(value := spelt[name], str | list | tuple):
            spelt[name] = (value if isinstance(value, str) else ", ".join(value)).casefold()
    return spelt | {"formula": spell_formula(spelt["formula"])} if "formula" in spelt else spelt
