"""The commands' flags. Each is named after the keyword option that it sets."""

from __future__ import annotations

import json
from argparse import (
    Action,
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
    _ActionsContainer,
)
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn, get_args

from ..covariance import COVARIANCES
from ..options import PlotKind
from ..report.sql.dialects import DIALECTS
from . import commands, results, updating
from .printing import FORMATS, note
from .selecting import add_selection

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


def build_parser() -> ArgumentParser:
    description = "Linear regression on files of any size, in one pass and constant memory."
    top = _Parser(prog="gramfit", description=description, allow_abbrev=False)
    top.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    subparsers = top.add_subparsers(metavar="COMMAND", required=True)

    def command(run: Callable[[Namespace], None], text: str, usage: str) -> ArgumentParser:
        name = run.__name__.replace("_", "-")
        own = subparsers.add_parser(
            name, help=text, description=text, usage=f"%(prog)s {usage}", allow_abbrev=False
        )
        own.set_defaults(run=run)
        own.add_argument(
            "--storage-options",
            type=_setting,
            action="append",
            metavar="NAME=VALUE",
            help="for URLs; may be repeated",
        )
        return own

    parser = command(
        commands.fit, "Fit a formula and print the report.", "FORMULA FILE... [options]"
    )
    _add_formula(parser)
    parser.add_argument("--save", metavar="MODEL", help="write the model to this JSON file")
    parser.add_argument("--plot", metavar="IMAGE", help="draw the fit in a .png, .svg or .pdf file")
    _add_report(parser)
    _add_sums(parser)
    _add_solving(parser, has_rows=True)
    add_selection(parser)
    _add_files(parser)

    parser = command(
        commands.predict, "Write a prediction for each row.", "MODEL FILE... [options]"
    )
    _add_new_rows(parser)
    _add_row_output(parser)
    add = parser.add_argument
    add("--interval", choices=("confidence", "prediction"), help="add the columns low and high")
    _add_level(parser)
    _add_unseen(parser)

    parser = command(
        commands.score, "Print n, MSE, RMSE, MAE and R-squared.", "MODEL FILE... [options]"
    )
    _add_new_rows(parser)
    parser.add_argument("--where", metavar="CONDITION", help="score only these rows")
    _add_unseen(parser)
    _add_json(parser)

    parser = command(updating.update, "Add rows to a saved file.", "SAVED FILE... [options]")
    add = parser.add_argument
    add("saved", metavar="SAVED", help="a saved model or accumulator")
    add("-o", "--out", help="write here and leave SAVED as it is")
    add("--formula", help="start SAVED with this formula and the row options, if it does not exist")
    _add_repeats(parser)
    add("--skip-repeats", action="store_true", help="pass over files that have been added before")
    add("--decay", type=_number, metavar="0.99", help="multiply the earlier rows' weights by this")
    _add_report(parser)
    _add_sums(parser)
    _add_solving(parser)
    _add_files(parser)

    parser = command(updating.merge, "Join the rows of saved files.", "SAVED... -o OUT [options]")
    parser.add_argument("saved", nargs="+", metavar="SAVED", help="saved models or accumulators")
    parser.add_argument("-o", "--out", required=True, help="the file to write")
    _add_repeats(parser)
    _add_report(parser)
    _add_solving(parser)

    parser = command(commands.summary, "Print a saved model's report.", "MODEL [options]")
    _add_model(parser)
    parser.add_argument("--formula", help="refit on fewer terms, from the saved sums")
    add_selection(parser)
    _add_report(parser)
    _add_solving(parser)

    _add_results(command)
    _add_studies(command)
    return top


def _add_results(command: Callable[..., ArgumentParser]) -> None:
    parser = command(results.residuals, "Write each row's residual.", "MODEL FILE... [options]")
    _add_model(parser)
    _add_files(parser)
    _add_row_output(parser)
    _add_unseen(parser)

    usage = "MODEL FILE... --of VARIABLE [options]"
    effects = command(results.effects, "Print average slopes, or differences of levels.", usage)
    effects.add_argument("--pairwise", action="store_true", help="compare every pair of levels")
    for parser in effects, command(results.means, "Print each level's average prediction.", usage):
        add = parser.add_argument
        add("--of", action="append", required=True, metavar="VARIABLE", help="may be repeated")
        add("--at", type=_words, metavar="A,B", help="the values or levels to set it to")
        add("--by", action="append", metavar="COLUMN", help="average within each group")
        add("--where", metavar="CONDITION", help="average only these rows")
        _add_level(parser)
        _add_format(parser, "the table")
        _add_new_rows(parser)

    parser = command(results.compare, "Compare saved models.", "MODEL... [options]")
    parser.add_argument("models", nargs="+", metavar="MODEL", help="saved models")
    _add_format(parser, "the table")
    add = parser.add_argument_group("coefficients side by side, in place of tests").add_argument
    add("--coefficients", action="store_true", help="each flag below implies this one")
    add("--names", type=_words, metavar="A,B", help="the models' headings")
    add("--terms", action="append", metavar="TERM", help="show this one; may be repeated")
    add("--drop", action="append", metavar="TERM", help="leave this one out; may be repeated")
    add("--rename", type=_renaming, action="append", metavar="OLD=NEW", help="may be repeated")
    add("--stars", action="store_true", default=None, help="mark p under 0.1, 0.05 and 0.01")
    add("--digits", type=int, metavar="N", help="the count of decimals")

    parser = command(results.sql, "Print the prediction as SQL.", "MODEL [--dialect NAME]")
    _add_model(parser)
    parser.add_argument("--dialect", choices=list(DIALECTS), default="standard")


def _add_studies(command: Callable[..., ArgumentParser]) -> None:
    """`command` makes a command's parser from its function, its description and its usage."""
    parser = command(commands.diagnose, "Check a model's assumptions.", "MODEL FILE... [options]")
    _add_model(parser)
    _add_json(parser)
    _add_files(parser)

    usage = "MODEL FILE... [options]"
    parser = command(commands.influence, "Write each row's leverage and influence.", usage)
    _add_model(parser)
    _add_row_output(parser)
    _add_files(parser)

    usage = "FORMULA FILE... [options]"
    parser = command(commands.rolling, "Write the fit of the window that ends at each row.", usage)
    _add_formula(parser)
    _add_row_output(parser)
    add = parser.add_argument_group("windows").add_argument
    add("--window", type=int, metavar="N", help="the rows in each; by default all so far")
    add("--half-life", type=_number, metavar="N", help="the rows after which a weight has halved")
    add("--min-rows", type=int, metavar="N", help="the usable rows that a window needs")
    _add_rows(parser)
    _add_files(parser, has_client=False)

    parser = command(commands.plot, "Draw a model.", "MODEL [FILE...] -o IMAGE [options]")
    _add_model(parser)
    add = parser.add_argument
    add("-o", "--out", required=True, metavar="IMAGE", help="a .png, .svg or .pdf file")
    kinds = get_args(PlotKind)
    add("--kind", choices=kinds, help="by default the first four, or without files coefficients")
    add("--x", metavar="COLUMN", help="the input to draw the fit along")
    add("--term", dest="terms", action="append", help="coefficients to show; repeat it for more")
    _add_level(parser)
    _add_files(parser, "*")

    usage = "FORMULA FILE... | MODEL [options]"
    for name, run in (("ridge", commands.ridge_path), ("lasso", commands.lasso_path)):
        parser = command(run, f"Score many {name} penalties in one pass.", usage)
        _add_subject(parser)
        parser.add_argument("--save", metavar="MODEL", help="write the best model to this file")

    parser = command(commands.bias_variance, "Split the loss over penalties or models.", usage)
    _add_subject(parser)
    add = parser.add_argument_group("models, in place of penalties").add_argument
    add("--sizes", type=_sizes, metavar="1-5,8", help="fill {size} in the formula with each")
    add("--versus", action="append", metavar="FORMULA", help="also try this formula")
    add("--alpha", type=_number, metavar="NUMBER", help="the penalty of them all")
    add = parser.add_argument_group("what is known").add_argument
    add("--sigma", type=_number, metavar="NUMBER", help="the noise's standard deviation")
    add("--truth", action="store_true", default=None, help="the response is free of noise")
    add(
        "--test", action="append", metavar="FILE", help="with --truth, judge the fits on these rows"
    )


def _add_subject(parser: ArgumentParser) -> None:
    parser.add_argument("subject", metavar="FORMULA|MODEL", help="a saved model needs no files")
    parser.add_argument("--plot", metavar="IMAGE", help="draw it in a .png, .svg or .pdf file")
    _add_json(parser)
    _add_penalties(parser.add_argument_group("penalties").add_argument)
    _add_sums(parser, has_groups=False)
    _add_files(parser, "*")


def _add_formula(parser: ArgumentParser) -> None:
    text = "such as 'price ~ area + city'"
    parser.add_argument("formula", type=_formula, metavar="FORMULA", help=text)


def _add_row_output(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--out", default="-", help="a .csv or .parquet file; standard output by default")
    add("--keep", type=_words, action="extend", metavar="A,B", help="columns to copy to the output")


def _add_files(parser: ArgumentParser, count: str = "+", *, has_client: bool = True) -> None:
    parser.add_argument(
        "files", nargs=count, metavar="FILE", help="files, globs or folders; - is standard input"
    )
    add = parser.add_argument_group("text files (found from the file unless given)").add_argument
    add("--sep", metavar="CHAR", help="the separator: a character, tab or space")
    add("--decimal", metavar="CHAR", help="the decimal mark")
    add("--thousands", metavar="CHAR", help="the mark between groups of digits")
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--skip-rows", type=int, metavar="N", help="lines to skip at the top")
    add("--skip-footer", type=int, metavar="N", help="lines to skip at the end")
    add("--n-rows", type=int, metavar="N", help="rows to read from each file")
    add("--na-values", type=_words, action="extend", metavar="A,B", help="what stands for missing")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--encoding", metavar="NAME", help="utf-8 by default")
    add = parser.add_argument_group("running").add_argument
    add("--threads", type=int, metavar="N", help="by default, one for each core")
    add("--progress", action=BooleanOptionalAction, help="by default, a bar on a terminal")
    if has_client:
        add("--client", metavar="ADDRESS", help="a Dask scheduler whose workers can see the files")


def _add_rows(parser: ArgumentParser, *, has_groups: bool = True) -> Callable[..., object]:
    """Gives the function that adds to their group of flags."""
    add = parser.add_argument_group("rows").add_argument
    add("--weights", metavar="COLUMN", help="the rows' weights")
    add("--weight-kind", choices=("precision", "frequency"), help="precision by default")
    add("--missing", choices=("drop", "raise"), help="rows with a missing value: drop by default")
    add("--where", metavar="CONDITION", help="use only these rows, such as 'train == 1'")
    if has_groups:
        add(
            "--by",
            action="append",
            metavar="COLUMN",
            help="fit each group; may be repeated",
        )
    return add


def _add_sums(parser: ArgumentParser, *, has_groups: bool = True) -> None:
    add = _add_rows(parser, has_groups=has_groups)
    add("--solver", choices=("cholesky", "qr"), help="cholesky by default")
    add("--folds", type=_count_or_column, metavar="N|COLUMN", help="the folds of cross-validation")
    add("--seed", type=int, metavar="N", help="decides which rows fall in which fold")


def _add_solving(parser: ArgumentParser, *, has_rows: bool = False) -> None:
    add = parser.add_argument_group("standard errors and penalties").add_argument
    if has_rows:
        add("--cov", choices=list(COVARIANCES), help="robust errors")
        add("--cluster", action="append", metavar="COLUMN", help="repeat it for several ways")
        add("--lags", type=int, metavar="N", help="of HAC errors")
        add("--time", metavar="COLUMN", help="orders the rows for HAC errors")
    else:
        add("--cov", choices=("classical",), help="give up a saved model's robust errors")
    add("--alpha", type=_penalty, metavar="NUMBER|gcv|cv", help="the penalty, or how to choose it")
    _add_penalties(add)


def _add_penalties(add: Callable[..., object]) -> None:
    add("--penalty", choices=("ridge", "lasso", "elasticnet"), help="its kind")
    add("--l1-ratio", type=_number, metavar="NUMBER", help="the lasso's share of the elastic net")
    add("--positive", action=BooleanOptionalAction, help="keep every slope at 0 or more")
    add("--alphas", type=_numbers, metavar="A,B,C", help="the penalties to choose among")
    add("--penalize-intercept", action="store_true", default=None, help="shrink the intercept too")
    add("--standardize", action="store_true", default=None, help="penalise standardised slopes")


def _add_json(parser: _ActionsContainer) -> None:
    parser.add_argument("--json", action="store_true", help="print strict JSON")


def _add_format(parser: ArgumentParser, what: str) -> None:
    either = parser.add_mutually_exclusive_group()
    _add_json(either)
    either.add_argument("--format", choices=FORMATS, help=f"print {what} in this format")


def _add_level(parser: ArgumentParser) -> None:
    parser.add_argument("--level", type=_level, default=0.95, help="of intervals: 0.95 by default")


def _add_report(parser: ArgumentParser) -> None:
    _add_format(parser, "only the coefficients")
    _add_level(parser)
    add = parser.add_argument
    add("--anova", type=int, choices=(1, 2, 3), help="also print this type of ANOVA by term")
    add("--vif", action="store_true", help="also print each term's variance inflation")
    add("--test", action="append", metavar="HYPOTHESIS", help="also test this, such as 'a = b'")


def _add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model or accumulator")


def _add_new_rows(parser: ArgumentParser) -> None:
    _add_model(parser)
    _add_files(parser)
    parser.add_argument("--weights", metavar="COLUMN", help="the weights of these rows")


def _add_unseen(parser: ArgumentParser) -> None:
    text = "at a level that the model never saw: raise by default"
    parser.add_argument("--unseen", choices=("raise", "nan"), default="raise", help=text)


def _add_repeats(parser: ArgumentParser) -> None:
    parser.add_argument("--allow-repeats", action="store_true", help="let a file count twice")


def _formula(text: str) -> str:
    """Outside quotes, a shell splits a formula and turns its ~ into the home folder."""
    if "~" not in text:
        raise ArgumentTypeError(
            f"{text[:60]!r} has no ~. The formula comes first and in quotes, as in 'y ~ x'"
        )
    return text


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a number") from None


def _level(text: str) -> float:
    if not 0 < (level := _number(text)) < 1:
        raise ArgumentTypeError(f"must be between 0 and 1, such as 0.95, not {text}")
    return level


def _penalty(text: str) -> float | str:
    return text if text in ("gcv", "cv") else _number(text)


def _numbers(text: str) -> list[float]:
    return [_number(each) for each in text.split(",")]


def _setting(text: str) -> tuple[str, Any]:
    """The value is JSON if it can be, but a long run of digits is a key."""
    name, _, value = text.partition("=")
    with suppress(ValueError):
        return name, value if value.isdecimal() and len(value) > 9 else json.loads(value)
    return name, value


def _words(text: str) -> list[str]:
    return text.split(",")


def _renaming(text: str) -> tuple[str, str]:
    old, _, new = text.rpartition("=")
    if not old:
        raise ArgumentTypeError(f"{text!r} is not of the form OLD=NEW")
    return old, new


def _count_or_column(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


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
