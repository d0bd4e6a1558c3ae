"""The result of testing a hypothesis."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ..formatting import format_number, format_p, printable, strict_json
from ..plan import Floats
from ..table import Table, read_only
from . import coefficients, distributions
from .statistics import t_ratio

Alternative: TypeAlias = Literal["two-sided", "less", "greater"]

_SHOWN_EQUATIONS = 20


class TTests(NamedTuple):
    """`found` has a row of estimate and error for each. `df` and `is_exact_fit` may be scalars."""

    labels: Mapping[str, Any]
    found: Floats
    df: Any
    is_exact_fit: Any
    alternative: Alternative

    def table(self, level: float, notes: Sequence[str] = ()) -> Table:
        labels, found, df, is_exact_fit, alternative = self
        estimates, se = found.T
        one_sided = {}
        if alternative != "two-sided":
            sign, near, far = (
                (1, "low", "high") if alternative == "greater" else (-1, "high", "low")
            )
            one_sided = {
                "p": distributions.t_upper(sign * t_ratio(estimates, se), df),
                near: estimates - sign * coefficients.margin(se, df, level, is_exact_fit, sides=1),
                far: np.full(len(se), sign * math.inf),
            }
        figures = estimates, se, df, is_exact_fit
        return coefficients.table_of(labels, *figures, level, one_sided, notes, "estimate")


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
    alternative: Alternative
    estimate: float
    se: float
    _t_tests: TTests = field(compare=False)

    @property
    def equations(self) -> Table:
        """Each equation's own estimate and t test."""
        return self._t_tests.table(0.95)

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
        table = self._t_tests.table(level)
        bounds = read_only(np.column_stack((table["low"], table["high"])))
        return bounds if self.kind == "F" else bounds[0]

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        """The members and `conf_int`, fit for strict JSON."""
        members = {name: value for name, value in vars(self).items() if name[0] != "_"}
        members |= {
            "equations": self._t_tests.table(level).to_dict(),
            "conf_int": self.conf_int(level),
        }
        return dict(strict_json(members))

    def to_text(self, level: float = 0.95) -> str:
        """What the test prints, with intervals at another level."""
        df = f"{self.df_num}, " * (self.kind == "F") + f"{self.df_denom:.12g}"
        side = "" if self.alternative == "two-sided" else f" (alternative: {self.alternative})"
        verdict = (
            f"{printable(self.hypothesis)}: {self.kind}({df}) = {format_number(self.statistic)}, "
            f"p {format_p(self.p, '= ')}{side}"
        )
        table = self._t_tests.table(level)
        if self.kind == "F":
            return f"{verdict}\n{table.to_text(_SHOWN_EQUATIONS)}"
        return f"{table.without('t', 'p')}\n{verdict}"

    def __repr__(self) -> str:
        return self.to_text()
