"""t and F tests of hypotheses about the coefficients, in one model or in each group."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from .. import _core
from ..errors import FormulaError
from ..estimators.groups import GroupEstimates
from ..formatting import format_number, format_p, printable, strict_json
from ..formula import parse_hypothesis
from ..formula.hypothesis import Hypothesis, LinearHypothesis
from ..options import DEFAULT_RUN, check_value
from ..plan import Floats
from ..table import Table, read_only
from . import coefficients, distributions
from .group_coefficients import GroupCoefficients
from .statistics import Statistics, t_ratio

Alternative: TypeAlias = Literal["two-sided", "less", "greater"]

_SHOWN_EQUATIONS = 20


@dataclass(frozen=True, repr=False)
class HypothesisTest:
    """A t test of one equation, or an F test of several.

    For a t test, `estimate` is the left side less the right, and `se` its standard error.
    `equations` is a table of those for each equation.
    """

    hypothesis: str
    kind: Literal["t", "F"]
    statistic: float
    p: float
    df_num: int
    df_denom: float
    alternative: Alternative
    estimate: float
    se: float
    equations: Table = field(compare=False)
    _is_exact_fit: bool

    def critical(self, level: float = 0.95) -> float:
        """The value past which the statistic is significant at 1 - `level`."""
        if self.kind == "F":
            return distributions.f_critical(level, self.df_num, self.df_denom)
        sides = 2 if self.alternative == "two-sided" else 1
        value = float(distributions.t_critical(level, self.df_denom, sides))
        return -value if self.alternative == "less" else value

    def conf_int(self, level: float = 0.95) -> Floats:
        """Low and high for `estimate`, one of them infinite if the test is one-sided.

        An F test gives a row for each equation.
        """
        figures = self.equations["estimate"], self.equations["se"], self.df_denom
        table = _t_tests({}, *figures, self._is_exact_fit, level, self.alternative)
        bounds = read_only(np.column_stack((table["low"], table["high"])))
        return bounds if self.kind == "F" else bounds[0]

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        """The members and `conf_int`, fit for strict JSON."""
        members = {name: value for name, value in vars(self).items() if name[0] != "_"}
        members |= {"equations": self.equations.to_dict(), "conf_int": self.conf_int(level)}
        return dict(strict_json(members))

    def to_text(self, level: float = 0.95) -> str:
        """What the test prints, with intervals at another level."""
        df = f"{self.df_num}, " * (self.kind == "F") + f"{self.df_denom:.12g}"
        side = "" if self.alternative == "two-sided" else f" (alternative: {self.alternative})"
        verdict = (
            f"{printable(self.hypothesis)}: {self.kind}({df}) = {format_number(self.statistic)}, "
            f"p {format_p(self.p, '= ')}{side}"
        )
        terms, *figures = (self.equations[name] for name in ("term", "estimate", "se"))
        table = _t_tests(
            {"term": terms}, *figures, self.df_denom, self._is_exact_fit, level, self.alternative
        )
        if self.kind == "F":
            return f"{verdict}\n{table.to_text(_SHOWN_EQUATIONS)}"
        return f"{table.without('t', 'p')}\n{verdict}"

    def __repr__(self) -> str:
        return self.to_text()


def _t_tests(
    labels: dict[str, Any],
    estimates: Floats,
    se: Floats,
    df: Any,
    is_exact_fit: Any,
    level: float,
    alternative: Alternative,
) -> Table:
    one_sided = {}
    if alternative != "two-sided":
        sign, bound, other = (1, "low", "high") if alternative == "greater" else (-1, "high", "low")
        one_sided = {
            "p": distributions.t_upper(sign * t_ratio(estimates, se), df),
            bound: estimates - sign * coefficients.margin(se, df, level, is_exact_fit, sides=1),
            other: np.full(len(se), sign * math.inf),
        }
    return coefficients.table_of(
        labels, estimates, se, df, is_exact_fit, level, one_sided, name="estimate"
    )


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
    df, is_exact = model.df_test, model.sse == 0
    table = _t_tests({"term": hypothesis.labels}, *found.T, df, is_exact, 0.95, alternative)
    if count > 1:
        p, nan = distributions.f_upper(f, count, df), math.nan
        return HypothesisTest(
            text, "F", float(f), p, count, df, alternative, nan, nan, table, is_exact
        )
    t, p, value, se = (table[name].item() for name in ("t", "p", "estimate", "se"))
    return HypothesisTest(text, "t", t, p, 1, df, alternative, value, se, table, is_exact)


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
        table = _t_tests({"group": keys}, *found[:, 0].T, df, is_exact, level, alternative)
        table.notes = tuple(notes)
        return table
    f[independent < count] = np.nan
    p = distributions.f_uppers(f, count, df)
    return Table(
        {"group": keys, "f": f, "df_num": np.full(len(f), count), "df_denom": df, "p": p},
        headings={"group": "Group", "f": "F", "df_num": "df", "df_denom": "Res. df"},
        notes=notes,
    )
