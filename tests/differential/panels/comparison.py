"""Runs a panel on both sides, and says where they differ."""

import math

import numpy as np

import gramfit as gf
from differential.comparison import Outcome, differences
from differential.expected import (
    MOST_CONDITION,
    ROUNDING_CONDITION,
    SEVEN_DIGITS,
    TEN_DIGITS,
    Figure,
)
from differential.observed import fit_through
from differential.panels.covariances import covariance_of
from differential.panels.fit import PanelFit, Unidentified, select
from differential.rational import floats

_EIGHT_DIGITS = 1e-8
_REFUSALS = ("too few instruments", "no rows", "singleton", "two clusters or more", "two times")


def _padded(fit, values):
    result = np.full((len(fit.names),) * values.ndim, math.nan)
    result[np.ix_(*[fit.kept] * values.ndim)] = values
    return result


def _coefficients(fit):
    """Ten digits of the standardised slopes, and of the intercept what those leave it."""
    given, beta = select(fit.given, fit.kept), floats(fit.beta)[:, 0]
    spreads = fit.spreads(given)
    size = TEN_DIGITS * max(np.linalg.norm(beta * spreads), fit.spreads(fit.response)[0])
    # A constant response has no spread, but double-double sums still round its size.
    size += 2**-90 * math.sqrt(fit.squares(fit.response) + 1)
    errors = size / np.where(spreads > 0, spreads, math.inf)
    if fit.names[:1] == ["Intercept"]:
        errors[0] = np.abs(fit.means) @ errors + size / math.sqrt(fit.precisions @ fit.counts)
    return Figure(_padded(fit, beta), _padded(fit, errors + 2 * np.spacing(np.abs(beta))))


def _errors(fit, options, outcome):
    matrix, df, is_indefinite = covariance_of(fit, options)
    figures = {"df_test": Figure(df)}
    if not fit.df_resid or df < 1:
        return figures | {"cov": Figure(np.full((len(fit.names),) * 2, math.nan), 0)}
    if matrix is None:
        outcome.limits.add("a leverage near 1: no HC2 or HC3")
        return figures
    classical = floats(fit.inverse).diagonal() * float(fit.sse / fit.df_resid)
    if is_indefinite:
        values, vectors = np.linalg.eigh(matrix)
        if np.ptp(np.log10(classical + 1e-300)) > 6:
            outcome.limits.add("a repair of coefficients in unlike units: no errors")
            return figures
        outcome.reached.add("fit: a covariance that is singular or needs repair")
        matrix = (vectors * np.maximum(values, 0)) @ vectors.T
        sizes = np.full(len(matrix), math.sqrt(np.abs(values).max()))
        error = SEVEN_DIGITS * np.outer(sizes, sizes)
    else:
        # A robust error far under the classical one is the difference of larger scores.
        sizes = np.sqrt(np.maximum(matrix.diagonal(), 1e-6 * classical))
        error = 2 * (SEVEN_DIGITS if options else TEN_DIGITS) * np.outer(sizes, sizes)
    return figures | {"cov": Figure(_padded(fit, matrix), _padded(fit, error))}


def _instrument_tests(fit, outcome):
    tests, sargan = fit.instrument_tests()
    if fit.stage_conditions[0] > MOST_CONDITION:
        outcome.limits.add("first stages' residuals dependent to within 1e-9: no Wu-Hausman")
        del tests["Wu-Hausman"]
    figures = {}
    for name, (explained, df, left, df_left) in tests.items():
        label = name if name == "Wu-Hausman" else f"First-stage F: {name.removesuffix('[T.True]')}"
        figures[f"df of {label}"] = Figure([df, max(df_left, 0)])
        if df and df_left > 0 and left and left * 10**12 > explained:
            f = float(explained / df / (left / df_left))
            figures[label] = Figure(f, _EIGHT_DIGITS * (f + 1))
    if fit.stage_conditions[1] > MOST_CONDITION:
        outcome.limits.add("residuals under 1e-9 of the instruments' terms: no Sargan")
        return figures
    return figures | {"Sargan": Figure(sargan, _EIGHT_DIGITS * (sargan + 1))}


def _expected(fit, options, outcome):
    figures = {"names": Figure(fit.names), "n": Figure(fit.n)}
    uncentred, centred, of_response = fit.conditions
    if uncentred > ROUNDING_CONDITION or centred > MOST_CONDITION:
        outcome.limits.add("columns dependent to within 1e-9: names and n only")
        return figures
    figures |= {"coef": _coefficients(fit), "df_resid": Figure(fit.df_resid)}
    if fit.case.absorbed:
        figures["n_singletons"] = Figure(fit.singletons)
    if of_response > MOST_CONDITION:
        outcome.limits.add("a fit exact to within 1e-9: no errors or tests")
        return figures
    sse = float(fit.sse)
    figures["sse"] = Figure(sse, TEN_DIGITS * sse)
    # A residual is held to ten digits of the terms that cancel in it.
    given = np.abs(floats(select(fit.given, fit.kept)) - fit.means) @ np.abs(floats(fit.beta))
    error = TEN_DIGITS * (given.max() + np.ptp(floats(fit.response)))
    error += 4 * np.spacing(np.abs(floats(fit.response)).max())
    figures["residuals"] = Figure(floats(fit.residuals)[:, 0], error)
    return figures | _errors(fit, options, outcome)


def _observed(model, fit):
    members = ("names", "n", "n_singletons", "coef", "df_resid", "df_test", "sse", "cov")
    figures = {name: getattr(model, name) for name in members}
    figures["residuals"] = model.residuals(fit.table, unseen="nan")
    for label in model.iv_tests.labels if model.iv_tests else ():
        row = model.iv_tests.row(label)
        figures |= {label: row["statistic"], f"df of {label}": [row["df"], row["df_denom"]]}
    return figures


def _compare_fit(where, model, fit, rows, options, outcome):
    expected = _expected(fit, options, outcome)
    if fit.case.endogenous and "sse" in expected:
        expected |= _instrument_tests(fit, outcome)
    actual = _observed(model, fit)
    yield from (f"{where}: no {name}" for name in expected.keys() - actual.keys())
    yield from differences(where, actual, expected)
    for name, stage in model.first_stage.items():
        exact = PanelFit(fit.case, rows, name)
        expected = _expected(exact, {} if fit.case.grouped else options, outcome)
        yield from differences(f"{where}, first stage of {name}", _observed(stage, exact), expected)


def _compare(case, options, fits, folder, outcome):
    where = str(options or "classical")
    data = {name: values[case.order] for name, values in case.table.items()}
    try:
        result = fit_through(case, case.formula, data, options, folder)
        models = dict(result) if case.grouped else {None: result}
    except (gf.DataError, gf.FormulaError) as error:
        if not any(words in str(error) for words in _REFUSALS):
            raise
        outcome.reached.add(f"refusal: {next(x for x in _REFUSALS if x in str(error))}")
        models = {}
    for key, rows in case.groups.items():
        fit, model = fits[key], models.get(key)
        if fit is None and model is not None:
            yield f"{where}, group {key}: a model that the rows do not identify"
        elif fit is not None and model is not None:
            yield from _compare_fit(f"{where}, group {key}", model, fit, rows, options, outcome)
        elif fit is not None and not _may_be_refused(fit, options):
            yield f"{where}, group {key}: no model"


def _may_be_refused(fit, options):
    """If rounding decides its rank, or it is the only model and has one cluster or time."""
    has_one_cluster = options and not fit.case.grouped and covariance_of(fit, options)[1] < 1
    return has_one_cluster or fit.conditions[0] > ROUNDING_CONDITION


def _exact_fit(case, rows):
    try:
        return PanelFit(case, rows)
    except Unidentified:
        return None


def check_panel(case, folder):
    """Compares the classical fit and the case's robust fit, with their first stages."""
    fits = {key: _exact_fit(case, rows) for key, rows in case.groups.items()}
    outcome = Outcome()
    for options in ({}, case.robust):
        outcome.record(options, _compare(case, options, fits, folder, outcome))
    kind = {name: len(x) if name == "cluster" else x for name, x in case.robust.items()}
    outcome.reached |= {
        *(each if ":" in each else f"data: {each}" for each in case.structures),
        f"covariance: {' '.join(f'{x}={y}' for x, y in kind.items() if x != 'lags')}",
        f"weights: {case.weight_kind or 'none'}",
        f"interface: {case.interface}{' with by=' * case.grouped}",
        f"estimator: {'effects' if case.absorbed else 'no effects'}, "
        f"{len(case.endogenous)} endogenous terms",
    }
    return outcome
