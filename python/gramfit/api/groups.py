"""`Groups`: a model for each group, made when asked for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..estimators.groups import GroupEstimates
from ..formatting import plural, printable
from ..inference import coefficients
from ..options import Options
from ..report import notes
from ..table import Table
from .model import Model
from .regression import Regression

if TYPE_CHECKING:
    from ..report.summary import Summary


class Groups(Mapping[Any, Model], Regression):
    """A mapping of group to `Model`, in the order of the groups' values.

    A group too small to leave residual degrees of freedom has NaN errors, as it would alone, and
    one that cannot be fitted at all is left out. Both are listed in `too_few_rows`.
    """

    _estimate: GroupEstimates

    def __init__(self, estimate: GroupEstimates) -> None:
        self._estimate = estimate

    def __getitem__(self, key: Any) -> Model:
        return Model(self._estimate.find(key))

    def __contains__(self, key: object) -> bool:
        return self._estimate.position_of(key) is not None

    def __iter__(self) -> Iterator[Any]:
        return iter(self._estimate.positions)

    def __len__(self) -> int:
        return len(self._estimate.ordered[1])

    @property
    def too_few_rows(self) -> list[Any]:
        """The groups that have too few rows for standard errors, or for a model at all."""
        return [*self._estimate.without_df, *self._estimate.faults]

    @property
    def notes(self) -> list[str]:
        """Every remark of the summary. Each group's model has its own `notes` too."""
        return notes.on_groups(self._estimate)

    @property
    def ridge_options(self) -> dict[str, Any]:
        """As `Model.ridge_options`."""
        return self._estimate.estimator.options

    def coef_table(self, level: float = 0.95) -> Table:
        """A row for each coefficient of each group: `group`, the columns of a model's, and `n`."""
        return coefficients.of_groups(self._estimate, level, notes.on_group_table(self._estimate))

    def summary(self, level: float = 0.95, *, max_rows: int | None = 200) -> Summary:
        """The report: a string, which a notebook shows as HTML."""
        from ..report.summary import summarise_groups

        return summarise_groups(self._estimate, level, max_rows)

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        """Each group's `Model.to_dict` by the group as text, fit for strict JSON."""
        return {str(key): model.to_dict(level) for key, model in self.items()}

    def _checked(self, options: Options, caller: str) -> Options:
        """Here `by` is allowed, and may be a single group."""
        others = {name: value for name, value in options.items() if name != "by"}
        return {**super()._checked(others, caller), "by": options.get("by")}

    def __repr__(self) -> str:
        spec = self._estimate.sample.spec
        by = printable(spec.name_of(spec.plan.group))
        small = len(self.too_few_rows)
        note = f", {small:,} with too few rows" if small else ""
        return f"<gramfit.Groups by {by}: {plural(len(self), 'group')}{note}>"
