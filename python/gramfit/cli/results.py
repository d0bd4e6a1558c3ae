"""The commands that put a saved model to use: residuals, marginal effects, tables and SQL."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from ..inference.comparison import compare as compare_models
from ..options import READING
from . import files
from .commands import given_options
from .printing import as_json, note_all, show, show_result, table_text

_AVERAGING = READING | {"at", "pairwise", "level", "weights", "where", "by"}
_TABLE_OPTIONS = frozenset({"names", "terms", "drop", "rename", "stars", "digits"})


def residuals(flags: Namespace) -> None:
    files.check_row_output(flags.out, [flags.model])
    model = files.load_model(flags.model)
    model.residuals(flags.files, **given_options(flags, READING | {"unseen", "out", "keep"}))
    note_all(model.notes, flags.model)


def effects(flags: Namespace) -> None:
    model = files.load_model(flags.model)
    _show_margins(model.marginal_effects, model.notes, flags)


def means(flags: Namespace) -> None:
    model = files.load_model(flags.model)
    _show_margins(model.marginal_means, model.notes, flags)


def _show_margins(method: Any, notes: list[str], flags: Namespace) -> None:
    table = method(flags.of, flags.files, **given_options(flags, _AVERAGING))
    if flags.json:
        show_result(table, flags, [*table.notes, *notes], flags.model)
    else:
        show(table_text(table, flags.format))
        note_all(notes, flags.model)


def sql(flags: Namespace) -> None:
    model = files.load_model(flags.model)
    show(model.to_sql(flags.dialect), errors="strict")
    note_all(model.notes, flags.model)


def compare(flags: Namespace) -> None:
    models = [files.load_one_model(path) for path in flags.models]
    if (options := given_options(flags, _TABLE_OPTIONS)) or flags.coefficients:
        from ..report.regression_table import regression_table

        table = regression_table(*models, **{**options, "rename": dict(flags.rename or ())})
    elif len(models) < 2:
        raise ValueError("compare takes two models or more, or one with --coefficients")
    else:
        table = compare_models(*models)
    if flags.json:
        show(as_json({**table.to_dict(), "notes": [model.notes for model in models]}))
        return
    show(table_text(table, flags.format))
    for model, path in zip(models, flags.models, strict=True):
        note_all(model.notes, path)
