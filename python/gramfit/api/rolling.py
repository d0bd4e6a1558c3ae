"""`rolling`: a fit for each row, of the window that ends with it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Unpack, overload

import numpy as np

from .. import _core
from ..arguments import preparation
from ..data.base import Data
from ..errors import DataError
from ..estimators.least_squares import LEAST_SQUARES
from ..estimators.registry import estimator_for
from ..estimators.rolling import FitWindows, Gaps, result_names, with_coding
from ..formatting import plural, some
from ..formula.accumulation import with_text_codes
from ..formula.specification import Specification
from ..options import ARRAYS_ONLY, ROLLING, Options, RollingOptions, checked, run_of
from ..plan import Floats, Plan
from ..prediction.delivery import Target, deliver
from ..table import Table, read_only


class Rolling:
    """The fits of `rolling`. Row i of each array is the fit of the window that ends with row i."""

    def __init__(self, names: Sequence[str], values: Floats, notes: Sequence[str]) -> None:
        self._names, self._values, self._notes = tuple(names), values, tuple(notes)

    @property
    def notes(self) -> list[str]:
        """The missing values that leave rows without a fit, and lines that were passed over."""
        return list(self._notes)

    @property
    def names(self) -> list[str]:
        """The design's columns, intercept first."""
        return list(self._names)

    @property
    def coef(self) -> Floats:
        """A column for each of `names`, with NaN where a window leaves that column redundant."""
        return read_only(self._values[:, : len(self._names)])

    @property
    def se(self) -> Floats:
        """The classical standard errors of `coef`."""
        return read_only(self._values[:, len(self._names) : -3])

    @property
    def r2(self) -> Floats:
        """R², which is uncentred without an intercept."""
        return read_only(self._values[:, -3])

    @property
    def sigma(self) -> Floats:
        """The residual standard error."""
        return read_only(self._values[:, -2])

    @property
    def n(self) -> Floats:
        """Rows used, each as far as it has not decayed. Under frequency weights, their sum."""
        return read_only(self._values[:, -1])

    def table(self) -> Table:
        """The columns that `out` writes: `coef_x` and `se_x` for each x, `r2`, `sigma` and `n`."""
        return Table(dict(zip(result_names(self._names), self._values.T, strict=True)), index=0)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<gramfit.Rolling: {len(self):,} rows of {len(self._names):,} coefficients>"


@overload
def rolling(
    source: object, data: object, window: int | None = None, **options: Unpack[RollingOptions]
) -> Rolling: ...
@overload
def rolling(
    source: object,
    data: object,
    window: int | None = None,
    *,
    out: Target,
    keep: str | Sequence[str] = (),
    **options: Unpack[RollingOptions],
) -> None: ...
def rolling(
    source: object,
    data: object,
    window: int | None = None,
    *,
    out: Target | None = None,
    keep: str | Sequence[str] = (),
    **options: Any,
) -> Rolling | None:
    """Fits the window that ends with each row, for a formula and its data, or for X and y.

    window: the count of rows in a window, those with missing values included. None takes all the
        rows so far.
    half_life: the count of rows after which a row's weight has halved.
    min_rows: the usable rows that a window needs, or else it is NaN. By default all of `window`,
        or without one a row for the intercept and each numeric column.
    by: each group has its own windows. The groups' rows may interleave.
    where: other rows take no place in any window, and get NaN.
    out, keep: streams the results to a CSV or Parquet file, after these columns of the data.

    `weights`, `weight_kind`, `missing`, `intercept`, `basis`, `threads`, `progress` and the options
    for text files are those of `lm` and `fit`. The rows must be in order of time.
    """
    fits = fit_windows(source, data, {**options, "window": window}, out, keep)
    return fits if out is None else None


def fit_windows(
    source: object, data: object, options: Options, out: Target | None, keep: str | Sequence[str]
) -> Rolling:
    """With `out`, the result has notes but no rows."""
    allowed = ROLLING if isinstance(source, str) else ROLLING | ARRAYS_ONLY
    given = dict(checked(options, allowed, "rolling"))
    window, half_life, min_rows = (given.pop(x, None) for x in ("window", "half_life", "min_rows"))
    spec, rows = _prepare(source, data, {"missing": "drop", **given})
    min_rows, run = _min_rows(spec.plan, window, min_rows), run_of(given)
    native, gaps = _core.rolling.Window(window, half_life, min_rows), Gaps()
    spec, coding = with_coding(spec, rows, run)

    def read(spec: Specification) -> Floats | None:
        work = FitWindows(spec.strict_plan, coding, native, gaps)
        work.check_size(rows)
        values: Floats | None = deliver(work, rows, run, out=out, keep=keep)
        return values

    # What has gone to an open file cannot be taken back.
    may_restart = rows.rereadable and out != "-" and not hasattr(out, "write")
    values = with_text_codes(spec, read, may_restart)[1]
    if values is None:
        values = np.empty((0, len(result_names(coding.names))))
    notes = [*_notes_on(gaps, spec.plan, min_rows), *spec.with_notes(rows.notes()).notes]
    return Rolling(coding.names, values, notes)


def _notes_on(gaps: Gaps, plan: Plan, min_rows: int) -> Iterator[str]:
    counts = zip(plan.inputs, gaps.missing_by_input, strict=True)
    if missing := [f"{count:,} in {column.name}" for column, count in counts if count]:
        yield f"Rows with missing values ({some(missing)}) are not usable."
    if missing or not gaps.has_any_fit:
        outcome = "." if gaps.has_any_fit else ", and none has them."
        yield f"A window needs {plural(min_rows, 'usable row')} for a fit (min_rows){outcome}"


def _prepare(source: object, data: object, options: Options) -> tuple[Specification, Data]:
    """A basis may not place itself, because later rows would then shape the earlier fits."""
    if isinstance(source, str):
        spec, rows = preparation.prepare_formula_fit(source, data, options, may_scan=False)
    else:
        spec, rows = preparation.prepare_array_fit(source, data, options, may_scan=False)
    if len(spec.responses) > 1:
        raise DataError(
            "a rolling fit takes one response. Fit each on its own, or stack them and use by=."
        )
    if estimator_for({}, spec.plan) != LEAST_SQUARES:
        raise DataError(
            "a rolling fit cannot have absorbed effects or instruments. Leave out the formula's "
            "parts after |, and give a factor as a term or as by=."
        )
    return spec, rows


def _min_rows(plan: Plan, window: int | None, min_rows: int | None) -> int:
    if window and min_rows and min_rows > window:
        raise ValueError(f"min_rows is {min_rows:,}, but a window holds only {window:,} rows")
    # The count of a factor's columns would depend on later rows.
    numeric = plan.intercept + sum(len(term.columns) for term in plan.terms if not term.factors)
    return min_rows or window or max(numeric, 1)
