"""Student's t and Fisher's F, from the functions that scipy.stats calls. They import far sooner."""

from __future__ import annotations

from typing import Any

from ..options import check_value


def t_upper(statistic: Any, df: Any) -> Any:
    from scipy.special import stdtr

    return stdtr(df, -statistic)


def t_two_sided(statistic: Any, df: Any) -> Any:
    return 2 * t_upper(abs(statistic), df)


def t_critical(level: float, df: Any, sides: int = 2) -> Any:
    from scipy.special import stdtrit

    check_value("level", level)
    return -stdtrit(df, (1 - level) / sides)


def f_upper(statistic: float, df_numerator: float, df_denominator: float) -> float:
    from scipy.special import fdtrc

    return float(fdtrc(df_numerator, df_denominator, statistic))


def f_critical(level: float, df_numerator: float, df_denominator: float) -> float:
    from scipy.special import fdtri

    check_value("level", level)
    return float(fdtri(df_numerator, df_denominator, level))
