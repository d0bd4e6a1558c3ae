"""`Groups`: a model for each group, made when asked for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from ..estimators.groups import GroupEstimates
from ..formatting import plural, printable
from ..inference import coefficients
from ..options import (
    READING,
    PredictOptions,
    ReadOptions,
    checked,
    run_of,
)
from ..plan import Floats
from ..prediction import opening, scoring
from ..prediction.delivery import Target, deliver
from ..prediction.prediction import Interval, Predict, weight_input
from ..report import notes
from ..table import Table
from .model import Model

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ..report.summary import Summary
    from .accumulator import Accumulator


class Groups(Mapping[Any, Model]):
    """A mapping of group to `Model`, in the order of the groups' values.

    A group too small to leave residual degrees of freedom has NaN errors, as it would alone, and
    one that cannot be fitted at all is left out. Both are listed in `too_few_rows`.
    """

    def __init__(self, grouped: GroupEstimates) -> None:
        self._grouped = grouped

    def __getitem__(self, key: Any) -> Model:
        return Model(self._grouped.find(key))

    def __contains__(self, key: object) -> bool:
        return self._grouped.position_of(key) is not None

    def __iter__(self) -> Iterator[Any]:
        return iter(self._grouped.positions)

    def __len__(self) -> int:
        return len(self._grouped.ordered[1])

    @property
    def too_few_rows(self) -> list[Any]:
        """The groups that have too few rows for standard errors, or for a model at all."""
        return [*self._grouped.without_df, *self._grouped.faults]

    @property
    def notes(self) -> list[str]:
        """Every remark of the summary. Each group's model has its own `notes` too."""
        return notes.on_groups(self._grouped)

    @property
    def ridge_options(self) -> dict[str, Any]:
        """As `Model.ridge_options`."""
        return self._grouped.estimator.options

    def coef_table(self, level: float = 0.95) -> Table:
        """A row for each coefficient of each group: `group`, the columns of a model's, and `n`."""
        return coefficients.of_groups(self._grouped, level, notes.on_group_table(self._grouped))

    @overload
    def predict(
        self,
        data: object,
        interval: Interval | None = None,
        level: float = 0.95,
        *,
        by: str | ArrayLike | None = None,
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
        by: str | ArrayLike | None = None,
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
        by: str | ArrayLike | None = None,
        **options: Unpack[PredictOptions],
    ) -> None: ...
    def predict(
        self,
        data: Any,
        interval: Interval | None = None,
        level: float = 0.95,
        *,
        by: Any = None,
        unseen: Literal["raise", "nan"] = "raise",
        weights: Any = None,
        lazy: bool = False,
        out: Target | None = None,
        keep: str | Sequence[str] = (),
        **options: Unpack[ReadOptions],
    ) -> Any:
        """As `Model.predict`, with each row given to the model of its group.

        `by` is an array or another column, if the groups are not in the column that the fit used.
        A group that has no model is treated like an unseen level.
        """
        given = checked(options, READING, "predict")
        plan, rows = opening.open_grouped(self._grouped, data, None, by, given, weights, False)
        work = Predict(self._grouped, plan, "fit", unseen, interval, level, weight_input(weights))
        return deliver(work, rows, run_of(given), lazy, out, keep)

    def residuals(
        self,
        data: Any,
        y: Any = None,
        *,
        by: Any = None,
        unseen: Literal["raise", "nan"] = "raise",
        lazy: bool = False,
        out: Target | None = None,
        keep: str | Sequence[str] = (),
        **options: Unpack[ReadOptions],
    ) -> Any:
        """As `Model.residuals`, with each row given to the model of its group."""
        given = checked(options, READING, "residuals")
        plan, rows = opening.open_grouped(self._grouped, data, y, by, given, None, True)
        work = Predict(self._grouped, plan, "residual", unseen)
        return deliver(work, rows, run_of(given), lazy, out, keep)

    def score(
        self,
        data: Any,
        y: Any = None,
        *,
        by: Any = None,
        weights: Any = None,
        where: str | None = None,
        unseen: Literal["raise", "nan"] = "raise",
        **options: Unpack[ReadOptions],
    ) -> scoring.Score:
        """As `Model.score`, of all the groups' predictions together."""
        given = checked(options, READING, "score")
        plan, rows = opening.open_grouped(self._grouped, data, y, by, given, weights, True)
        return scoring.score(self._grouped, plan, rows, run_of(given), unseen, weights, where)

    def accumulator(self) -> Accumulator:
        """The sums behind these models, ready for more rows."""
        from .accumulator import Accumulator

        return Accumulator._holding(self._grouped.sample)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes every group's model as one JSON file, atomically."""
        from ..saved import save

        save(self._grouped, path)

    def summary(self, level: float = 0.95, *, max_rows: int | None = 200) -> Summary:
        """The report: a string, which a notebook shows as HTML."""
        from ..report.summary import summarise_groups

        return summarise_groups(self._grouped, level, max_rows)

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        """Each group's `Model.to_dict` by the group as text, fit for strict JSON."""
        return {str(key): model.to_dict(level) for key, model in self.items()}

    def __repr__(self) -> str:
        spec = self._grouped.sample.spec
        by = printable(spec.name_of(spec.plan.group))
        small = len(self.too_few_rows)
        note = f", {small:,} with too few rows" if small else ""
        return f"<gramfit.Groups by {by}: {plural(len(self), 'group')}{note}>"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def __str__(self) -> str:
        return str(self.summary())
