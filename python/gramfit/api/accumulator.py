"""`Accumulator`: rows piece by piece."""

from __future__ import annotations

import os
import threading
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self, Unpack, cast

from ..arguments import preparation
from ..arguments.columns import role_arrays
from ..arguments.new_rows import open_more
from ..arguments.spelling import spell_formula, spell_options
from ..covariance import require_classical
from ..data.files.writing import Snapshot, locked
from ..data.options import PASSING
from ..data.remote.url import StorageOptions, located
from ..data.repeats.fingerprints import Files
from ..data.repeats.history import History, restamped
from ..data.repeats.recording import recorded
from ..errors import DataError, FormulaError
from ..estimators.registry import estimator_for
from ..estimators.sample import Sample, require_decayable
from ..formula.accumulation import accumulate_checked, check_size
from ..formula.specification import common_specification, require_same
from ..options import (
    ARRAYS_ONLY,
    READING,
    SOLVING,
    SUMMING,
    UPDATING,
    AccumulatorOptions,
    Alpha,
    SolveOptions,
    check_value,
    checked,
    run_of,
)
from .model import Model
from .results import results_of

_DEFAULTS = {"weight_kind": "precision", "where": None, "solver": "cholesky"}


class Accumulator:
    """Sums of rows that arrive in pieces. It can be fitted at any time, merged and saved.

    Without a formula, `update` takes X and y as `fit` does. With one, it takes data as `lm` does.
    The options are theirs too, except that the penalty is given to `Accumulator.fit`, and that
    `alpha="cv"` needs `folds=` here. `allow_repeats` lets the same file be added twice.
    """

    def __init__(
        self,
        formula: str | None = None,
        *,
        allow_repeats: bool = False,
        **options: Unpack[AccumulatorOptions],
    ) -> None:
        if formula is not None and not isinstance(formula, str):
            raise FormulaError("Accumulator takes a formula or nothing. Rows go to its update.")
        spell_formula(formula)
        given = checked(options, SUMMING if formula else SUMMING | ARRAYS_ONLY, "Accumulator")
        require_classical(given, "classical")
        for role in role_arrays(given):
            raise TypeError(f"give Accumulator a column name as {role}, or each update an array")
        self._formula = formula
        self._options = given
        self._run = run_of(given)
        self._allow_repeats = allow_repeats
        self._sample: Sample | None = None
        self._is_settled = False  # Until a row is kept, the next update makes its own plan.
        self._is_sole_owner = False
        self._loaded_from: Snapshot | None = None
        self._lock = threading.Lock()

    @classmethod
    def _holding(cls, sample: Sample, allow_repeats: bool = False) -> Self:
        settings = sample.spec.settings()
        accumulator = cls(settings.pop("formula"), allow_repeats=allow_repeats)
        accumulator._sample = sample.without_clusters()
        accumulator._is_settled = sample.sums.rows > 0 or accumulator.formula is None
        if not accumulator._is_settled:
            by = [sample.spec.name_of(slot) for slot in sample.spec.plan.group_slots]
            options = settings | vars(sample.spec.text) | {"by": by or None}
            accumulator._options = {name: x for name, x in options.items() if x is not None}
        return accumulator

    @property
    def formula(self) -> str | None:
        """The formula, or None for an accumulator of arrays."""
        return self._formula

    @property
    def n(self) -> int:
        """Rows in the sums, each counted once whatever its weight."""
        with self._lock:
            return self._sample.sums.rows if self._sample else 0

    @property
    def n_dropped(self) -> int:
        """Rows left out for a missing value."""
        return self._sample.sums.rows_dropped if self._sample else 0

    @property
    def files(self) -> list[str]:
        """The files that have been added."""
        return [file.name for file in self._sample.files] if self._sample else []

    def update(
        self,
        data: Any,
        y: Any = None,
        *,
        allow_repeats: bool = False,
        skip_repeats: bool = False,
        decay: float | None = None,
        **options: Unpack[AccumulatorOptions],
    ) -> Self:
        """Adds rows: `update(X, y, weights=w)`, or with a formula `update(data)`.

        If it fails or is interrupted, none of them are added. A file with rows that were added
        before is an error. `skip_repeats` passes over a file that holds just what an earlier one
        did, and `allow_repeats` adds any file that is not passed over.

        `decay` is applied to the earlier rows in the same step, and only if there are new ones.
        """
        if decay is not None:
            check_value("decay", decay)
        given = checked(options, UPDATING, "update") if options else options
        if (y is None) == (self._formula is None):
            raise TypeError(
                "update takes X and y, unless the Accumulator has a formula"
                if y is None
                else "the formula names the response, so update takes only the data"
            )
        before = self._sample
        if before is not None and (self._is_settled or self.n):
            self._is_settled = True
            own = {x: self._options[x] for x in PASSING if x in self._options}
            spec, rows = before.spec, open_more(before.spec, data, y, {**own, **given})
        elif self._formula is None:
            spec, rows = preparation.prepare_array_fit(data, y, {**self._options, **given}, False)
        else:
            spec, rows = preparation.prepare_formula_fit(
                self._formula, data, {**self._options, **given}, False
            )
        if decay is not None:
            require_decayable(spec.plan)
        first_row = before.sums.rows_read if before else 0
        is_new = before is None or spec is not before.spec
        run = run_of(given, self._run)
        check_size(spec.plan, rows, run, first_row)
        read = partial(accumulate_checked, spec, rows, run, first_row, is_new)
        known = before.files if before else ()
        allow_repeats = allow_repeats or self._allow_repeats
        repeats: dict[str, str] = {}
        files: Files = ()
        if rows.rows is not None:
            spec, sums = read()
        elif allow_repeats and not skip_repeats:
            (spec, sums), files = recorded(spec.plan, read)
        else:
            (spec, sums), files, repeats = History(known, allow_repeats).read_new(
                spec.plan, read, skip=skip_repeats, rereadable=rows.rereadable
            )
        # A header alone says nothing of its columns' kinds, so it must not settle the plan.
        if sums.rows_read:
            self._add(Sample(spec, sums, files), allow_repeats, len(known), decay)
        if repeats:
            with self._lock:
                if (now := self._sample) is not None:
                    self._sample = replace(now, files=restamped(now.files, repeats))
        return self

    def decay(self, factor: float) -> Self:
        """Multiplies the weight of every row so far, and returns the accumulator.

        A row then counts as that much less of an observation, in a fit's `n` and its errors. A job
        that may be retried should use `update(..., decay=factor)`.
        """
        check_value("decay", factor)
        with self._lock:
            if (before := self._sample) is not None:
                self._sample, self._is_sole_owner = before.decayed(factor), True
        return self

    def merge(self, other: Accumulator, *, allow_repeats: bool = False) -> Self:
        """Adds the rows of another accumulator to this one. `a + b` leaves both as they are."""
        if not isinstance(other, Accumulator):
            raise TypeError(
                f"only an Accumulator can be merged, not {type(other).__name__}. "
                "A model gives its own with accumulator()."
            )
        if self._sample is None or other._sample is None:
            self.check_options(**other._settings())
        if (sample := other._share()) is not None:
            self._add(sample, allow_repeats or self._allow_repeats or other._allow_repeats)
        return self

    def fit(self, *, alpha: Alpha | None = None, **options: Unpack[SolveOptions]) -> Model:
        """The `Model` of the rows so far, or a mapping for groups or several responses.

        It takes `alpha`, `penalty`, `positive` and the other options of penalties.
        """
        given = checked({**options, "alpha": alpha}, SOLVING, "Accumulator.fit")
        sample = self._share()
        require_classical(given, sample.spec.cov if sample else "classical")
        if sample is None:
            raise DataError("no rows are left to fit: 0 read, 0 dropped. Add some with update.")
        return cast("Model", results_of(sample.classical(), estimator_for(given, sample.spec.plan)))

    def save(self, path: str | os.PathLike[str], *, storage_options: StorageOptions = None) -> None:
        """Writes the sums as JSON, atomically. `gramfit.load` reads them back.

        Saving over the file that it was loaded from is an error if that has changed since, because
        another job's rows would be lost. `gramfit.locked` makes jobs take turns.
        """
        from ..saved import save
        from ..saved.document import Unsolved

        path = located(path, storage_options or self._run.storage_options)
        sample = self._share()
        settings: dict[str, Any] = {"allow_repeats": self._allow_repeats}
        if sample is None:
            if "basis" in self._options:
                raise DataError(
                    "an accumulator with a basis can be saved once it has had an update"
                )
            options = {k: v for k, v in self._options.items() if k not in vars(self._run)}
            settings |= {"formula": self._formula, **options}
        origin = self._loaded_from
        if origin is None or origin.path != Snapshot.of(path).path:
            save(Unsolved(sample, settings), path)
            return
        with locked(path):
            origin.require_unchanged(
                path, "Load, update and save inside `with gramfit.locked(path):`."
            )
            save(Unsolved(sample, settings), path)
            self._loaded_from = Snapshot.of(path)

    def check_options(self, **options: Any) -> None:
        """Raises `DataError` unless these options, or `formula=`, are the ones in force.

        They may be spelt in any way. A job that loads its sums can check them against its own.
        """
        require_same(*map(spell_options, (self._settings(), options)))

    def copy(self) -> Self:
        """An accumulator of the same rows. Adding to either leaves the other as it is."""
        twin = object.__new__(type(self))
        twin.__setstate__({**vars(self), "_sample": self._share()})
        return twin

    __copy__ = copy

    def _share(self) -> Sample | None:
        """The sums so far, which later updates will leave alone."""
        with self._lock:
            self._is_sole_owner = False
            return self._sample

    def _add(
        self, more: Sample, allow_repeats: bool, checked_files: int = 0, decay: float | None = None
    ) -> None:
        with self._lock:
            before = self._sample
            if before is None:
                self._sample = more
                return
            if more.files and not allow_repeats:
                History(before.files[checked_files:]).refuse(more.files)
            spec = before.spec
            if more.spec is not spec:
                if not more.sums.rows:
                    more = more.recast(spec)
                elif not before.sums.rows:
                    before, spec = before.recast(more.spec), more.spec
                spec = common_specification(spec, more.spec)
            if decay is not None:
                sums = before.decayed(decay).sums
            else:
                sums = before.sums if self._is_sole_owner else before.sums.copy()
            rows_read = sums.rows_read
            after = Sample(spec, sums, (*before.files, *more.files) if more.files else before.files)
            try:
                sums.merge(more.sums)
            finally:
                # A merge is all or nothing, and Ctrl-C may be raised just after it.
                if sums.rows_read != rows_read:
                    self._sample, self._is_sole_owner = after, True

    def _settings(self) -> dict[str, Any]:
        if self._sample is not None:
            return self._sample.spec.settings()
        options = {k: v for k, v in self._options.items() if k not in READING}
        return {"formula": self._formula, **_DEFAULTS, **options}

    def __add__(self, other: Accumulator) -> Self:
        return self.copy().merge(other) if isinstance(other, Accumulator) else NotImplemented

    def __radd__(self, other: Literal[0]) -> Self:
        """Lets `sum` start from 0."""
        return self.copy() if isinstance(other, int) and other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        """Whether both hold the same plan and the same sums, to the last bit."""
        if not isinstance(other, Accumulator):
            return NotImplemented
        one, two = self._share(), other._share()
        if one is None or two is None:
            return one is two and self._settings() == other._settings()
        return one.has_same_sums(two)

    def __getstate__(self) -> dict[str, Any]:
        options = {
            name: value
            for name, value in self._options.items()
            if name not in ("client", "storage_options")
        }
        own = {
            "_sample": self._share(),
            "_options": options,
            "_run": run_of(options),
            "_lock": None,
        }
        return vars(self) | own

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _is_sole_owner=False, _lock=threading.Lock())

    def __repr__(self) -> str:
        formula = f" {self._formula!r}" if self._formula else ""
        return f"<gramfit.Accumulator{formula}: {self.n:,} rows>"
