"""The commands that examine a model: its assumptions, its plots, and how flexible it should be."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from ..api.model import Model
from ..data import open_data
from ..options import FITTING, READING, text_of
from .flags import given_options
from .models import load_model, one_model
from .outputs import check_image, check_saving, named_files, save_image
from .printing import note_all, show_result


def diagnose(flags: Namespace) -> None:
    model = _model(flags.model)
    result = model.diagnose(flags.files, **given_options(flags, READING))
    show_result(result, flags, model.notes, flags.model)


def plot(flags: Namespace) -> None:
    check_image(flags.out, [flags.model, *named_files(flags.files)])
    if not flags.files and (flags.x or flags.kind in ("fit", "residuals", "qq")):
        raise ValueError("a model holds no rows, so this plot needs the files that were fitted")
    drawing = {"kind": flags.kind, "x": flags.x, "level": flags.level}
    reading = given_options(flags, READING)
    model = _model(flags.model)
    save_image(model.plot(flags.files or None, **drawing, **reading), flags.out)
    note_all(model.notes, flags.model)


def ridge_path(flags: Namespace) -> None:
    from ..api.ridge_path import ridge_path

    if flags.save:
        check_saving(flags.save, named_files(flags.files) or [flags.subject])
    path = ridge_path(*_subject(flags), **given_options(flags, FITTING))
    if isinstance(path, dict):
        raise ValueError("ridge-path takes one response. Give each on its own.")
    if flags.plot:
        save_image(path.plot(), flags.plot)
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
    result = bias_variance(
        [source, *flags.versus] if flags.versus else source,
        data,
        **{name: getattr(flags, name) for name in ("sizes", "truth", "sigma", "test")},
        **given_options(flags, FITTING),
    )
    if flags.plot:
        save_image(result.plot(), flags.plot)
    show_result(result, flags, source.notes if data is None else [], flags.subject)


def _subject(flags: Namespace) -> tuple[Any, Any]:
    """A formula and its rows, or a saved model and None."""
    if flags.plot:
        check_image(flags.plot, named_files(flags.files) or [flags.subject])
    if flags.files:
        text = text_of(given_options(flags, READING))
        return flags.subject, open_data(flags.files, text)
    if "~" in flags.subject[1:] and not flags.subject.endswith(".json"):
        raise ValueError("a formula needs files after it")
    return _model(flags.subject), None


def _model(path: str) -> Model:
    return one_model(load_model(path), path)
