"""The commands and their flags."""

from __future__ import annotations

from argparse import Action, ArgumentParser, ArgumentTypeError
from typing import Any, NoReturn

from .flags import (
    add_files,
    add_json,
    add_level,
    add_new_rows,
    add_repeats,
    add_report,
    add_solving,
    add_sums,
    add_unseen,
    words,
)
from .printing import note
from .studies import add_studies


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
    add_studies(command)
    return parser
