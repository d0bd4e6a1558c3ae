"""The commands that add rows to a saved file. Those that write one file take turns."""

from __future__ import annotations

import os
from argparse import Namespace
from typing import Any

from ..api.accumulator import Accumulator
from ..api.groups import Groups
from ..api.loading import load
from ..api.model import Model
from ..data.files.writing import Snapshot, locked
from ..data.remote.url import Url, located
from ..errors import DataError
from ..formatting import plural
from ..options import READING, SOLVING, SUMMING
from .commands import accumulator_of, fit_like, given_options
from .files import check_saving, named_files
from .printing import note, report, show


def update(flags: Namespace) -> None:
    target = flags.out or flags.saved
    check_saving(target, named_files(flags.files))
    with locked(target):
        snapshot = Snapshot.of(target)
        saved, accumulator = _load_or_start(flags)
        before = accumulator.n
        accumulator.update(
            flags.files,
            allow_repeats=flags.allow_repeats,
            skip_repeats=flags.skip_repeats,
            **given_options(flags, READING | {"decay"}),
        )
        text = _save_like(saved, accumulator, flags, target, snapshot)
    show(text)
    note(f"added {plural(accumulator.n - before, 'row')}; {target} now holds {accumulator.n:,}")


def merge(flags: Namespace) -> None:
    check_saving(flags.out, ())
    if len(set(map(os.path.realpath, flags.saved))) < len(flags.saved) and not flags.allow_repeats:
        raise DataError("A file is named twice. Pass --allow-repeats if it should count twice.")
    with locked(flags.out):
        snapshot = Snapshot.of(flags.out)
        first = load(flags.saved[0])
        total = accumulator_of(first)
        for path in flags.saved[1:]:
            other = accumulator_of(load(path))
            try:
                total.merge(other, allow_repeats=flags.allow_repeats)
            except DataError as error:
                raise DataError(f"{path}: {error}") from None
        text = _save_like(first, total, flags, flags.out, snapshot)
    show(text)
    note(f"{flags.out} holds {plural(total.n, 'row')}")


def _load_or_start(flags: Namespace) -> tuple[Any, Accumulator]:
    """What is saved, and its accumulator."""
    options = given_options(flags, SUMMING - READING - {"cov"})
    is_there = (
        flags.saved.details()
        if isinstance(flags.saved, Url)
        else os.path.exists(located(flags.saved))
    )
    if not is_there:
        if not flags.formula:
            raise DataError(f"There is no file {flags.saved!r}. To start it, add --formula.")
        if flags.alpha == "cv":
            options.setdefault("folds", 5)
        accumulator = Accumulator(flags.formula, **options)
        return accumulator, accumulator
    saved = load(flags.saved)
    accumulator = accumulator_of(saved)
    try:
        accumulator.check_options(**given_options(flags, frozenset({"formula"})), **options)
    except DataError as error:
        raise DataError(f"{flags.saved} was started with other options: {error}") from None
    return saved, accumulator


def _save_like(
    saved: Any, accumulator: Accumulator, flags: Namespace, target: str, snapshot: Snapshot
) -> str:
    """Writes an accumulator or a model, whichever `saved` is, and returns the report."""
    options = given_options(flags, SOLVING)
    try:
        result = fit_like(saved, accumulator, options)
    except DataError as error:
        if not isinstance(saved, Accumulator):
            raise
        note(f"the sums cannot be fitted yet: {error}")
        result, text = None, "null" if flags.json else ""
    else:
        text = report(result, flags)
    # A program such as cp takes no lock.
    snapshot.require_unchanged(target, "Run the command again.")
    is_model = not isinstance(saved, Accumulator) or (
        options and isinstance(result, Model | Groups)
    )
    (result if is_model else accumulator).save(target)
    return text
