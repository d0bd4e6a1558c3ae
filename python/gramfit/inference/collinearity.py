"""Variance inflation, by column and by term."""

from __future__ import annotations

import math

import numpy as np

from .. import _core
from ..estimators.estimate import Estimate
from ..plan import Floats
from ..table import Table
from . import wald
from .term_tests import padded_root


def _unpenalised(estimate: Estimate) -> _core.Solution:
    if estimate.estimator.has_errors:
        return estimate.solution
    return _core.solve(estimate.sums, estimate.coding.layout)[0]


def by_column(estimate: Estimate) -> Floats:
    return _unpenalised(estimate).vif


def _log_volume(columns: Floats) -> float:
    """½ log det(AᵀA)."""
    return float(np.log(np.abs(np.diag(np.linalg.qr(columns, mode="r")))).sum())


def by_term(estimate: Estimate) -> Table:
    """Fox and Monette's generalised VIF: det(C) det(C⁻¹) over a term's block of cross-products."""
    solution, root = _unpenalised(estimate), padded_root(estimate)
    positions, kept = np.arange(len(root)), ~np.isnan(solution.coef)
    df, logs = [], []
    for span in estimate.coding.term_slices:
        columns = positions[span][kept[span]]
        inverse_root = solution.whiten(wald.select(columns, len(kept))).T
        df.append(len(columns))
        logs.append(
            _log_volume(root[:, columns]) + _log_volume(inverse_root) if df[-1] else math.nan
        )
    return Table(
        {
            "term": [term.name for term in estimate.plan.terms],
            "df": df,
            "vif": np.exp(2 * np.array(logs)),
            "se_factor": np.exp(np.array(logs) / df),
        },
        headings={"term": "Term", "vif": "VIF", "se_factor": "VIF^(1/2df)"},
    )
