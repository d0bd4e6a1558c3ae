"""p-values and quantiles. scipy.stats is slow to import, so that waits for the first of them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..options import check_value


def _stats() -> Any:
    import scipy.stats

    return scipy.stats


def t_upper(statistic: Any, df: Any) -> Any:
    return _stats().t.sf(statistic, df)


def t_two_sided(statistic: Any, df: Any) -> Any:
    return 2 * t_upper(abs(statistic), df)


def t_critical(level: float, df: Any, sides: int = 2) -> Any:
    check_value("level", level)
    distinct, positions = np.unique(df, return_inverse=True)  # Quantiles are slow to find.
    return _stats().t.isf((1 - level) / sides, distinct)[positions]


def f_upper(statistic: float, df_numerator: float, df_denominator: float) -> float:
    return float(f_uppers(statistic, df_numerator, df_denominator))


def f_uppers(statistics: Any, df_numerator: Any, df_denominator: Any) -> Any:
    return _stats().f.sf(statistics, df_numerator, df_denominator)


def f_critical(level: float, df_numerator: float, df_denominator: float) -> float:
    check_value("level", level)
    return float(_stats().f.ppf(level, df_numerator, df_denominator))


def chi_squared_upper(statistic: float, df: float) -> float:
    return float(_stats().chi2.sf(statistic, df))


def normal_upper(z: Any) -> Any:
    return _stats().norm.sf(z)


def normal_quantile(p: Any) -> Any:
    return _stats().norm.ppf(p)
