"""The commands that fit a model and use it. None saves anything until its work has succeeded."""

from __future__ import annotations

import os
from argparse import Namespace

from ..api.accumulator import Accumulator
from ..api.fitting import lm
from ..api.loading import load
from ..data import open_data
from ..errors import DataError
from ..inference.comparison import compare as compare_models
from ..options import FITTING, READING, SOLVING, text_of
from .flags import given_options
from .models import accumulator_of, fit_like, load_model, one_model
from .outputs import check_image, check_output, check_saving, save_image
from .printing import as_json, note_all, report, show, show_result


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
    if flags.out != "-" and not flags.out.endswith(("/", os.sep)) and "*" not in flags.out:
        check_output(flags.out, [flags.model])
    model = load_model(flags.model)
    model.predict(
        flags.files,
        flags.interval,
        flags.level,
        unseen=flags.unseen,
        weights=flags.weights,
        out=flags.out,
        keep=flags.keep or (),
        **given_options(flags, READING),
    )
    note_all(model.notes, flags.model)


def score(flags: Namespace) -> None:
    model = load_model(flags.model)
    result = model.score(
        flags.files,
        weights=flags.weights,
        where=flags.where,
        unseen=flags.unseen,
        **given_options(flags, READING),
    )
    show_result(result, flags, model.notes, flags.model)


def summary(flags: Namespace) -> None:
    result, options = load(flags.model), given_options(flags, SOLVING)
    if options or isinstance(result, Accumulator):
        result = fit_like(result, accumulator_of(result), options)
    if flags.formula:
        result = one_model(result, flags.model).refit(flags.formula)
    show(report(result, flags))


def compare(flags: Namespace) -> None:
    models = [one_model(load_model(path), path) for path in flags.models]
    table = compare_models(*models)
    if flags.json:
        show(as_json({**table.to_dict(), "notes": [model.notes for model in models]}))
        return
    show(str(table))
    for model, path in zip(models, flags.models, strict=True):
        note_all(model.notes, path)
