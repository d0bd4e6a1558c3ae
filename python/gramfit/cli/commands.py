"""The commands that fit, use and examine a model. None saves anything until its work succeeds."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from ..api.accumulator import Accumulator
from ..api.fitting import lm
from ..api.groups import Groups
from ..api.loading import load
from ..data import open_data
from ..errors import DataError
from ..estimators.penalized.estimator import revised
from ..options import FITTING, READING, ROLLING, SOLVING, text_of
from . import files
from .printing import note, note_all, report, show, show_result
from .selecting import selected, selection_options


def given_options(flags: Namespace, accepted: frozenset[str]) -> dict[str, Any]:
    """The flags that were given, among the options `accepted`."""
    return {
        name: value for name, value in vars(flags).items() if name in accepted and value is not None
    }


def fit(flags: Namespace) -> None:
    options = selection_options(flags) | given_options(flags, FITTING)
    data = open_data(flags.files, text_of(options))
    if flags.save:
        files.check_saving(flags.save, data.paths())
    if flags.plot:
        files.check_image(flags.plot, data.paths())
        if flags.by:
            raise ValueError("--plot draws one model, so it cannot go with --by")
        if not data.rereadable:
            raise DataError("--plot reads the rows again, and a pipe can be read only once.")
    result = selected(lm(flags.formula, data, **options), flags)
    if isinstance(result, dict) and (flags.save or flags.plot):
        raise ValueError("--save and --plot are for one response. Fit each on its own.")
    text = report(result, flags)
    if flags.plot:
        files.save_image(result.plot(data, **given_options(flags, READING)), flags.plot)
    if flags.save:
        result.save(flags.save)
    show(text)


def predict(flags: Namespace) -> None:
    files.check_row_output(flags.out, [flags.model])
    model = files.load_model(flags.model)
    options = given_options(flags, READING | {"unseen", "weights", "out", "keep"})
    model.predict(flags.files, flags.interval, flags.level, **options)
    note_all(model.notes, flags.model)


def rolling(flags: Namespace) -> None:
    from ..api.rolling import fit_windows

    files.check_row_output(flags.out, [])
    options = given_options(flags, ROLLING)
    data = open_data(flags.files, text_of(options))
    for sentence in fit_windows(flags.formula, data, options, flags.out, flags.keep or ()).notes:
        note(sentence)


def score(flags: Namespace) -> None:
    model = files.load_model(flags.model)
    options = given_options(flags, READING | {"unseen", "weights", "where"})
    show_result(model.score(flags.files, **options), flags, model.notes, flags.model)


def summary(flags: Namespace) -> None:
    selection_options(flags)
    result, options = load(flags.model), given_options(flags, SOLVING)
    if options or isinstance(result, Accumulator):
        result = fit_like(result, accumulator_of(result), options)
    if flags.formula:
        result = files.one_model(result, flags.model).refit(flags.formula)
    show(report(selected(result, flags), flags))


def diagnose(flags: Namespace) -> None:
    model = files.load_one_model(flags.model)
    result = model.diagnose(flags.files, **given_options(flags, READING))
    show_result(result, flags, model.notes, flags.model)


def influence(flags: Namespace) -> None:
    files.check_row_output(flags.out, [flags.model])
    model = files.load_one_model(flags.model)
    model.influence(flags.files, **given_options(flags, READING | {"out", "keep"}))
    note_all(model.notes, flags.model)


def plot(flags: Namespace) -> None:
    files.check_image(flags.out, [flags.model, *files.named_files(flags.files)])
    if not flags.files and (
        flags.x or flags.kind in ("fit", "residuals", "qq", "leverage", "scale")
    ):
        raise ValueError("a model holds no rows, so this plot needs the files that were fitted")
    options = given_options(flags, READING | {"kind", "x", "terms", "level"})
    model = files.load_one_model(flags.model)
    files.save_image(model.plot(flags.files or None, **options), flags.out)
    note_all(model.notes, flags.model)


def ridge_path(flags: Namespace) -> None:
    from ..api.penalty_path import ridge_path

    _show_path(ridge_path, flags)


def lasso_path(flags: Namespace) -> None:
    from ..api.penalty_path import lasso_path

    _show_path(lasso_path, flags)


def _show_path(find_path: Callable[..., Any], flags: Namespace) -> None:
    if flags.save:
        files.check_saving(flags.save, files.named_files(flags.files) or [flags.subject])
    path = find_path(*_subject(flags), **given_options(flags, FITTING))
    if isinstance(path, dict):
        raise ValueError("a path takes one response. Give each on its own.")
    if flags.plot:
        files.save_image(path.plot(), flags.plot)
    best = path.model()
    if flags.save:
        best.save(flags.save)
    show_result(path, flags, best.notes, "the best model")


def bias_variance(flags: Namespace) -> None:
    from ..api.bias_variance import bias_variance

    if not flags.files and (flags.versus or flags.truth or flags.sizes):
        raise ValueError("--sizes, --versus and --truth need a formula and files")
    if flags.versus and flags.sizes:
        raise ValueError("give either --sizes or --versus")
    source, data = _subject(flags)
    options = given_options(flags, FITTING | {"sizes", "truth", "sigma", "test"})
    result = bias_variance([source, *flags.versus] if flags.versus else source, data, **options)
    if flags.plot:
        files.save_image(result.plot(), flags.plot)
    show_result(result, flags, source.notes if data is None else [], flags.subject)


def _subject(flags: Namespace) -> tuple[Any, Any]:
    """A formula and its rows, or a saved model and None."""
    if flags.plot:
        files.check_image(flags.plot, files.named_files(flags.files) or [flags.subject])
    if flags.files:
        text = text_of(given_options(flags, READING))
        return flags.subject, open_data(flags.files, text)
    if "~" in (name := str(flags.subject))[1:] and not name.endswith(".json"):
        raise ValueError("a formula needs files after it")
    return files.load_one_model(flags.subject), None


def accumulator_of(saved: Any) -> Accumulator:
    return saved if isinstance(saved, Accumulator) else saved.accumulator()


def fit_like(saved: Any, accumulator: Accumulator, options: dict[str, Any]) -> Any:
    """The fit of `accumulator` with the penalty and the terms of `saved`, but for `options`."""
    if isinstance(saved, Accumulator):
        return accumulator.fit(**options)
    penalty = saved.ridge_options
    if "alpha" in options:
        penalty.pop("alphas", None)
    result = accumulator.fit(**revised(penalty, options))
    if isinstance(result, dict):
        result = list(result.values())[saved._estimate.response]
    if isinstance(saved, Groups):
        return result
    if isinstance(result, Groups):
        if len(result._estimate.labels) > 1:
            raise DataError(
                "the saved model is one group's, and these rows hold other groups too. Save the "
                "fit of all the groups, and add to that."
            )
        (result,) = result.values()
    return result._with_terms_of(saved)
