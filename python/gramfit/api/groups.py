"""`Groups`: a model for each group, made when asked for."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..estimators.groups import GroupEstimates
from ..formatting import plural, printable, strict_json
from ..inference import coefficients, hypothesis
from ..inference.group_coefficients import GroupCoefficients
from ..options import Options
from ..plan import Floats
from ..report import notes
from ..table import Table, read_only
from .model import Model
from .regression import Regression

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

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

    @cached_property
    def _coefficients(self) -> GroupCoefficients:
        return GroupCoefficients(self._estimate)

    @property
    def names(self) -> list[str]:
        """The columns of `coef`: every coefficient that some group has."""
        return list(self._coefficients.names)

    @cached_property
    def coef(self) -> Floats:
        """A row for each group, in order, with NaN where it lacks a coefficient."""
        return read_only(self._coefficients.coef())

    @cached_property
    def se(self) -> Floats:
        """The standard errors of `coef`."""
        return read_only(self._coefficients.se())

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

    def test(
        self,
        equations: str | ArrayLike,
        targets: ArrayLike | None = None,
        /,
        *,
        alternative: hypothesis.Alternative = "two-sided",
        level: float = 0.95,
    ) -> Table:
        """`Model.test` in each group, a row each.

        One equation gives `estimate`, `se`, `t`, `p`, `low` and `high`. Several give `f`, `df_num`,
        `df_denom` and `p`. A row is NaN if the group lacks one of the coefficients.
        """
        groups = self._estimate, self._coefficients
        return hypothesis.test_groups(*groups, equations, alternative, targets, level)

    def summary(self, level: float = 0.95, *, max_rows: int | None = 200) -> Summary:
        """The report: a string, which a notebook shows as HTML."""
        from ..report.summary import summarise_groups

        return summarise_groups(self._estimate, level, max_rows)

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        """Each group's `Model.to_dict` by the group as text, fit for strict JSON.

        The text of a group by several columns is a JSON list.
        """
        return {_key_in_json(key): model.to_dict(level) for key, model in self.items()}

    def _checked(self, options: Options, caller: str) -> Options:
        """Here `by` is allowed, and may be a single group."""
        others = {name: value for name, value in options.items() if name != "by"}
        return {**super()._checked(others, caller), "by": options.get("by")}

    def __reduce__(self) -> tuple[Any, ...]:
        return Groups, (self._estimate,)

    def __repr__(self) -> str:
        spec = self._estimate.sample.spec
        by = printable(spec.name_of(spec.plan.group))
        small = len(self.too_few_rows)
        note = f", {small:,} with too few rows" if small else ""
        return f"<gramfit.Groups by {by}: {plural(len(self), 'group')}{note}>"


def _key_in_json(key: Any) -> str:
    return json.dumps(strict_json(key), ensure_ascii=False) if isinstance(key, tuple) else str(key)
