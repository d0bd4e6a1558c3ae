"""t and F tests of hypotheses about the coefficients, in one model or in each group."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from ..errors import FormulaError
from ..estimators.groups import GroupEstimates
from ..formula import parse_hypothesis
from ..formula.hypothesis import Hypothesis, LinearHypothesis
from ..options import DEFAULT_RUN, check_value
from ..plan import Floats
from ..table import Table
from . import distributions
from .group_coefficients import GroupCoefficients
from .hypothesis_result import Alternative, HypothesisTest, TTests
from .statistics import Statistics

__all__ = ["Alternative", "HypothesisTest", "test", "test_groups"]


def _from_matrix(matrix: Any, targets: Any, width: int) -> LinearHypothesis:
    try:
        contrasts = np.atleast_2d(np.asarray(matrix, float))
        right = np.asarray(0 if targets is None else targets, float).ravel()
    except (TypeError, ValueError):
        raise TypeError("a hypothesis is text such as 'a = b', or a matrix of numbers") from None
    count = len(contrasts)
    if contrasts.shape[1:] != (width,) or not count or len(right) not in (1, count):
        raise FormulaError(
            f"the matrix needs a column for each of the {width:,} names and a target for each row, "
            f"but its shape is {contrasts.shape} and the targets' is {right.shape}"
        )
    if not (np.isfinite(contrasts).all() and np.isfinite(right).all()):
        raise FormulaError("the matrix and its targets must be finite")
    if not contrasts.any(axis=1).all():
        raise FormulaError("a row of the matrix is all zeros, which says nothing")
    labels = [f"row {number}" for number in range(1, count + 1)]
    return LinearHypothesis.over_all(labels, contrasts, np.resize(right, count))


def _read(
    given: Any, targets: Any, names: Sequence[str], alternative: Alternative
) -> tuple[str, Hypothesis]:
    """The hypothesis as text, and ready to be tested."""
    check_value("alternative", alternative)
    if isinstance(given, str) and targets is not None:
        raise TypeError("targets go with a matrix. In text, write them as in 'a = 1'.")
    text = given if isinstance(given, str) else "Lβ = r"
    hypothesis = (
        parse_hypothesis(given, names)
        if isinstance(given, str)
        else _from_matrix(given, targets, len(names))
    )
    if len(hypothesis.labels) > 1 and alternative != "two-sided":
        raise ValueError("only a hypothesis of one equation can be one-sided")
    if isinstance(hypothesis, LinearHypothesis):
        _require_independent(text, hypothesis.contrasts)
    return text, hypothesis


def _require_independent(text: str, contrasts: Floats) -> None:
    scaled = contrasts / np.maximum(np.abs(contrasts).max(axis=0), 1e-300)
    if np.linalg.matrix_rank(scaled) < len(contrasts):
        raise FormulaError(f"in {text!r}, an equation follows from the others or contradicts them")


@np.errstate(over="ignore", invalid="ignore")
def test(model: Statistics, given: Any, alternative: Alternative, targets: Any) -> HypothesisTest:
    estimate = model._estimate
    estimate.estimator.require_errors("tests")
    text, hypothesis = _read(given, targets, model.names, alternative)
    columns, count = hypothesis.columns, len(hypothesis.labels)
    for index in columns[np.isnan(model.coef[columns])]:
        raise FormulaError(f"{model.names[index]!r} is aliased, so it has no estimate to test")
    contrasts, right = hypothesis.linearized(model.coef[np.newaxis, columns])
    if not isinstance(hypothesis, LinearHypothesis):
        if not (np.isfinite(right).all() and contrasts.any(axis=2).all()):
            raise FormulaError(
                f"at the fitted coefficients, {text!r:.80} is not defined, or has a slope that is "
                "0 or infinite. The delta method cannot test it."
            )
        _require_independent(text, contrasts[0])
    (found,), (f,), (independent,) = _core.inference.test_groups(
        estimate.solutions,
        DEFAULT_RUN.thread_count,
        np.zeros(1, np.intp),
        columns,
        contrasts,
        right,
    )
    with_units = np.abs(contrasts[0]) * np.nan_to_num(estimate.solution.unit_se[columns])
    if not (np.isfinite([*found[:, 0], *with_units.flat]).all() and with_units.any(axis=1).all()):
        raise FormulaError(f"the numbers in {text!r:.80} lead outside the range of float64")
    if count > 1 and independent < count:
        raise FormulaError(
            f"in the units of these columns, the equations of {text!r:.80} are the "
            "same to within rounding. Write them with fewer coefficients in each."
        )
    df = model.df_test
    each = TTests({"term": hypothesis.labels}, found, df, model.sse == 0, alternative)
    if count > 1:
        p, nan = distributions.f_upper(f, count, df), math.nan
        return HypothesisTest(text, "F", float(f), p, count, df, alternative, nan, nan, each)
    table = each.table(0.95)
    t, p, value, se = (table[name].item() for name in ("t", "p", "estimate", "se"))
    return HypothesisTest(text, "t", t, p, 1, df, alternative, value, se, each)


def test_groups(
    groups: GroupEstimates,
    matrix: GroupCoefficients,
    given: Any,
    alternative: Alternative,
    targets: Any,
    level: float,
) -> Table:
    groups.estimator.require_errors("tests")
    text, hypothesis = _read(given, targets, matrix.names, alternative)
    coef, columns = matrix.coef(hypothesis.columns), matrix.own_columns(hypothesis.columns)
    contrasts, right = hypothesis.linearized(coef)
    untested = np.isnan(coef).any(axis=1) | ~np.isfinite(right).all(axis=1)
    columns[untested] = -1
    keys, order = groups.ordered
    found, f, independent = _core.inference.test_groups(
        groups.solutions, DEFAULT_RUN.thread_count, order, columns, contrasts, right
    )
    df, count = groups.table["df"][order], len(hypothesis.labels)
    notes = [
        f"The estimate is of {hypothesis.labels[0]}." if count == 1 else f"The test is of {text}."
    ]
    if untested.any():
        notes.append("NaN marks a group that lacks a coefficient, or where this is not defined.")
    if count == 1:
        is_exact = groups.table["sse"][order] == 0
        return TTests({"group": keys}, found[:, 0], df, is_exact, alternative).table(level, notes)
    f[independent < count] = np.nan
    p = distributions.f_uppers(f, count, df)
    return Table(
        {"group": keys, "f": f, "df_num": np.full(len(f), count), "df_denom": df, "p": p},
        headings={"group": "Group", "f": "F", "df_num": "df", "df_denom": "Res. df"},
        notes=notes,
    )
