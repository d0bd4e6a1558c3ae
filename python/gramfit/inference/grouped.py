"""The estimates of sums that are kept by group."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..errors import DataError
from ..estimators.estimate import Estimate, Sandwich, solve
from ..estimators.sample import Sample
from ..execution import Run
from ..formatting import plural, some
from ..options import Ridge
from ..plan import Floats, Kind
from ..plan.labels import canonical_key, key_of, ordered_keys
from ..table import Table
from .coefficients import coefficient_table
from .statistics import Statistics


class _Fits(NamedTuple):
    """Every group's fit. The first three have an entry a group, and the rest one a coefficient."""

    n: NDArray[Any]
    df: Floats
    widths: NDArray[np.intp]
    terms: NDArray[Any]
    coef: Floats
    se: Floats


class Grouped:
    """Solves one group when it is asked for, and all at once for their table.

    A group has a label in the sums, a position among those labels, and a key, which users see.
    """

    def __init__(
        self, sample: Sample, response: int, ridge: Ridge | None, threads: int | None
    ) -> None:
        sample.require_rows()
        self.sample = sample
        self.response = response
        self.ridge = ridge
        self.sandwiches: dict[str, Sandwich] = {}
        self._run = Run(threads)

    @property
    def count(self) -> int:
        """Of the groups that have a model."""
        return len(self._ordered[1])

    def has(self, key: object) -> bool:
        return canonical_key(key, self._kind) in self.positions

    def find(self, key: object) -> Estimate:
        """Raises KeyError, which says why if the group is known but has no model."""
        key = canonical_key(key, self._kind)
        if key not in self.positions:
            faults = {self.key_of(self.labels[j]): why for j, why in self._faults.items()}
            raise KeyError(f"group {key!r} has no model: {faults[key]}" if key in faults else key)
        return self.estimate(self.positions[key])

    @cached_property
    def labels(self) -> list[str]:
        return self.sample.sums.groups

    @cached_property
    def _kind(self) -> Kind:
        plan = self.sample.spec.plan
        assert plan.group is not None
        return plan.inputs[plan.group].kind

    def key_of(self, label: str) -> Any:
        return key_of(label, self._kind)

    @cached_property
    def _faults(self) -> dict[int, str]:
        """Why a group has no model, by its position in the state."""
        rows = self.sample.sums.group_rows
        faults = dict.fromkeys(np.flatnonzero(rows == 0).tolist(), "no rows are left in it")
        factors = self.sample.spec.plan.factors
        if self.ridge or any(factor.baseline is not None for factor in factors):
            positions = np.flatnonzero(rows).tolist()
            for position in positions:
                try:
                    self.estimate(position)
                except DataError as error:
                    faults[position] = str(error)
            if len(faults) == len(self.labels):
                raise DataError(faults[positions[0]])
        return faults

    @cached_property
    def _ordered(self) -> tuple[NDArray[Any], NDArray[np.intp]]:
        """The groups that have a model, in order, and where each is in the state."""
        keys, order = ordered_keys(self.labels, self._kind)
        if self._faults:
            order = order[~np.isin(order, list(self._faults))]
        return keys[order], order

    @cached_property
    def positions(self) -> dict[Any, int]:
        keys, order = self._ordered
        return dict(zip(keys.tolist(), order.tolist(), strict=True))

    def estimate(self, position: int) -> Estimate:
        sample = Sample(self.sample.spec, self.sample.sums.group(position), self.sample.files)
        (estimate,) = solve(sample, self.ridge, response=self.response)
        estimate.sandwich = self.sandwiches.get(self.labels[position])
        return estimate

    def estimates(self) -> Iterator[tuple[str, Estimate]]:
        for position in self.positions.values():
            yield self.labels[position], self.estimate(position)

    @cached_property
    def _fits(self) -> _Fits:
        spec = self.sample.spec
        coding = spec.fixed_coding
        if coding is None or self.ridge or self.sandwiches or len(spec.responses) > 1:
            rows = [
                (m.n, m.df_test if m.df_resid else 0, len(m.coef), m.names, m.coef, m.se)
                for m in (Statistics(each) for _, each in self.estimates())
            ]
            n, df, widths, names, coef, se = zip(*rows, strict=True)
            terms = np.array([name for each in names for name in each], dtype=object)
            return _Fits(
                np.array(n), np.array(df), np.array(widths), terms, np.hstack(coef), np.hstack(se)
            )
        solved = _core.solve_groups(self.sample.sums, coding.layout, self._run.thread_count)
        _, order = self._ordered
        fits = {name: values[order] for name, values in solved.items()}
        repeats = spec.plan.weight_kind == "frequency"
        counts = fits["weight"] if repeats else fits["rows"].astype(np.int64)
        residual = np.maximum(counts - fits["rank"], 0)
        sigma = np.sqrt(fits["sse"] / np.where(residual > 0, residual, np.nan))
        return _Fits(
            counts,
            residual,
            np.full(len(order), len(coding.names)),
            np.tile(np.array(coding.names, dtype=object), len(order)),
            fits["coef"].ravel(),
            (fits["unit_se"] * sigma[:, np.newaxis]).ravel(),
        )

    @property
    def too_few_rows(self) -> list[Any]:
        empty = [self.key_of(self.labels[position]) for position in self._faults]
        return [*self._ordered[0][self._fits.df <= 0].tolist(), *empty]

    def coef_table(self, level: float) -> Table:
        fits = self._fits
        small = self.too_few_rows
        notes = [f"Too few rows in {plural(len(small), 'group')}: {some(small)}."] if small else []
        labels = {"group": np.repeat(self._ordered[0], fits.widths), "term": fits.terms}
        n, df = (np.repeat(values, fits.widths) for values in (fits.n, fits.df))
        return coefficient_table(labels, fits.coef, fits.se, df, level, {"n": n}, notes)

    def __getstate__(self) -> dict[str, Any]:
        names = ("sample", "response", "ridge", "_run", "sandwiches")
        return {name: getattr(self, name) for name in names}
