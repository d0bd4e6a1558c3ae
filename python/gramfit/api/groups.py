"""`Groups`: a model for each group, made when asked for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..errors import DataError
from ..inference.coefficients import coefficient_table
from ..inference.estimate import Estimate, Sandwich, solve
from ..options import ReadOptions, Ridge, check_value, checked, keywords_of, run_of
from ..passes import Run
from ..plan import Floats, Kind
from ..plan.labels import canonical_key, key_of, ordered_keys
from ..prediction import prediction, scoring
from ..prediction.delivery import deliver
from ..prediction.prediction import Interval
from ..prediction.routing import Router
from ..report.table import Table
from ..report.text import plural, printable, some
from ..sums.sums import Sums
from .model import Model

if TYPE_CHECKING:
    from ..inference.summary import Summary
    from .accumulator import Accumulator


class _Fits(NamedTuple):
    """Every group's fit. The first three have an entry a group, and the rest one a coefficient."""

    n: NDArray[Any]
    df: Floats
    widths: NDArray[np.intp]
    terms: NDArray[Any]
    coef: Floats
    se: Floats


class Groups(Mapping[Any, Model]):
    """A mapping of group to `Model`, in the order of the groups' values.

    A group too small to leave residual degrees of freedom has NaN errors, as it would alone, and
    one that cannot be fitted at all is left out. Both are listed in `too_few_rows`.
    """

    def __init__(self, sums: Sums, response: int, ridge: Ridge | None, run: Run) -> None:
        self._sums = sums
        self._response = response
        self._ridge = ridge
        self._run = Run(run.threads)
        self._sandwiches: dict[str, Sandwich] = {}

    @cached_property
    def _labels(self) -> list[str]:
        return self._sums.state.groups

    @cached_property
    def _kind(self) -> Kind:
        plan = self._sums.recipe.plan
        assert plan.group is not None
        return plan.inputs[plan.group].kind

    def _key_of(self, label: str) -> Any:
        return key_of(label, self._kind)

    @cached_property
    def _faults(self) -> dict[int, str]:
        """Why a group has no model, by its position in the state."""
        rows = self._sums.state.group_rows
        faults = dict.fromkeys(np.flatnonzero(rows == 0).tolist(), "no rows are left in it")
        factors = self._sums.recipe.plan.factors
        if self._ridge or any(factor.baseline is not None for factor in factors):
            positions = np.flatnonzero(rows).tolist()
            for position in positions:
                try:
                    self._estimate(position)
                except DataError as error:
                    faults[position] = str(error)
            if len(faults) == len(self._labels):
                raise DataError(faults[positions[0]])
        return faults

    @cached_property
    def _ordered(self) -> tuple[NDArray[Any], NDArray[np.intp]]:
        """The groups that have a model, in order, and where each is in the state."""
        keys, order = ordered_keys(self._labels, self._kind)
        if self._faults:
            order = order[~np.isin(order, list(self._faults))]
        return keys[order], order

    @cached_property
    def _positions(self) -> dict[Any, int]:
        keys, order = self._ordered
        return dict(zip(keys.tolist(), order.tolist(), strict=True))

    def _estimate(self, position: int) -> Estimate:
        sums = Sums(self._sums.recipe, self._sums.state.group(position), self._sums.files)
        (estimate,) = solve(sums, self._ridge, response=self._response)
        estimate.sandwich = self._sandwiches.get(self._labels[position])
        return estimate

    def _estimates(self) -> Iterator[tuple[str, Estimate]]:
        for position in self._positions.values():
            yield self._labels[position], self._estimate(position)

    def __getitem__(self, key: Any) -> Model:
        key = canonical_key(key, self._kind)
        if key not in self._positions:
            faults = {self._key_of(self._labels[j]): why for j, why in self._faults.items()}
            raise KeyError(f"group {key!r} has no model: {faults[key]}" if key in faults else key)
        return Model(self._estimate(self._positions[key]))

    def __contains__(self, key: object) -> bool:
        return canonical_key(key, self._kind) in self._positions

    def __iter__(self) -> Iterator[Any]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._ordered[1])

    @cached_property
    def _fits(self) -> _Fits:
        recipe = self._sums.recipe
        coding = recipe.fixed_coding
        if coding is None or self._ridge or self._sandwiches or len(recipe.responses) > 1:
            rows = [
                (m.n, m.df_test if m.df_resid else 0, len(m.coef), m.names, m.coef, m.se)
                for m in self.values()
            ]
            n, df, widths, names, coef, se = zip(*rows, strict=True)
            terms = np.array([name for each in names for name in each], dtype=object)
            return _Fits(
                np.array(n), np.array(df), np.array(widths), terms, np.hstack(coef), np.hstack(se)
            )
        solved = _core.solve_groups(self._sums.state, coding.layout, self._run.thread_count)
        _, order = self._ordered
        fits = {name: values[order] for name, values in solved.items()}
        repeats = recipe.plan.weight_kind == "frequency"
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
        """The groups that have too few rows for standard errors, or for a model at all."""
        empty = [self._key_of(self._labels[position]) for position in self._faults]
        return [*self._ordered[0][self._fits.df <= 0].tolist(), *empty]

    @property
    def ridge_options(self) -> dict[str, Any]:
        """As `Model.ridge_options`."""
        return keywords_of(self._ridge)

    def coef_table(self, level: float = 0.95) -> Table:
        """A row for each coefficient of each group: `group`, the columns of a model's, and `n`."""
        fits = self._fits
        small = self.too_few_rows
        notes = [f"Too few rows in {plural(len(small), 'group')}: {some(small)}."] if small else []
        labels = {"group": np.repeat(self._ordered[0], fits.widths), "term": fits.terms}
        n, df = (np.repeat(values, fits.widths) for values in (fits.n, fits.df))
        return coefficient_table(labels, fits.coef, fits.se, df, level, {"n": n}, notes)

    def predict(
        self,
        data: Any,
        interval: Interval | None = None,
        level: float = 0.95,
        *,
        by: Any = None,
        unseen: Literal["raise", "nan"] = "raise",
        weights: Any = None,
        out: Any = None,
        keep: str | Sequence[str] = (),
        **options: Unpack[ReadOptions],
    ) -> Any:
        """As `Model.predict`, with each row given to the model of its group.

        `by` is an array or another column, if the groups are not in the column that the fit used.
        A group that has no model is treated like an unseen level.
        """
        given = checked(options, ReadOptions, "predict")
        check_value("unseen", unseen)
        router = Router(self, by, run_of(given), unseen)
        rows = prediction.open_rows(self._sums.recipe, data, given, weights, router.extra)
        produce = partial(router.predict, rows, interval, level, weights)
        return deliver(produce, rows, interval is not None, out, keep)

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
        given = checked(options, ReadOptions, "score")
        check_value("unseen", unseen)
        recipe, router = self._sums.recipe, Router(self, by, run_of(given), unseen)
        extra = {**prediction.response_columns(recipe, self._response, data, y), **router.extra}
        rows = prediction.open_rows(recipe, data, given, weights, extra)
        return scoring.score(partial(router.observe, rows, where), recipe, rows, weights)

    def accumulator(self) -> Accumulator:
        """The sums behind these models, ready for more rows."""
        from .accumulator import Accumulator

        return Accumulator._holding(self._sums)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes every group's model as one JSON file, atomically."""
        from ..saved import save

        save(self, path)

    def summary(self, level: float = 0.95, *, max_rows: int | None = 200) -> Summary:
        """The report: a string, which a notebook shows as HTML."""
        from ..inference.summary import summarise_groups

        return summarise_groups(self, level, max_rows)

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        """Each group's `Model.to_dict` by the group as text, fit for strict JSON."""
        return {str(key): model.to_dict(level) for key, model in self.items()}

    def __getstate__(self) -> dict[str, Any]:
        names = ("_sums", "_response", "_ridge", "_run", "_sandwiches")
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        recipe = self._sums.recipe
        by = printable(recipe.name_of(recipe.plan.group))
        small = len(self.too_few_rows)
        note = f", {small:,} with too few rows" if small else ""
        return f"<gramfit.Groups by {by}: {plural(len(self), 'group')}{note}>"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def __str__(self) -> str:
        return str(self.summary())
