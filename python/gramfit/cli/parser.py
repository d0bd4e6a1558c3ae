"""The commands, and the flags that each one takes."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any, NoReturn, get_args

from ..options import PlotKind
from ..report.sql.dialects import DIALECTS
from . import commands, flags, results, updating
from .printing import note
from .values import number, renaming, setting, sizes, words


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
            type=setting,
            action="append",
            metavar="NAME=VALUE",
            help="for URLs; may be repeated",
        )
        return own

    parser = command(
        commands.fit, "Fit a formula and print the report.", "FORMULA FILE... [options]"
    )
    flags.add_formula(parser)
    parser.add_argument("--save", metavar="MODEL", help="write the model to this JSON file")
    parser.add_argument("--plot", metavar="IMAGE", help="draw the fit in a .png, .svg or .pdf file")
    flags.add_report(parser)
    flags.add_sums(parser)
    flags.add_solving(parser, has_rows=True)
    flags.add_selection(parser)
    flags.add_files(parser)

    parser = command(
        commands.predict, "Write a prediction for each row.", "MODEL FILE... [options]"
    )
    flags.add_new_rows(parser)
    flags.add_row_output(parser)
    add = parser.add_argument
    add("--interval", choices=("confidence", "prediction"), help="add the columns low and high")
    flags.add_level(parser)
    flags.add_unseen(parser)

    parser = command(
        commands.score, "Print n, MSE, RMSE, MAE and R-squared.", "MODEL FILE... [options]"
    )
    flags.add_new_rows(parser)
    parser.add_argument("--where", metavar="CONDITION", help="score only these rows")
    flags.add_unseen(parser)
    flags.add_json(parser)

    parser = command(updating.update, "Add rows to a saved file.", "SAVED FILE... [options]")
    add = parser.add_argument
    add("saved", metavar="SAVED", help="a saved model or accumulator")
    add("-o", "--out", help="write here and leave SAVED as it is")
    add("--formula", help="start SAVED with this formula and the row options, if it does not exist")
    flags.add_repeats(parser)
    add("--skip-repeats", action="store_true", help="pass over files that have been added before")
    add("--decay", type=number, metavar="0.99", help="multiply the earlier rows' weights by this")
    flags.add_report(parser)
    flags.add_sums(parser)
    flags.add_solving(parser)
    flags.add_files(parser)

    parser = command(updating.merge, "Join the rows of saved files.", "SAVED... -o OUT [options]")
    parser.add_argument("saved", nargs="+", metavar="SAVED", help="saved models or accumulators")
    parser.add_argument("-o", "--out", required=True, help="the file to write")
    flags.add_repeats(parser)
    flags.add_report(parser)
    flags.add_solving(parser)

    parser = command(commands.summary, "Print a saved model's report.", "MODEL [options]")
    flags.add_model(parser)
    parser.add_argument("--formula", help="refit on fewer terms, from the saved sums")
    flags.add_selection(parser)
    flags.add_report(parser)
    flags.add_solving(parser)

    _add_results(command)
    _add_studies(command)
    return top


def _add_results(command: Callable[..., ArgumentParser]) -> None:
    parser = command(results.residuals, "Write each row's residual.", "MODEL FILE... [options]")
    flags.add_model(parser)
    flags.add_files(parser)
    flags.add_row_output(parser)
    flags.add_unseen(parser)

    usage = "MODEL FILE... --of VARIABLE [options]"
    effects = command(results.effects, "Print average slopes, or differences of levels.", usage)
    effects.add_argument("--pairwise", action="store_true", help="compare every pair of levels")
    for parser in effects, command(results.means, "Print each level's average prediction.", usage):
        add = parser.add_argument
        add("--of", action="append", required=True, metavar="VARIABLE", help="may be repeated")
        add("--at", type=words, metavar="A,B", help="the values or levels to set it to")
        add("--by", action="append", metavar="COLUMN", help="average within each group")
        add("--where", metavar="CONDITION", help="average only these rows")
        flags.add_level(parser)
        flags.add_format(parser, "the table")
        flags.add_new_rows(parser)

    parser = command(results.compare, "Compare saved models.", "MODEL... [options]")
    parser.add_argument("models", nargs="+", metavar="MODEL", help="saved models")
    flags.add_format(parser, "the table")
    add = parser.add_argument_group("coefficients side by side, in place of tests").add_argument
    add("--coefficients", action="store_true", help="each flag below implies this one")
    add("--names", type=words, metavar="A,B", help="the models' headings")
    add("--terms", action="append", metavar="TERM", help="show this one; may be repeated")
    add("--drop", action="append", metavar="TERM", help="leave this one out; may be repeated")
    add("--rename", type=renaming, action="append", metavar="OLD=NEW", help="may be repeated")
    add("--stars", action="store_true", default=None, help="mark p under 0.1, 0.05 and 0.01")
    add("--digits", type=int, metavar="N", help="the count of decimals")

    parser = command(results.sql, "Print the prediction as SQL.", "MODEL [--dialect NAME]")
    flags.add_model(parser)
    parser.add_argument("--dialect", choices=list(DIALECTS), default="standard")


def _add_studies(command: Callable[..., ArgumentParser]) -> None:
    """`command` makes a command's parser from its function, its description and its usage."""
    parser = command(commands.diagnose, "Check a model's assumptions.", "MODEL FILE... [options]")
    flags.add_model(parser)
    flags.add_json(parser)
    flags.add_files(parser)

    usage = "MODEL FILE... [options]"
    parser = command(commands.influence, "Write each row's leverage and influence.", usage)
    flags.add_model(parser)
    flags.add_row_output(parser)
    flags.add_files(parser)

    usage = "FORMULA FILE... [options]"
    parser = command(commands.rolling, "Write the fit of the window that ends at each row.", usage)
    flags.add_formula(parser)
    flags.add_row_output(parser)
    add = parser.add_argument_group("windows").add_argument
    add("--window", type=int, metavar="N", help="the rows in each; by default all so far")
    add("--half-life", type=number, metavar="N", help="the rows after which a weight has halved")
    add("--min-rows", type=int, metavar="N", help="the usable rows that a window needs")
    flags.add_rows(parser)
    flags.add_files(parser, has_client=False)

    parser = command(commands.plot, "Draw a model.", "MODEL [FILE...] -o IMAGE [options]")
    flags.add_model(parser)
    add = parser.add_argument
    add("-o", "--out", required=True, metavar="IMAGE", help="a .png, .svg or .pdf file")
    kinds = get_args(PlotKind)
    add("--kind", choices=kinds, help="by default the first four, or without files coefficients")
    add("--x", metavar="COLUMN", help="the input to draw the fit along")
    add("--term", dest="terms", action="append", help="coefficients to show; repeat it for more")
    flags.add_level(parser)
    flags.add_files(parser, "*")

    usage = "FORMULA FILE... | MODEL [options]"
    for name, run in (("ridge", commands.ridge_path), ("lasso", commands.lasso_path)):
        parser = command(run, f"Score many {name} penalties in one pass.", usage)
        flags.add_subject(parser)
        parser.add_argument("--save", metavar="MODEL", help="write the best model to this file")

    parser = command(commands.bias_variance, "Split the loss over penalties or models.", usage)
    flags.add_subject(parser)
    add = parser.add_argument_group("models, in place of penalties").add_argument
    add("--sizes", type=sizes, metavar="1-5,8", help="fill {size} in the formula with each")
    add("--versus", action="append", metavar="FORMULA", help="also try this formula")
    add("--alpha", type=number, metavar="NUMBER", help="the penalty of them all")
    add = parser.add_argument_group("what is known").add_argument
    add("--sigma", type=number, metavar="NUMBER", help="the noise's standard deviation")
    add("--truth", action="store_true", default=None, help="the response is free of noise")
    add(
        "--test", action="append", metavar="FILE", help="with --truth, judge the fits on these rows"
    )
