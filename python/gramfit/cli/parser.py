"""The commands and their flags. A flag is named after the keyword option that it sets."""

from __future__ import annotations

from argparse import Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from typing import Any, NoReturn

from .printing import note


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


def _words(text: str) -> list[str]:
    return text.split(",")


def _count_or_column(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _separator(text: str) -> str:
    return {"\\t": "\t", "tab": "\t", "space": " "}.get(text, text)


def _add_files(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="files, globs or folders; - is standard input"
    )
    add = parser.add_argument_group("text files (found from the file unless given)").add_argument
    add("--sep", type=_separator, metavar="CHAR", help="the separator: a character, tab or space")
    add("--decimal", metavar="CHAR", help="the decimal mark")
    add("--thousands", metavar="CHAR", help="the mark between groups of digits")
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--skip-rows", type=int, metavar="N", help="lines to skip at the top")
    add("--na-values", type=_words, action="extend", metavar="A,B", help="what stands for missing")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--encoding", metavar="NAME", help="utf-8 by default")
    add = parser.add_argument_group("running").add_argument
    add("--threads", type=int, metavar="N", help="by default, one for each core")
    add("--progress", action=BooleanOptionalAction, help="by default, a bar on a terminal")
    add("--client", metavar="ADDRESS", help="a Dask scheduler whose workers can see the files")


def _add_sums(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("rows").add_argument
    add("--weights", metavar="COLUMN", help="the rows' weights")
    add("--weight-kind", choices=("precision", "frequency"), help="precision by default")
    add("--missing", choices=("drop", "raise"), help="rows with a missing value: drop by default")
    add("--where", metavar="CONDITION", help="use only these rows, such as 'train == 1'")
    add("--by", metavar="COLUMN", help="fit a model for each group")
    add("--solver", choices=("cholesky", "qr"), help="cholesky by default")
    add("--folds", type=_count_or_column, metavar="N|COLUMN", help="the folds of --alpha cv")
    add("--seed", type=int, metavar="N", help="decides which rows fall in which fold")


def _add_solving(parser: ArgumentParser, *, has_rows: bool = False) -> None:
    add = parser.add_argument_group("standard errors and ridge").add_argument
    if has_rows:
        add("--cov", choices=("classical", "HC0", "HC1", "HC2", "HC3", "CR1"), help="robust errors")
        add("--cluster", metavar="COLUMN", help="errors clustered by this column")
    else:
        add("--cov", choices=("classical",), help="give up a saved model's robust errors")
    add("--alpha", type=_penalty, metavar="NUMBER|gcv|cv", help="the penalty, or how to choose it")
    add("--alphas", type=_numbers, metavar="A,B,C", help="the penalties to choose among")
    add("--penalize-intercept", action="store_true", default=None, help="shrink the intercept too")
    add("--standardize", action="store_true", default=None, help="penalise standardised slopes")


def _add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print strict JSON")


def _add_level(parser: ArgumentParser) -> None:
    parser.add_argument("--level", type=_level, default=0.95, help="of intervals: 0.95 by default")


def _add_report(parser: ArgumentParser) -> None:
    _add_json(parser)
    _add_level(parser)
    add = parser.add_argument
    add("--anova", type=int, choices=(1, 2, 3), help="also print this type of ANOVA by term")
    add("--vif", action="store_true", help="also print each term's variance inflation")
    add("--test", action="append", metavar="HYPOTHESIS", help="also test this, such as 'a = b'")


def _add_new_rows(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a saved model or accumulator")
    _add_files(parser)
    add("--weights", metavar="COLUMN", help="the weights of these rows")


def _add_unseen(parser: ArgumentParser) -> None:
    text = "at a level that the model never saw: raise by default"
    parser.add_argument("--unseen", choices=("raise", "nan"), default="raise", help=text)


def _add_repeats(parser: ArgumentParser) -> None:
    parser.add_argument("--allow-repeats", action="store_true", help="let a file count twice")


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
    fit.add_argument("formula", metavar="FORMULA", help="such as 'price ~ area + city'")
    fit.add_argument("--save", metavar="MODEL", help="write the model to this JSON file")
    fit.add_argument("--plot", metavar="IMAGE", help="draw the fit in a .png, .svg or .pdf file")
    _add_report(fit)
    _add_sums(fit)
    _add_solving(fit, has_rows=True)
    _add_files(fit)

    predict = command("predict", "Write a prediction for each row.", "MODEL FILE... [options]")
    _add_new_rows(predict)
    add = predict.add_argument
    add("-o", "--out", default="-", help="a .csv or .parquet file; standard output by default")
    add("--keep", type=_words, action="extend", metavar="A,B", help="columns to copy to the output")
    add("--interval", choices=("confidence", "prediction"), help="add the columns low and high")
    _add_level(predict)
    _add_unseen(predict)

    score = command("score", "Print n, MSE, RMSE, MAE and R-squared.", "MODEL FILE... [options]")
    _add_new_rows(score)
    score.add_argument("--where", metavar="CONDITION", help="score only these rows")
    _add_unseen(score)
    _add_json(score)

    update = command("update", "Add rows to a saved file.", "SAVED FILE... [options]")
    add = update.add_argument
    add("saved", metavar="SAVED", help="a saved model or accumulator")
    add("-o", "--out", help="write here and leave SAVED as it is")
    add("--formula", help="start SAVED with this formula and the row options, if it does not exist")
    _add_repeats(update)
    _add_report(update)
    _add_sums(update)
    _add_solving(update)
    _add_files(update)

    merge = command("merge", "Join the rows of saved files.", "SAVED... -o OUT [options]")
    merge.add_argument("saved", nargs="+", metavar="SAVED", help="saved models or accumulators")
    merge.add_argument("-o", "--out", required=True, help="the file to write")
    _add_repeats(merge)
    _add_report(merge)
    _add_solving(merge)

    summary = command("summary", "Print a saved model's report.", "MODEL [options]")
    summary.add_argument("model", metavar="MODEL", help="a saved model or accumulator")
    summary.add_argument("--formula", help="refit on fewer terms, from the saved sums")
    _add_report(summary)
    _add_solving(summary)

    compare = command("compare", "Compare saved models of the same rows.", "MODEL... [--json]")
    compare.add_argument("models", nargs="+", metavar="MODEL", help="saved models")
    _add_json(compare)
    return parser
