"""Flags that several commands share. Each is named after the keyword option that it sets."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable
from typing import Any

from ..covariance import COVARIANCES


def given_options(flags: Namespace, accepted: frozenset[str]) -> dict[str, Any]:
    """The flags that were given, among the options `accepted`."""
    return {
        name: value for name, value in vars(flags).items() if name in accepted and value is not None
    }


def number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a number") from None


def _level(text: str) -> float:
    if not 0 < (level := number(text)) < 1:
        raise ArgumentTypeError(f"must be between 0 and 1, such as 0.95, not {text}")
    return level


def _penalty(text: str) -> float | str:
    return text if text in ("gcv", "cv") else number(text)


def numbers(text: str) -> list[float]:
    return [number(each) for each in text.split(",")]


def words(text: str) -> list[str]:
    return text.split(",")


def _count_or_column(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def add_files(parser: ArgumentParser, count: str = "+") -> None:
    parser.add_argument(
        "files", nargs=count, metavar="FILE", help="files, globs or folders; - is standard input"
    )
    add = parser.add_argument_group("text files (found from the file unless given)").add_argument
    add("--sep", metavar="CHAR", help="the separator: a character, tab or space")
    add("--decimal", metavar="CHAR", help="the decimal mark")
    add("--thousands", metavar="CHAR", help="the mark between groups of digits")
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--skip-rows", type=int, metavar="N", help="lines to skip at the top")
    add("--na-values", type=words, action="extend", metavar="A,B", help="what stands for missing")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--encoding", metavar="NAME", help="utf-8 by default")
    add = parser.add_argument_group("running").add_argument
    add("--threads", type=int, metavar="N", help="by default, one for each core")
    add("--progress", action=BooleanOptionalAction, help="by default, a bar on a terminal")
    add("--client", metavar="ADDRESS", help="a Dask scheduler whose workers can see the files")


def add_sums(parser: ArgumentParser, *, has_groups: bool = True) -> None:
    add = parser.add_argument_group("rows").add_argument
    add("--weights", metavar="COLUMN", help="the rows' weights")
    add("--weight-kind", choices=("precision", "frequency"), help="precision by default")
    add("--missing", choices=("drop", "raise"), help="rows with a missing value: drop by default")
    add("--where", metavar="CONDITION", help="use only these rows, such as 'train == 1'")
    if has_groups:
        add("--by", metavar="COLUMN", help="fit a model for each group")
    add("--solver", choices=("cholesky", "qr"), help="cholesky by default")
    add("--folds", type=_count_or_column, metavar="N|COLUMN", help="the folds of cross-validation")
    add("--seed", type=int, metavar="N", help="decides which rows fall in which fold")


def add_solving(parser: ArgumentParser, *, has_rows: bool = False) -> None:
    add = parser.add_argument_group("standard errors and ridge").add_argument
    if has_rows:
        add("--cov", choices=list(COVARIANCES), help="robust errors")
        add("--cluster", metavar="COLUMN", help="errors clustered by this column")
    else:
        add("--cov", choices=("classical",), help="give up a saved model's robust errors")
    add("--alpha", type=_penalty, metavar="NUMBER|gcv|cv", help="the penalty, or how to choose it")
    add_penalties(add)


def add_penalties(add: Callable[..., object]) -> None:
    add("--alphas", type=numbers, metavar="A,B,C", help="the penalties to choose among")
    add("--penalize-intercept", action="store_true", default=None, help="shrink the intercept too")
    add("--standardize", action="store_true", default=None, help="penalise standardised slopes")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print strict JSON")


def add_level(parser: ArgumentParser) -> None:
    parser.add_argument("--level", type=_level, default=0.95, help="of intervals: 0.95 by default")


def add_report(parser: ArgumentParser) -> None:
    add_json(parser)
    add_level(parser)
    add = parser.add_argument
    add("--anova", type=int, choices=(1, 2, 3), help="also print this type of ANOVA by term")
    add("--vif", action="store_true", help="also print each term's variance inflation")
    add("--test", action="append", metavar="HYPOTHESIS", help="also test this, such as 'a = b'")


def add_new_rows(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a saved model or accumulator")
    add_files(parser)
    add("--weights", metavar="COLUMN", help="the weights of these rows")


def add_unseen(parser: ArgumentParser) -> None:
    text = "at a level that the model never saw: raise by default"
    parser.add_argument("--unseen", choices=("raise", "nan"), default="raise", help=text)


def add_repeats(parser: ArgumentParser) -> None:
    parser.add_argument("--allow-repeats", action="store_true", help="let a file count twice")
