"""The estimates of sums that are kept by group."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core.types import GroupTable, ScoreArrays
from ..covariance import CLASSICAL, Covariance
from ..errors import DataError
from ..formula.coding import Coding
from ..plan import Floats, Kind, Plan
from ..plan.grouping import for_one_group
from ..plan.labels import canonical_key, key_of, ordered_keys
from .base import Estimator
from .estimate import Coefficients, Estimate
from .sample import Sample


class GroupEstimates:
    """One response's fit in each group. The core solves them, when they are first needed.

    A group has a label in the sums, a position among those labels, and a key, which users see.
    """

    def __init__(
        self,
        sample: Sample,
        estimator: Estimator,
        response: int,
        coefficients: Coefficients | None = None,
        covariance: Covariance = CLASSICAL,
        scores: _core.covariance.Scores | ScoreArrays | None = None,
    ) -> None:
        sample.require_rows()
        self.sample, self.plan = sample, sample.spec.plan
        self.estimator, self.response = estimator, response
        self.covariance = covariance
        self.scores = _core.covariance.Scores(scores) if isinstance(scores, tuple) else scores
        self._stored = coefficients
        self.coding = sample.spec.fixed_coding or Coding(self.plan, sample.sums)
        self.solutions = _core.Solutions(
            sample.sums, self.coding.native, estimator.native, response, coefficients, self.scores
        )

    @property
    def sums(self) -> _core.Sums:
        return self.sample.sums

    @cached_property
    def working_plan(self) -> Plan:
        """For passes over the rows on which the estimator is least squares."""
        return self.estimator.working_plan(self.plan, self.coding)

    def with_covariance(
        self, covariance: Covariance, scores: _core.covariance.Scores
    ) -> GroupEstimates:
        solved = (self.sample, self.estimator, self.response, self._stored)
        return GroupEstimates(*solved, covariance, scores)

    @cached_property
    def table(self) -> GroupTable:
        """Every group's fit, by position."""
        table = self.solutions.table()
        if len(table["faults"]) == len(table["n"]):
            raise DataError(table["faults"][int(np.argmax(self.sample.sums.group_rows))])
        return table

    @property
    def coefficients(self) -> Coefficients:
        return Coefficients(self.table["starts"], self.table["coef"], self.table["alpha"])

    @cached_property
    def labels(self) -> list[str]:
        return self.sample.sums.groups

    @cached_property
    def _kind(self) -> Kind | tuple[Kind, ...]:
        return self.plan.group_kind

    def key_at(self, position: int) -> Any:
        return key_of(self.labels[position], self._kind)

    @cached_property
    def ordered(self) -> tuple[NDArray[Any], NDArray[np.intp]]:
        """The keys of the groups that have a model, in order, and their positions."""
        keys, order = ordered_keys(self.labels, self._kind)
        if faults := self.table["faults"]:
            order = order[~np.isin(order, list(faults))]
        return keys[order], order

    @cached_property
    def positions(self) -> dict[Any, int]:
        keys, order = self.ordered
        return dict(zip(keys.tolist(), order.tolist(), strict=True))

    @property
    def faults(self) -> dict[Any, str]:
        """Why a group has no model, by its key."""
        return {self.key_at(position): why for position, why in self.table["faults"].items()}

    @property
    def without_df(self) -> list[Any]:
        """The groups whose model has no degrees of freedom left for tests."""
        keys, order = self.ordered
        return list(keys[self.table["df"][order] <= 0].tolist())

    def position_of(self, key: object) -> int | None:
        position = self.positions.get(key)
        return self.positions.get(canonical_key(key, self._kind)) if position is None else position

    def find(self, key: object) -> Estimate:
        """Raises KeyError, which says why if the group is known but has no model."""
        if (position := self.position_of(key)) is not None:
            return GroupEstimate(self, position)
        key = canonical_key(key, self._kind)
        why = self.faults.get(key)
        raise KeyError(f"group {key!r} has no model: {why}" if why else key)

    def __reduce__(self) -> tuple[Callable[..., GroupEstimates], tuple[Any, ...]]:
        solved = (self.sample, self.estimator, self.response, self._stored)
        return GroupEstimates, (*solved, self.covariance, self.scores and self.scores.to_arrays())


class GroupEstimate(Estimate):
    """One group's estimate. Its coefficients are at hand, and the rest is made on first use."""

    def __init__(self, groups: GroupEstimates, position: int) -> None:
        self.groups, self.position = groups, position
        self.estimator, self.response = groups.estimator, groups.response
        self.covariance = groups.covariance

    @property
    def coef(self) -> Floats:
        table = self.groups.table
        return table["coef"][table["starts"][self.position] : table["starts"][self.position + 1], 0]

    @cached_property
    def plan(self) -> Plan:  # type: ignore[override]
        plan = self.groups.plan
        return (
            for_one_group(plan, self.groups.labels[self.position]) if plan.group_numbers else plan
        )

    @cached_property
    def sample(self) -> Sample:  # type: ignore[override]
        whole = self.groups.sample
        spec = whole.spec if self.plan is whole.spec.plan else replace(whole.spec, plan=self.plan)
        return Sample(spec, whole.sums.group(self.position), whole.files)

    @cached_property
    def coding(self) -> Coding:  # type: ignore[override]
        return self.sample.spec.fixed_coding or Coding(self.plan, self.sums)

    @cached_property
    def solution(self) -> _core.Solution:  # type: ignore[override]
        return self.groups.solutions.solve(self.position)

    @cached_property
    def scores(self) -> _core.covariance.Scores | None:  # type: ignore[override]
        return self.groups.scores and self.groups.scores.of_group(self.position)
