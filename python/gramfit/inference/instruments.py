"""Tests of a model's instruments, and what they should tell its reader."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from .. import _core
from ..estimators.estimate import Estimate
from ..estimators.groups import GroupEstimates
from ..formatting import format_number, plural, some
from ..plan import Plan
from ..table import Table
from . import distributions
from .statistics import Statistics

_Stage = TypeVar("_Stage")

# Staiger and Stock's rule of thumb.
_WEAK = 10
_IF_WEAK = (
    f"With a first-stage F under {_WEAK}, the estimates lean towards those of least squares, and "
    "the intervals cannot be trusted."
)


class _Test(NamedTuple):
    """An F test, or with NaN for `df_denom` a χ² test. `column` is the one that it is about."""

    name: str
    column: str | None
    statistic: float
    df: float
    df_denom: float

    @property
    def p(self) -> float:
        if math.isnan(self.df_denom):
            return distributions.chi_squared_upper(self.statistic, self.df)
        return distributions.f_upper(self.statistic, self.df, self.df_denom)


class FirstStages(Mapping[str, _Stage]):
    """The first stage of each endogenous column of numbers, by the column's name."""

    def __init__(self, stages: Mapping[str, _Stage]) -> None:
        self._stages = stages

    def __getitem__(self, name: str) -> _Stage:
        if name not in self._stages:
            raise KeyError(
                f"{name!r} has no first stage. Only endogenous columns without a factor have one, "
                f"and here those are {list(self._stages)}."
            )
        return self._stages[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._stages)

    def __len__(self) -> int:
        return len(self._stages)

    def __repr__(self) -> str:
        return repr(self._stages)


def _endogenous_columns(estimate: Estimate) -> list[str]:
    """Named as their first stages are."""
    names: list[str] = []
    for term, span in zip(estimate.plan.terms, estimate.coding.term_slices, strict=True):
        if term.is_endogenous:
            is_one_column = not term.factors and len(term.columns) == 1
            names += [term.name] if is_one_column else estimate.coding.names[span]
    return names


def _robust_first_stage(name: str, stage: Estimate, instrument_count: int) -> _Test:
    columns = range(stage.coding.term_slices[-instrument_count].start, len(stage.coef))
    (test,) = _core.wald.of_columns(stage.solution, [columns], robust=True)
    statistic = test.robust / test.df if test.df else math.nan
    df_denom = Statistics(stage).df_test
    if test.df and df_denom and not stage.solution.sse:
        statistic = math.inf
    return _Test("Robust first-stage F", name, statistic, test.df, df_denom)


def _tests(estimate: Estimate) -> list[_Test]:
    found, columns = _core.instruments.tests(estimate.solution), _endogenous_columns(estimate)

    def named(name: str, column: str | None, test: _core.instruments.Test) -> _Test:
        return _Test(name, column, test.statistic, test.df, test.df_denominator)

    by_column = {"First-stage F": found.first_stage}
    if len(columns) > 1:
        by_column["Conditional F"] = found.conditional
    tests = [named(x, *pair) for x in by_column for pair in zip(columns, by_column[x], strict=True)]
    for name, stage in estimate.first_stages.items() if estimate.scores is not None else ():
        if stage.scores is not None:
            tests.append(_robust_first_stage(name, stage, len(estimate.plan.instruments)))
    return [
        *tests,
        named("Wu-Hausman", None, found.wu_hausman),
        named("Sargan", None, found.sargan),
    ]


def test_table(estimate: Estimate) -> Table:
    tests = _tests(estimate)
    columns = {
        "test": [x.name if x.column is None else f"{x.name}: {x.column}" for x in tests],
        "statistic": [x.statistic for x in tests],
        "df": [x.df for x in tests],
        "df_denom": [x.df_denom for x in tests],
        "p": [x.p for x in tests],
    }
    notes = []
    if estimate.scores is not None:
        notes.append("Tests not marked robust assume independent errors of equal variance.")
    headings = {"test": "Test", "statistic": "Statistic", "df_denom": "df denom."}
    return Table(columns, headings=headings, sparse=("statistic", "df_denom", "p"), notes=notes)


def _on_terms(plan: Plan) -> str:
    endogenous = [term.name for term in plan.terms if term.is_endogenous]
    return (
        f"The instruments for {some(endogenous)} are "
        f"{some([term.name for term in plan.instruments])}. Residuals use the actual regressors."
    )


def notes(estimate: Estimate) -> Iterator[str]:
    if not estimate.plan.instruments:
        return
    yield _on_terms(estimate.plan)
    weakest: dict[str, float] = {}
    for test in _tests(estimate):
        if test.column is not None and test.statistic < weakest.get(test.column, _WEAK):
            weakest[test.column] = test.statistic
    if weakest:
        columns = some([f"{name} (F = {format_number(f, 3)})" for name, f in weakest.items()])
        yield f"The instruments are weak for {columns}. {_IF_WEAK}"


def group_notes(groups: GroupEstimates) -> Iterator[str]:
    if not groups.plan.instruments:
        return
    yield _on_terms(groups.plan)
    keys, order = groups.ordered
    least = _core.instruments.weakest_first_stages(groups.solutions)[order]
    if weak := keys[least < _WEAK].tolist():
        yield f"The instruments are weak in {plural(len(weak), 'group')} ({some(weak)}). {_IF_WEAK}"
