"""The commands and their flags."""

from __future__ import annotations

from argparse import Action, ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any, NoReturn

from .flags import (
    add_files,
    add_json,
    add_level,
    add_new_rows,
    add_penalties,
    add_repeats,
    add_report,
    add_solving,
    add_sums,
    add_unseen,
    number,
    words,
)
from .printing import note

_MOST_SIZES = 1000


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        note(f"error: {message}. See {self.prog} --help.")
        self.exit(2)


class _Version(Action):
    """Looks the version up only when asked, since that is slow."""

    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("gramfit", version("gramfit"))
        parser.exit()


def _formula(text: str) -> str:
    """Outside quotes, a shell splits a formula and turns its ~ into the home folder."""
    if "~" not in text:
        raise ArgumentTypeError(
            f"{text[:60]!r} has no ~. The formula comes first and in quotes, as in 'y ~ x'"
        )
    return text


def build_parser() -> ArgumentParser:
    description = "Linear regression on files of any size, in one pass and constant memory."
    parser = _Parser(prog="gramfit", description=description, allow_abbrev=False)
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, text: str, usage: str) -> ArgumentParser:
        return commands.add_parser(
            name, help=text, description=text, usage=f"%(prog)s {usage}", allow_abbrev=False
        )

    fit = command("fit", "Fit a formula and print the report.", "FORMULA FILE... [options]")
    fit.add_argument(
        "formula", type=_formula, metavar="FORMULA", help="such as 'price ~ area + city'"
    )
    fit.add_argument("--save", metavar="MODEL", help="write the model to this JSON file")
    fit.add_argument("--plot", metavar="IMAGE", help="draw the fit in a .png, .svg or .pdf file")
    add_report(fit)
    add_sums(fit)
    add_solving(fit, has_rows=True)
    add_files(fit)

    predict = command("predict", "Write a prediction for each row.", "MODEL FILE... [options]")
    add_new_rows(predict)
    add = predict.add_argument
    add("-o", "--out", default="-", help="a .csv or .parquet file; standard output by default")
    add("--keep", type=words, action="extend", metavar="A,B", help="columns to copy to the output")
    add("--interval", choices=("confidence", "prediction"), help="add the columns low and high")
    add_level(predict)
    add_unseen(predict)

    score = command("score", "Print n, MSE, RMSE, MAE and R-squared.", "MODEL FILE... [options]")
    add_new_rows(score)
    score.add_argument("--where", metavar="CONDITION", help="score only these rows")
    add_unseen(score)
    add_json(score)

    update = command("update", "Add rows to a saved file.", "SAVED FILE... [options]")
    add = update.add_argument
    add("saved", metavar="SAVED", help="a saved model or accumulator")
    add("-o", "--out", help="write here and leave SAVED as it is")
    add("--formula", help="start SAVED with this formula and the row options, if it does not exist")
    add_repeats(update)
    add("--skip-repeats", action="store_true", help="pass over files that have been added before")
    add_report(update)
    add_sums(update)
    add_solving(update)
    add_files(update)

    merge = command("merge", "Join the rows of saved files.", "SAVED... -o OUT [options]")
    merge.add_argument("saved", nargs="+", metavar="SAVED", help="saved models or accumulators")
    merge.add_argument("-o", "--out", required=True, help="the file to write")
    add_repeats(merge)
    add_report(merge)
    add_solving(merge)

    summary = command("summary", "Print a saved model's report.", "MODEL [options]")
    summary.add_argument("model", metavar="MODEL", help="a saved model or accumulator")
    summary.add_argument("--formula", help="refit on fewer terms, from the saved sums")
    add_report(summary)
    add_solving(summary)

    compare = command("compare", "Compare saved models of the same rows.", "MODEL... [--json]")
    compare.add_argument("models", nargs="+", metavar="MODEL", help="saved models")
    add_json(compare)
    _add_studies(command)
    return parser


def _add_studies(command: Callable[[str, str, str], ArgumentParser]) -> None:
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
