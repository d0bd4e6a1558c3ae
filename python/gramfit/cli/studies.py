"""The commands that examine a model: its assumptions, its plots, and how flexible it should be."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import Any

from ..api.model import Model
from ..data import open_data
from ..options import FITTING, READING, text_of
from .flags import add_files, add_json, add_level, add_penalties, add_sums, given_options, number
from .paths import check_image, check_output, load_model, named_files, one_model, save_image
from .printing import as_json, show

_MOST_SIZES = 1000


def diagnose(flags: Namespace) -> None:
    _show(_model(flags.model).diagnose(flags.files, **given_options(flags, READING)), flags)


def plot(flags: Namespace) -> None:
    check_image(flags.out, [flags.model, *named_files(flags.files)])
    if not flags.files and (flags.x or flags.kind in ("fit", "residuals", "qq")):
        raise ValueError("a model holds no rows, so this plot needs the files that were fitted")
    drawing = {"kind": flags.kind, "x": flags.x, "level": flags.level}
    reading = given_options(flags, READING)
    save_image(_model(flags.model).plot(flags.files or None, **drawing, **reading), flags.out)


def ridge_path(flags: Namespace) -> None:
    from ..api.ridge_path import ridge_path

    if flags.save:
        check_output(flags.save, named_files(flags.files))
    path = ridge_path(*_subject(flags), **given_options(flags, FITTING))
    if isinstance(path, dict):
        raise ValueError("ridge-path takes one response. Give each on its own.")
    if flags.plot:
        save_image(path.plot(), flags.plot)
    if flags.save:
        path.model().save(flags.save)
    _show(path, flags)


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
    _show(result, flags)


STUDIES = (diagnose, plot, ridge_path, bias_variance)


def add_studies(command: Callable[[str, str, str], ArgumentParser]) -> None:
    """`command` makes a command's parser from its name, its description and its usage."""
    parser = command("diagnose", "Check a model's assumptions.", "MODEL FILE... [options]")
    parser.add_argument("model", metavar="MODEL", help="a saved model or accumulator")
    add_json(parser)
    add_files(parser)

    parser = command("plot", "Draw a model.", "MODEL [FILE...] -o IMAGE [options]")
    add = parser.add_argument
    add("model", metavar="MODEL", help="a saved model or accumulator")
    add("-o", "--out", required=True, metavar="IMAGE", help="a .png, .svg or .pdf file")
    kinds = ("fit", "residuals", "qq", "coefficients", "ridge")
    add("--kind", choices=kinds, help="by default the first four, or without files coefficients")
    add("--x", metavar="COLUMN", help="the input to draw the fit along")
    add_level(parser)
    add_files(parser, "*")

    usage = "FORMULA FILE... | MODEL [options]"
    parser = command("ridge-path", "Score many ridge penalties in one pass.", usage)
    _add_subject(parser)
    parser.add_argument("--save", metavar="MODEL", help="write the best model to this JSON file")

    parser = command("bias-variance", "Split the loss over penalties or models.", usage)
    _add_subject(parser)
    add = parser.add_argument_group("models, in place of penalties").add_argument
    add("--sizes", type=_sizes, metavar="1-5,8", help="fill {size} in the formula with each")
    add("--versus", action="append", metavar="FORMULA", help="also try this formula")
    add("--alpha", type=number, metavar="NUMBER", help="the penalty of them all")
    add = parser.add_argument_group("what is known").add_argument
    add("--sigma", type=number, metavar="NUMBER", help="the noise's standard deviation")
    add("--truth", action="store_true", default=None, help="the response is free of noise")
    add(
        "--test", action="append", metavar="FILE", help="with --truth, judge the fits on these rows"
    )


def _add_subject(parser: ArgumentParser) -> None:
    parser.add_argument("subject", metavar="FORMULA|MODEL", help="a saved model needs no files")
    parser.add_argument("--plot", metavar="IMAGE", help="draw it in a .png, .svg or .pdf file")
    add_json(parser)
    add_penalties(parser.add_argument_group("ridge").add_argument)
    add_sums(parser, has_groups=False)
    add_files(parser, "*")


def _sizes(text: str) -> list[int]:
    sizes: list[int] = []
    for each in text.split(","):
        first, dash, last = each.partition("-")
        last = last if dash else first
        if not (
            first.isdecimal() and last.isdecimal() and 0 <= int(last) - int(first) < _MOST_SIZES
        ):
            raise ArgumentTypeError(f"{each!r} is not a whole number or a short range such as 1-9")
        sizes += range(int(first), int(last) + 1)
    return sizes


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


def _show(result: Any, flags: Namespace) -> None:
    show(as_json(result.to_dict()) if flags.json else str(result))
