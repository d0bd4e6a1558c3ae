"""What a `Model` and `Groups` both do: predict, score, show themselves and save."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from ..data.arrays import plain_arrays
from ..data.base import Data
from ..data.remote.url import StorageOptions, located
from ..estimators.estimate import Estimate
from ..execution import Unseen
from ..inference.evaluation import Fitted
from ..options import READING, GroupOptions, NewRowOptions, Options, PredictOptions, checked, run_of
from ..plan import Floats
from ..prediction.delivery import Target, deliver
from ..prediction.opening import open_rows
from ..prediction.prediction import Interval, Predict, weight_input
from ..prediction.scoring import Score, score
from .other_names import missing_member

if TYPE_CHECKING:
    from ..report.sql.dialects import DialectName
    from ..report.summary import Summary
    from ..table import Table
    from .accumulator import Accumulator


class Regression(ABC):
    """One fit, or one for each group."""

    _estimate: Fitted

    @abstractmethod
    def summary(self, level: float = 0.95, *, max_rows: int | None = 200) -> Summary:
        """The report: a string, which a notebook shows as HTML."""

    @overload
    def predict(
        self,
        data: object,
        interval: Interval | None = None,
        level: float = 0.95,
        **options: Unpack[PredictOptions],
    ) -> Floats: ...
    @overload
    def predict(
        self,
        data: object,
        interval: Interval | None = None,
        level: float = 0.95,
        *,
        lazy: Literal[True],
        **options: Unpack[PredictOptions],
    ) -> Any: ...
    @overload
    def predict(
        self,
        data: object,
        interval: Interval | None = None,
        level: float = 0.95,
        *,
        out: Target,
        keep: str | Sequence[str] = (),
        **options: Unpack[PredictOptions],
    ) -> None: ...
    def predict(
        self,
        data: Any,
        interval: Interval | None = None,
        level: float = 0.95,
        *,
        unseen: Unseen = "raise",
        weights: Any = None,
        lazy: bool = False,
        out: Target | None = None,
        keep: str | Sequence[str] = (),
        **options: Unpack[GroupOptions],
    ) -> Any:
        """A fit for each row, NaN where an input is missing. A dict of scalars is one row.

        With `interval`, each row is fit, low and high. `weights` (a number, array or column name)
        are the new rows' precisions, for prediction intervals. `out` streams the result to a CSV or
        Parquet file, after the columns `keep`, and then nothing is returned. If it is a folder, or
        has a `*` in its name, each of Dask's tasks writes a file. `lazy` gives a Dask collection.

        `Groups` give each row to the model of its group, and treat a group that has none like an
        unseen level. They take `by`, an array or another column, if the groups are not in the
        column that the fit used.
        """
        estimate = self._estimate
        given = self._checked(options, "predict") if options else options
        rows: Data | None = None
        if isinstance(estimate, Estimate) and weights is None and out is None:
            plan = estimate.predicting_plan
            rows = plain_arrays(plan.number_names, estimate.sample.spec.columns, data, {})
        if rows is None:
            plan, rows = open_rows(estimate, data, given, weights)
        work = Predict(estimate, plan, "fit", unseen, interval, level, weight_input(weights))
        return deliver(work, rows, run_of(given), lazy, out, keep)

    @overload
    def residuals(
        self, data: object, y: object = None, **options: Unpack[NewRowOptions]
    ) -> Floats: ...
    @overload
    def residuals(
        self,
        data: object,
        y: object = None,
        *,
        lazy: Literal[True],
        **options: Unpack[NewRowOptions],
    ) -> Any: ...
    @overload
    def residuals(
        self,
        data: object,
        y: object = None,
        *,
        out: Target,
        keep: str | Sequence[str] = (),
        **options: Unpack[NewRowOptions],
    ) -> None: ...
    def residuals(
        self,
        data: Any,
        y: Any = None,
        *,
        unseen: Unseen = "raise",
        lazy: bool = False,
        out: Target | None = None,
        keep: str | Sequence[str] = (),
        **options: Unpack[GroupOptions],
    ) -> Any:
        """Observed less fitted for each row, NaN where a value is missing.

        `lazy`, `out`, `keep` and `by` are as for `predict`.
        """
        given = self._checked(options, "residuals")
        plan, rows = open_rows(self._estimate, data, given, y=y, observed=True)
        work = Predict(self._estimate, plan, "residual", unseen)
        return deliver(work, rows, run_of(given), lazy, out, keep)

    def score(
        self,
        data: Any,
        y: Any = None,
        *,
        weights: Any = None,
        where: str | None = None,
        unseen: Unseen = "raise",
        **options: Unpack[GroupOptions],
    ) -> Score:
        """n, MSE, RMSE, MAE and R² on these rows, less those with a missing value.

        Rows count alike, unless `weights` is given or they have the model's column of frequencies.
        `where` picks rows, as in "train == 0". The condition of the fit does not apply.
        `Groups` score all their predictions together, and take `by` as in `predict`.
        """
        given = self._checked(options, "score")
        plan, rows = open_rows(self._estimate, data, given, weights, y, observed=True)
        return score(self._estimate, plan, rows, run_of(given), unseen, weights, where)

    def marginal_effects(
        self,
        variable: str | Sequence[str],
        data: Any,
        *,
        at: Any = None,
        pairwise: bool = False,
        level: float = 0.95,
        weights: Any = None,
        where: str | None = None,
        **options: Unpack[GroupOptions],
    ) -> Table:
        """The average slope of a number, or each level's average difference from the baseline.

        `at` gives values or levels to compare with the first of them. `pairwise` compares every
        pair, with adjusted p-values and intervals. Rows count as in `score`. `by` averages within
        groups of rows, and `Groups` average each group's rows under its own model.
        """
        from ..prediction.margins import Margins

        given = {**options, "weights": weights, "where": where}
        return Margins(self._estimate, variable, data, given).effects(at, pairwise, level)

    def marginal_means(
        self,
        variable: str | Sequence[str],
        data: Any,
        *,
        at: Any = None,
        level: float = 0.95,
        weights: Any = None,
        where: str | None = None,
        **options: Unpack[GroupOptions],
    ) -> Table:
        """The average prediction with every row set to each level, or to each value in `at`.

        The options are those of `marginal_effects`.
        """
        from ..prediction.margins import Margins

        given = {**options, "weights": weights, "where": where}
        return Margins(self._estimate, variable, data, given).means(at, level)

    def to_sql(self, dialect: DialectName = "standard") -> str:
        """One SQL expression for the prediction, over a table with the model's columns.

        It is NULL where `predict` with `unseen="nan"` is NaN. The other dialects are "postgresql",
        "duckdb" and "sqlite".
        """
        from ..report.sql import to_sql

        return to_sql(self._estimate, dialect)

    def accumulator(self) -> Accumulator:
        """The sums behind this fit, ready for more rows."""
        from .accumulator import Accumulator

        return Accumulator._holding(self._estimate.sample)

    def save(self, path: str | os.PathLike[str], *, storage_options: StorageOptions = None) -> None:
        """Writes the fit as one JSON file, atomically. `gramfit.load` reads it back."""
        from ..saved import save

        save(self._estimate, located(path, storage_options))

    def _checked(self, options: Options, caller: str) -> Options:
        return checked(options, READING, caller)

    if not TYPE_CHECKING:  # which would accept any name

        def __getattr__(self, name: str) -> Any:
            raise missing_member(self, name)

    def __str__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
