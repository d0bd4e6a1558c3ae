"""Runs a case on both sides, and says where they differ."""

import warnings
from dataclasses import dataclass, field

import numpy as np

import gramfit as gf
from differential import coverage, observed
from differential.expected import Expected
from differential.least_squares import LeastSquares


@dataclass
class Outcome:
    """`expected` has the exact figures of `fit` under each covariance, for R to be held to."""

    fit: LeastSquares | None = None
    expected: dict[str, dict] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    reached: set[str] = field(default_factory=set)
    limits: set[str] = field(default_factory=set)

    def record(self, where, failures):
        """Runs a generator of failures. An exception is one too, and so is a numerical warning."""
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("error", category=RuntimeWarning, module="gramfit")
                self.failures.extend(failures)
        except Exception as error:
            self.failures.append(f"{where}: raised {type(error).__name__}\n  {error}")


def agrees(actual, figure):
    if figure.error is None:
        return np.array_equal(actual, figure.value)
    actual, value = np.asarray(actual, dtype=float), np.asarray(figure.value)
    if actual.shape != value.shape:
        return False
    with np.errstate(invalid="ignore"):
        is_close = np.isfinite(value) & (np.abs(actual - value) <= figure.error)
    is_close |= figure.is_tiny & np.isnan(actual)
    return bool(np.all(is_close | (actual == value) | (np.isnan(actual) & np.isnan(value))))


def differences(where, actual, expected):
    for name, figure in expected.items():
        if name in actual and not agrees(actual[name], figure):
            with np.printoptions(precision=13, linewidth=200, threshold=130):
                yield (
                    f"{where}: {name}\n  gramfit {np.asarray(actual[name])}"
                    f"\n  exact   {np.asarray(figure.value)}"
                )


def _refusal(case, kind):
    """The words of the error that this case must raise, if any."""
    groups = case.groups
    if not groups:
        return "no rows"
    if kind == "CR1" and not case.grouped and len(set(case.table["k"][groups[None]])) < 2:
        return "two clusters or more"
    return None


def _compare(case, kind, oracles, folder, outcome):
    refusal = _refusal(case, kind)
    try:
        result = observed.fit_case(case, kind, folder)
    except gf.DataError as error:
        if refusal is None or refusal not in str(error):
            raise
        return
    if refusal:
        yield f"{kind}: no error that says {refusal!r}"
        return
    if case.grouped and list(result) != list(oracles):
        yield f"{kind}: groups\n  gramfit {list(result)}\n  exact   {list(oracles)}"
        return
    for key, (whole, smaller) in oracles.items():
        model, expected = result[key] if case.grouped else result, whole.figures(kind)
        outcome.fit, outcome.expected[kind] = whole.fit, expected
        where = f"{kind}, group {key}" if case.grouped else kind
        yield from differences(where, observed.figures_of(model, case.new_rows), expected)
        if case.grouped:
            actual = observed.figures_of_group(result, key, case.new_rows)
            yield from differences(f"{where} of Groups", actual, expected)
        if kind == "classical" and smaller is not None:
            refit = model.refit(str(smaller.fit.formula))
            actual = observed.figures_of(refit, case.new_rows, with_terms=False)
            where += f", refit to {smaller.fit.formula}"
            of_refit = smaller.figures(kind, with_terms=False)
            yield from differences(where, actual, of_refit)
            if "sse" in expected and "sse" in of_refit:
                actual = observed.figures_of_comparison(refit, model)
                yield from differences(f"{where}, compare", actual, whole.comparison(smaller.fit))


def check(case, folder):
    """Compares the classical fit, a refit without one term, and the case's robust fit."""
    smaller = case.formula.without(case.dropped_term)
    oracles = {
        key: [
            Expected(LeastSquares(case, rows, formula), case.new_rows)
            if formula.terms or formula.intercept
            else None
            for formula in (case.formula, smaller)
        ]
        for key, rows in case.groups.items()
    }
    outcome = Outcome()
    for kind in ("classical", case.robust):
        outcome.record(kind, _compare(case, kind, oracles, folder, outcome))
    outcome.reached = coverage.of_case(case)
    for whole, refit in oracles.values():
        outcome.reached |= coverage.of_fit(case, whole)
        outcome.limits |= whole.limits | (refit.limits if refit else set())
    return outcome
