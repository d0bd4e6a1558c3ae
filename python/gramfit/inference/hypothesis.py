"""t and F tests of linear hypotheses."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from .. import _core
from ..errors import FormulaError
from ..formatting import format_number, format_p, printable
from ..formula import parse_hypothesis
from ..options import check_value
from ..plan import Floats
from . import distributions, wald
from .statistics import Statistics

Alternative: TypeAlias = Literal["two-sided", "less", "greater"]


@dataclass(frozen=True, repr=False)
class HypothesisTest:
    """A t test of one equation, or an F test of several.

    For a t test, `estimate` is the left side less the right, and `se` its standard error.
    """

    hypothesis: str
    kind: Literal["t", "F"]
    statistic: float
    p: float
    df_num: int
    df_denom: float
    alternative: Alternative = "two-sided"
    estimate: float = math.nan
    se: float = math.nan

    def critical(self, level: float = 0.95) -> float:
        """The value past which the statistic is significant at 1 - `level`."""
        if self.kind == "F":
            return distributions.f_critical(level, self.df_num, self.df_denom)
        sides = 2 if self.alternative == "two-sided" else 1
        value = float(distributions.t_critical(level, self.df_denom, sides))
        return -value if self.alternative == "less" else value

    def __repr__(self) -> str:
        df = f"{self.df_num}, " * (self.kind == "F") + f"{self.df_denom:.12g}"
        side = "" if self.alternative == "two-sided" else f" (alternative: {self.alternative})"
        return (
            f"{printable(self.hypothesis)}: {self.kind}({df}) = {format_number(self.statistic)}, "
            f"p {format_p(self.p, '= ')}{side}"
        )


def _with_intercept_last(contrasts: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The same hypothesis with the intercept in its last equation alone.

    Where columns lie far from 0, any equations that share the intercept are nearly parallel.
    """
    rows = np.column_stack((contrasts, targets))[np.argsort(np.abs(contrasts[:, 0]))]
    if rows[-1, 0]:
        rows[:-1] -= np.outer(rows[:-1, 0] / rows[-1, 0], rows[-1])
        rows[:-1, 0] = 0
    return rows[:, :-1], rows[:, -1]


@np.errstate(over="ignore", invalid="ignore")
def test(model: Statistics, hypothesis: str, alternative: Alternative) -> HypothesisTest:
    check_value("alternative", alternative)
    estimate = model._estimate
    estimate.estimator.require_errors("tests")
    contrasts, targets = map(np.asarray, parse_hypothesis(hypothesis, model.names))
    for index in np.flatnonzero(np.isnan(model.coef) & contrasts.any(axis=0)):
        raise FormulaError(f"{model.names[index]!r} is aliased, so it has no estimate to test")
    count = len(contrasts)
    scaled = contrasts / np.maximum(np.abs(contrasts).max(axis=0), 1e-300)
    if np.linalg.matrix_rank(scaled) < count:
        raise FormulaError(
            f"in {hypothesis!r}, an equation follows from the others or contradicts them"
        )
    with_units = np.abs(contrasts) * np.nan_to_num(estimate.solution.unit_se)
    differences = _core.wald.differences(estimate.solution, contrasts, targets.tolist())
    if not (
        np.isfinite(differences).all()
        and np.isfinite(with_units).all()
        and with_units.any(axis=1).all()
    ):
        raise FormulaError(f"the numbers in {hypothesis!r:.80} lead outside the range of float64")
    solution, df = estimate.solution, model.df_test
    robust = estimate.scores is not None
    if count > 1:
        if alternative != "two-sided":
            raise ValueError("only a hypothesis of one equation can be one-sided")
        if estimate.plan.intercept:
            contrasts, targets = _with_intercept_last(contrasts, targets)
        # As in the coefficients and their t tests, aliased columns are taken to be absent.
        absent = wald.select(np.flatnonzero(np.isnan(model.coef)), len(model.coef))
        joint = _core.wald.of_contrasts(
            solution, np.vstack((absent, contrasts)), [0] * len(absent) + targets.tolist(), robust
        )
        if joint.df < count:
            raise FormulaError(
                f"in the units of these columns, the equations of {hypothesis!r:.80} are the "
                "same to within rounding. Write them with fewer coefficients in each."
            )
        classical = joint.ss / model.mse if model.mse > 0 else math.nan
        statistic = (joint.robust if robust else classical) / count
        p = distributions.f_upper(statistic, count, df)
        return HypothesisTest(hypothesis, "F", statistic, p, count, df)

    (row,) = solution.whiten(contrasts)
    length = math.hypot(*row)
    spread = model.sigma if solution.has_errors else math.nan
    if robust and spread >= 0:
        spread = math.hypot(*solution.robust_root(row[np.newaxis] / length)[0])
        spread *= spread > solution.robust_noise
    se = length * spread
    difference = differences[0]
    statistic = difference / se if se > 0 else math.nan
    if alternative == "two-sided":
        p = distributions.t_two_sided(statistic, df)
    else:
        p = distributions.t_upper(statistic if alternative == "greater" else -statistic, df)
    return HypothesisTest(hypothesis, "t", statistic, float(p), 1, df, alternative, difference, se)
