"""Flags that several commands share. Each is named after the keyword option that it sets."""

from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction, _ActionsContainer
from collections.abc import Callable
from typing import get_args

from ..covariance import COVARIANCES
from ..estimators.selection import Criterion, Method
from .printing import FORMATS
from .values import count_or_column, formula, level, number, numbers, penalty, words


def add_subject(parser: ArgumentParser) -> None:
    parser.add_argument("subject", metavar="FORMULA|MODEL", help="a saved model needs no files")
    parser.add_argument("--plot", metavar="IMAGE", help="draw it in a .png, .svg or .pdf file")
    add_json(parser)
    add_penalties(parser.add_argument_group("penalties").add_argument)
    add_sums(parser, has_groups=False)
    add_files(parser, "*")


def add_formula(parser: ArgumentParser) -> None:
    text = "such as 'price ~ area + city'"
    parser.add_argument("formula", type=formula, metavar="FORMULA", help=text)


def add_row_output(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--out", default="-", help="a .csv or .parquet file; standard output by default")
    add("--keep", type=words, action="extend", metavar="A,B", help="columns to copy to the output")


def add_files(parser: ArgumentParser, count: str = "+", *, has_client: bool = True) -> None:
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
    add("--na-values", type=words, action="extend", metavar="A,B", help="what stands for missing")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--encoding", metavar="NAME", help="utf-8 by default")
    add = parser.add_argument_group("running").add_argument
    add("--threads", type=int, metavar="N", help="by default, one for each core")
    add("--progress", action=BooleanOptionalAction, help="by default, a bar on a terminal")
    if has_client:
        add("--client", metavar="ADDRESS", help="a Dask scheduler whose workers can see the files")


def add_rows(parser: ArgumentParser, *, has_groups: bool = True) -> Callable[..., object]:
    """Gives the function that adds to their group of flags."""
    add = parser.add_argument_group("rows").add_argument
    add("--weights", metavar="COLUMN", help="the rows' weights")
    add("--weight-kind", choices=("precision", "frequency"), help="precision by default")
    add("--missing", choices=("drop", "raise"), help="rows with a missing value: drop by default")
    add("--where", metavar="CONDITION", help="use only these rows, such as 'train == 1'")
    if has_groups:
        add("--by", action="append", metavar="COLUMN", help="fit each group; may be repeated")
    return add


def add_sums(parser: ArgumentParser, *, has_groups: bool = True) -> None:
    add = add_rows(parser, has_groups=has_groups)
    add("--solver", choices=("cholesky", "qr"), help="cholesky by default")
    add("--folds", type=count_or_column, metavar="N|COLUMN", help="the folds of cross-validation")
    add("--seed", type=int, metavar="N", help="decides which rows fall in which fold")


def add_solving(parser: ArgumentParser, *, has_rows: bool = False) -> None:
    add = parser.add_argument_group("standard errors and penalties").add_argument
    if has_rows:
        add("--cov", choices=list(COVARIANCES), help="robust errors")
        add("--cluster", action="append", metavar="COLUMN", help="repeat it for several ways")
        add("--lags", type=int, metavar="N", help="of HAC errors")
        add("--time", metavar="COLUMN", help="orders the rows for HAC errors")
    else:
        add("--cov", choices=("classical",), help="give up a saved model's robust errors")
    add("--alpha", type=penalty, metavar="NUMBER|gcv|cv", help="the penalty, or how to choose it")
    add_penalties(add)


def add_penalties(add: Callable[..., object]) -> None:
    add("--penalty", choices=("ridge", "lasso", "elasticnet"), help="its kind")
    add("--l1-ratio", type=number, metavar="NUMBER", help="the lasso's share of the elastic net")
    add("--positive", action=BooleanOptionalAction, help="keep every slope at 0 or more")
    add("--alphas", type=numbers, metavar="A,B,C", help="the penalties to choose among")
    add("--penalize-intercept", action="store_true", default=None, help="shrink the intercept too")
    add("--standardize", action="store_true", default=None, help="penalise standardised slopes")


def add_json(parser: _ActionsContainer) -> None:
    parser.add_argument("--json", action="store_true", help="print strict JSON")


def add_format(parser: ArgumentParser, what: str) -> None:
    either = parser.add_mutually_exclusive_group()
    add_json(either)
    either.add_argument("--format", choices=FORMATS, help=f"print {what} in this format")


def add_level(parser: ArgumentParser) -> None:
    parser.add_argument("--level", type=level, default=0.95, help="of intervals: 0.95 by default")


def add_report(parser: ArgumentParser) -> None:
    add_format(parser, "only the coefficients")
    add_level(parser)
    add = parser.add_argument
    add("--anova", type=int, choices=(1, 2, 3), help="also print this type of ANOVA by term")
    add("--vif", action="store_true", help="also print each term's variance inflation")
    add("--test", action="append", metavar="HYPOTHESIS", help="also test this, such as 'a = b'")


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model or accumulator")


def add_new_rows(parser: ArgumentParser) -> None:
    add_model(parser)
    add_files(parser)
    parser.add_argument("--weights", metavar="COLUMN", help="the weights of these rows")


def add_unseen(parser: ArgumentParser) -> None:
    text = "at a level that the model never saw: raise by default"
    parser.add_argument("--unseen", choices=("raise", "nan"), default="raise", help=text)


def add_repeats(parser: ArgumentParser) -> None:
    parser.add_argument("--allow-repeats", action="store_true", help="let a file count twice")


def add_selection(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("selection").add_argument
    add("--select", choices=get_args(Method), help="report the terms that this search chooses")
    add("--criterion", choices=get_args(Criterion), help="aic by default")
    add("--keep-term", action="append", metavar="TERM", help="hold this term in every model")
