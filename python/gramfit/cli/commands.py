"""What each command does. None prints or writes anything until all its work has succeeded."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from ..api.accumulator import Accumulator
from ..api.fitting import lm
from ..api.groups import Groups
from ..api.loading import load
from ..api.model import Model
from ..data import open_data
from ..data.writing import version_of
from ..errors import DataError
from ..formatting import plural
from ..inference.comparison import compare as compare_models
from ..options import FITTING, READING, SOLVING, SUMMING, text_of
from .flags import given_options
from .paths import (
    check_image,
    check_output,
    check_saving,
    load_model,
    named_files,
    one_model,
    save_image,
)
from .printing import as_json, note, report, show
from .studies import STUDIES


def fit(flags: Namespace) -> None:
    options = given_options(flags, FITTING)
    data = open_data(flags.files, text_of(options))
    if flags.save:
        check_saving(flags.save, data.paths())
    if flags.plot:
        check_image(flags.plot, data.paths())
    if flags.plot and flags.by:
        raise ValueError("--plot draws one model, so it cannot go with --by")
    if flags.plot and not data.rereadable:
        raise DataError("--plot reads the rows again, and a pipe can be read only once.")
    result = lm(flags.formula, data, **options)
    if isinstance(result, dict) and (flags.save or flags.plot):
        raise ValueError("--save and --plot are for one response. Fit each on its own.")
    text = report(result, flags)
    if flags.plot:
        save_image(result.plot(data, **given_options(flags, READING)), flags.plot)
    if flags.save:
        result.save(flags.save)
    show(text)


def predict(flags: Namespace) -> None:
    if flags.out != "-":
        check_output(flags.out, [flags.model])
    load_model(flags.model).predict(
        flags.files,
        flags.interval,
        flags.level,
        unseen=flags.unseen,
        weights=flags.weights,
        out=flags.out,
        keep=flags.keep or (),
        **given_options(flags, READING),
    )


def score(flags: Namespace) -> None:
    result = load_model(flags.model).score(
        flags.files,
        weights=flags.weights,
        where=flags.where,
        unseen=flags.unseen,
        **given_options(flags, READING),
    )
    show(as_json(result.to_dict()) if flags.json else str(result))


def update(flags: Namespace) -> None:
    target = flags.out or flags.saved
    check_saving(target, named_files(flags.files))
    version = version_of(target)
    reading = given_options(flags, READING)
    settings = {
        name: value
        for name, value in given_options(flags, SUMMING).items()
        if name not in reading and name != "cov"
    }
    if os.path.exists(flags.saved):
        saved = load(flags.saved)
        accumulator = _accumulator_of(saved)
        given = {"formula": flags.formula, **settings} if flags.formula else settings
        try:
            accumulator._require_options(given)
        except DataError as error:
            raise DataError(f"{flags.saved} was started with other options: {error}") from None
    elif flags.formula:
        if flags.alpha == "cv":
            settings.setdefault("folds", 5)
        saved = accumulator = Accumulator(flags.formula, **settings)
    else:
        raise DataError(f"There is no file {flags.saved!r}. To start it, add --formula.")
    before, files = accumulator.n, flags.files
    if flags.skip_repeats and accumulator.files and "-" not in files:
        files = accumulator._not_added(named_files(files))
    if files:
        accumulator.update(files, allow_repeats=flags.allow_repeats, **reading)
    _save_like(saved, accumulator, flags, target, version)
    note(f"added {plural(accumulator.n - before, 'row')}; {target} now holds {accumulator.n:,}")


def merge(flags: Namespace) -> None:
    check_saving(flags.out, ())
    version = version_of(flags.out)
    if len({os.path.realpath(path) for path in flags.saved}) < len(flags.saved) and not (
        flags.allow_repeats
    ):
        raise DataError("A file is named twice. Pass --allow-repeats if it should count twice.")
    first = load(flags.saved[0])
    total = _accumulator_of(first)
    for path in flags.saved[1:]:
        other = _accumulator_of(load(path))
        try:
            total.merge(other, allow_repeats=flags.allow_repeats)
        except DataError as error:
            raise DataError(f"{path}: {error}") from None
    _save_like(first, total, flags, flags.out, version)
    note(f"{flags.out} holds {plural(total.n, 'row')}")


def summary(flags: Namespace) -> None:
    result, options = load(flags.model), given_options(flags, SOLVING)
    if options or isinstance(result, Accumulator):
        result = _fit_like(result, _accumulator_of(result), options)
    if flags.formula:
        result = one_model(result, flags.model).refit(flags.formula)
    show(report(result, flags))


def compare(flags: Namespace) -> None:
    table = compare_models(*(one_model(load_model(path), path) for path in flags.models))
    show(as_json(table.to_dict()) if flags.json else str(table))


COMMANDS: dict[str, Callable[[Namespace], None]] = {
    command.__name__.replace("_", "-"): command
    for command in (fit, predict, score, update, merge, summary, compare, *STUDIES)
}


def _accumulator_of(saved: Any) -> Accumulator:
    return saved if isinstance(saved, Accumulator) else saved.accumulator()


def _fit_like(saved: Any, accumulator: Accumulator, options: dict[str, Any]) -> Any:
    """The fit of `accumulator` with the penalty and the terms of `saved`, but for `options`."""
    if isinstance(saved, Accumulator):
        return accumulator.fit(**options)
    penalty = saved.ridge_options
    if "alpha" in options:
        penalty = {**penalty, "alphas": None}
    result = accumulator.fit(**{**penalty, **options})
    if isinstance(result, dict) and isinstance(saved, Model):
        result = result[saved.response]
    if isinstance(saved, Model) and saved.formula != result.formula:
        result = result.refit(saved.formula)
    return result


def _save_like(
    saved: Any, accumulator: Accumulator, flags: Namespace, target: str, version: object
) -> None:
    """Writes an accumulator or a model, whichever `saved` is, and prints the report."""
    options = given_options(flags, SOLVING)
    try:
        result = _fit_like(saved, accumulator, options)
    except DataError as error:
        if not isinstance(saved, Accumulator):
            raise
        note(f"the sums cannot be fitted yet: {error}")
        result = None
    text = "null" if result is None else report(result, flags)
    if version_of(target) != version:
        raise DataError(
            f"{target} was changed by another program meanwhile, and has been left as it is now. "
            "Run the command again."
        )
    is_model = not isinstance(saved, Accumulator) or (
        options and isinstance(result, Model | Groups)
    )
    (result if is_model else accumulator).save(target)
    if result is not None or flags.json:
        show(text)
