"""What the commands print."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from ..api.model import Model
from ..formatting import printable, strict_json
from ..table import Table

FORMATS = ("text", "csv", "markdown", "latex", "html")


def note(message: str) -> None:
    """A line or two for the user, safe for a terminal whatever text it quotes."""
    print("gramfit:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def note_all(notes: Sequence[str], model: str) -> None:
    """The remarks of a model's summary, for a command that does not print it."""
    for sentence in notes:
        note(f"{model}: {sentence}")


def show(text: str, errors: str = "backslashreplace") -> None:
    """Prints `text`, if there is any. By default it spells out what the encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    if text:
        print(text.encode(encoding, errors).decode(encoding), flush=True)


def show_result(result: Any, flags: Namespace, notes: Sequence[str], model: str) -> None:
    """Prints what a command found, with the notes of the model that it used."""
    if flags.json:
        members = result.to_dict()
        members["notes"] = list(dict.fromkeys([*members.get("notes", ()), *notes]))
        show(as_json(members))
    else:
        show(str(result))
        note_all(notes, model)


def as_json(value: Any) -> str:
    import json

    return json.dumps(strict_json(value), allow_nan=False)


def table_text(table: Table, format: str | None) -> str:
    """Every row, in one of `FORMATS`."""
    text: str = getattr(table, f"to_{format or 'text'}")(None)
    return text.removesuffix("\n")


def check_report(flags: Namespace) -> None:
    if "anova" in flags and flags.format and (flags.anova or flags.vif or flags.test):
        raise ValueError("--format prints the coefficients alone, without --anova, --vif or --test")


def report(result: Any, flags: Namespace) -> str:
    """The report of a model, of groups, or of a mapping of response to either."""
    # Importing scipy.stats would otherwise add to the memory that reading has finished with.
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    each = result if isinstance(result, dict) else {"": result}
    if flags.format:
        for name, one in each.items():
            note_all(one.notes, name or "the fit")
        return table_text(result.coef_table(flags.level), flags.format)
    if flags.json:
        members = {name: _members(one, flags) for name, one in each.items()}
        return as_json(members if each is result else members[""])
    return "\n\n".join(_text(one, flags) for one in each.values())


def _members(result: Any, flags: Namespace) -> dict[str, Any]:
    members: dict[str, Any] = result.to_dict(flags.level)
    members |= {name: table.to_dict() for name, table in _extras(result, flags).items()}
    if isinstance(result, Model):
        tests = [result.test(text).to_dict(flags.level) for text in flags.test or ()]
        return {**members, "tests": tests} if tests else members
    # Every key is a group, which leaves no place for the notes on them all.
    note_all(result.notes, "all groups")
    for text in flags.test or ():
        columns = result.test(text, level=flags.level).without("group").to_dict()
        for own, *row in zip(members.values(), *columns.values(), strict=True):
            own.setdefault("tests", []).append(
                {"hypothesis": text, **dict(zip(columns, row, strict=True))}
            )
    return members


def _text(result: Any, flags: Namespace) -> str:
    extras = _extras(result, flags)
    tests = [
        result.test(text).to_text(flags.level)
        if isinstance(result, Model)
        else result.test(text, level=flags.level)
        for text in flags.test or ()
    ]
    titles = {
        "anova_by_term": f"Analysis of variance by term, type {flags.anova}",
        "selection": "Selection",
        "vif": "Variance inflation",
    }
    tables = [f"{titles[name]}\n{table}" for name, table in extras.items()]
    return "\n\n".join(map(str, [result.summary(flags.level), *tables, *tests]))


def _extras(result: Any, flags: Namespace) -> dict[str, Any]:
    extras: dict[str, Any] = {}
    if (flags.anova or flags.vif) and not isinstance(result, Model):
        raise ValueError("--anova and --vif are for one model, not for one a group")
    if isinstance(result, Model) and result.selection is not None:
        extras["selection"] = result.selection
    if flags.anova:
        extras["anova_by_term"] = result.anova(flags.anova)
    if flags.vif:
        extras["vif"] = result.vif(terms=True)
    return extras
