"""The part of the migration from format version 1 that says how the sums were solved.

Version 1 kept a robust covariance as R⁻ᵀMR⁻¹, for the meat M and the root RᵀR = XᵀWX of its
solver. That took the columns in order, except that a large factor went first, with an indicator
for each level.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core.types import SparseArrays
from ..estimators.sample import Sample
from ..formula.coding import Coding
from ..plan import Floats, Plan
from .document import own_plan
from .records import CovarianceRecord, FitRecord
from .values import decode, encode, require

_LARGE_FACTOR = 50
# Up to this width, the factor stayed in its place if going first made an earlier column redundant.
_MOST_COLUMNS_IN_ORDER = 1500


def migrate_fit(old: dict[str, Any]) -> dict[str, Any]:
    """The JSON of a `FitRecord` without its covariance, from that of a whole file."""
    fit = old["fit"]
    new = {name: fit[name] for name in ("formula", "intercept", "terms", "response")}
    new["estimator"] = "least squares" if fit["ridge"] is None else "ridge"
    ridge = decode(fit["ridge"] or {}, dict[str, Any], "ridge")
    new["options"] = {name: x for name, x in ridge.items() if x is not None}
    if fit["alpha"] is not None:
        # The coefficients were rounded, and loading never used them. The penalty stands.
        alphas = np.array([fit["alpha"]], float)
        new["coefficients"] = encode(
            {"starts": np.zeros(2, np.int64), "values": np.empty((0, 2)), "alphas": alphas}
        )
    return new


def migrate_covariance(old: dict[str, Any], fit: dict[str, Any], sample: Sample) -> Any:
    """The JSON of a `CovarianceRecord`. `fit` is what `migrate_fit` gave."""
    record = decode(fit, FitRecord, "fit")
    sandwiches = decode(old["fit"]["sandwiches"], dict[str, dict[str, Any]], "sandwiches")
    plan = own_plan(record, sample.spec.plan)
    counts: list[tuple[int, int, int]] = []
    parts = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty((0, 2)))]
    for label, sums in _each_group(sample.sums, old["kind"] == "groups"):
        rows = None
        if label in sandwiches:
            meat = decode(sandwiches[label]["meat"], NDArray[np.float64], "meat")
            rows = _scores(_old_solution(plan, sums, record.response), meat)
            parts += [rows] if rows else []
        clusters = sandwiches.get(label, {}).get("clusters") or 0
        counts.append((-1, 0, 0) if rows is None else (len(rows[0]), 0, clusters))
    kind = next(iter(sandwiches.values()))["kind"]
    lengths, columns, values = map(np.concatenate, zip(*parts, strict=True))
    return encode(CovarianceRecord(kind, np.array(counts, np.int64), lengths, columns, values))


def _each_group(sums: _core.Sums, is_grouped: bool) -> Iterator[tuple[str, _core.Sums]]:
    if not is_grouped:
        yield "", sums
        return
    for position, label in enumerate(sums.groups):
        yield label, sums.group(position)


def _old_solution(plan: Plan, sums: _core.Sums, response: int) -> _core.Solution:
    """One that whitens as version 1 did."""
    coding = Coding(plan, sums)
    spans = coding.term_slices
    widths = {
        index: span.stop - span.start
        for index, (term, span) in enumerate(zip(plan.terms, spans, strict=True))
        if len(term.factors) == len(term.variables) == 1
        and span.stop - span.start == len(coding.levels[term.factors[0]]) - plan.intercept
    }
    if max(widths.values(), default=0) >= _LARGE_FACTOR:
        largest = max(widths, key=widths.__getitem__)
        solution = _core.solve(sums, coding.native.layout(absorbed=largest))[response]
        is_wide = len(solution.coef) > _MOST_COLUMNS_IN_ORDER
        if is_wide or not np.isnan(solution.coef[: spans[largest].start]).any():
            return solution
    return _core.solve(sums, coding.native.layout(absorbed=-1))[response]


def _scores(solution: _core.Solution, meat: Floats) -> SparseArrays | None:
    """None if the meat is of a fit that version 1 got wrong, which only the rows can mend."""
    from scipy.linalg.lapack import dpstrf

    require(meat.ndim == 2 and len(meat) == len(meat.T), "its covariance has the wrong shape")
    if len(meat) != solution.rank or (solution.sse > 0 and not meat.any()):
        return None
    rows = np.empty((0, len(meat)))
    if np.isfinite(meat).all() and meat.any():
        # Scaling keeps the pivoting from taking a small variance for rounding.
        scales = np.sqrt(np.where(np.diag(meat) > 0, np.diag(meat), 1))
        root, order, rank, _ = dpstrf(meat / np.outer(scales, scales))
        rows = np.triu(root)[:rank, np.argsort(order)] * scales
    return _core.covariance.unwhiten(solution, rows)
