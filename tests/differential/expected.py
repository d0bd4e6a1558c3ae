"""The figures that a fit must give, each with the error that docs/accuracy.md allows it."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from differential import rational
from differential.cases import is_missing
from differential.covariances import covariance_of
from differential.formulas import column_of
from differential.hypotheses import Hypotheses
from differential.rational import entries, floats, take

TEN_DIGITS, SEVEN_DIGITS = 1e-10, 1e-7
MOST_CONDITION = 1e9
# Columns are aliased if they are dependent to within 2⁻⁴⁹ of their size, times a modest sum.
ROUNDING_CONDITION = 1e14


class Figure(NamedTuple):
    """With no `error` it must be equal. NaN and infinities must always be."""

    value: object
    error: object = None


def _relative(value, digits):
    return Figure(value, digits * np.abs(value))


class Expected:
    """`limits` gathers the reasons for which some figures are beyond the promise, and not given."""

    def __init__(self, fit, new_rows):
        self.fit, self._new_rows = fit, new_rows
        self._hypotheses = Hypotheses(fit)
        self.limits, self.reached = set(), set()

    def figures(self, kind, with_terms=True):
        fit = self.fit
        uncentred, of_x, with_y = fit.conditions
        figures = {"names": Figure(fit.design.names), "n": Figure(fit.n)}
        if uncentred > ROUNDING_CONDITION:
            self.limits.add("columns dependent to within rounding: names and n only")
            return figures
        if of_x > MOST_CONDITION:
            self.limits.add("condition of X above 1e9: names and n only")
            return figures
        aliased = [name for j, name in enumerate(fit.design.names) if j not in fit.kept]
        figures |= {"rank": Figure(fit.rank), "aliased": Figure(aliased), "coef": self._coef()}
        if with_y > MOST_CONDITION:
            self.limits.add("condition of [X y] above 1e9: no errors or tests")
            return figures
        covariance = covariance_of(fit, kind)
        digits = TEN_DIGITS if kind == "classical" else SEVEN_DIGITS
        figures["sse"] = _relative(float(fit.sse), TEN_DIGITS)
        figures["sst"] = _relative(float(fit.sst), TEN_DIGITS)
        figures["df_test"] = Figure(covariance.df)
        figures |= self._errors(covariance, digits, figures["coef"])
        figures |= self._predictions(covariance)
        figures["f"] = self._tests([self._hypotheses.overall()], covariance)["f"]
        for number in (1, 2, 3) if with_terms else ():
            if number == 3 and self._hypotheses.contrasts_change_the_model:
                self.limits.add("sum-to-zero contrasts give another model: no type 3")
                continue
            tests = self._tests(self._hypotheses.by_term(number), covariance)
            figures |= {f"type {number} {name}": figure for name, figure in tests.items()}
        return figures

    def _padded(self, values):
        """With NaN for the aliased columns."""
        result = np.full((len(self.fit.design.names),) * values.ndim, math.nan)
        result[np.ix_(*[self.fit.kept] * values.ndim)] = values
        return result

    @cached_property
    def _slope_errors(self):
        """Ten digits of the standardised slopes, in each slope's units, and in those of y."""
        fit = self.fit
        spreads = np.sqrt(fit.centred_products.diagonal())
        size = np.linalg.norm(fit.coef[int(fit.formula.intercept) :] * spreads[:-1])
        error = TEN_DIGITS * max(size, spreads[-1])
        return error / spreads[:-1], error / math.sqrt(fit.total_weight)

    def _fit_errors(self, rows, fits):
        """What the slopes' errors do to the fits at some values of their columns."""
        by_slope, at_centre = self._slope_errors
        moved = np.linalg.norm((rows - self.fit.means) * by_slope, axis=-1)
        return moved + at_centre + 2 * np.spacing(np.abs(fits))

    def _coef(self):
        fit, errors = self.fit, self._slope_errors[0]
        if fit.formula.intercept:
            errors = np.r_[self._fit_errors(0, fit.coef[0]), errors]
        return Figure(self._padded(fit.coef), self._padded(errors))

    def _errors(self, covariance, digits, coef):
        rank = self.fit.rank
        cov = np.full((rank, rank), math.nan)
        if covariance.matrix is not None:
            cov = floats(covariance.matrix)
            is_unknown = entries(covariance.unknown).astype(bool).any(axis=1)
            cov[is_unknown] = cov[:, is_unknown] = math.nan
        cov = self._padded(cov)
        se = np.sqrt(cov.diagonal())
        if covariance.unknown.ncols():
            self.reached.add("fit: HC2 or HC3 with a leverage of 1")
        if self.fit.sse and np.any(se == 0):
            self.reached.add("fit: a robust variance of 0")
        positive = np.where(se > 0, se, math.nan)
        t = coef.value / positive
        t_error = digits * np.abs(t) + coef.error / positive
        return {
            "se": _relative(se, digits),
            "cov": Figure(cov, 2 * digits * np.outer(se, se)),
            "t": Figure(t, t_error),
            "p": Figure(2 * special.stdtr(covariance.df, -np.abs(t)), t_error),
        }

    @cached_property
    def _new_design(self):
        """The new rows that the data determine, and their values in the kept columns."""
        fit, new = self.fit, self._new_rows
        known = np.ones(len(new["o"]), dtype=bool)
        for variable in fit.formula.variables:
            values, levels = new[column_of(variable)], fit.design.levels.get(variable)
            known &= ~is_missing(values) if levels is None else [v in levels for v in values]
        rows = np.flatnonzero(known)
        if not len(rows):
            return rows, take(fit.gram, [], range(fit.rank))
        whole = fit.design.at({name: values[rows] for name, values in new.items()}).rows(...)
        kept = take(whole, range(len(rows)), fit.kept)
        is_determined = ~entries(kept * fit.coordinates - whole).astype(bool).any(axis=1)
        return rows[is_determined], rational.rationals(entries(kept)[is_determined])

    def _predictions(self, covariance):
        fit, (rows, design) = self.fit, self._new_design
        fits, errors, variances = np.full((3, len(self._new_rows["o"])), math.nan)
        offsets = self._new_rows["o"][rows] * fit.formula.offset
        centres = floats(design * fit.beta)[:, 0]
        fits[rows] = centres + offsets
        slopes = floats(design)[:, int(fit.formula.intercept) :]
        errors[rows] = self._fit_errors(slopes, np.abs(centres) + np.abs(offsets))
        variances[rows] = covariance.variances(design)
        figures = {"fit": Figure(fits, errors)}
        critical = special.stdtrit(covariance.df, 0.975)
        for name, added in ("confidence", 0), ("prediction", float(fit.mse or 0)):
            margins = critical * np.sqrt(variances + added)
            if covariance.kind != "classical" and fit.sse:
                margins[margins == 0] = math.nan
            figures[name] = Figure(margins, SEVEN_DIGITS * margins + 2 * np.spacing(np.abs(fits)))
        return figures

    def _tests(self, pairs, covariance):
        """A sum of squares is a squared length, which is held to ten digits of it and the noise."""
        fit = self.fit
        df = np.array([small.contrasts.nrows() - large.contrasts.nrows() for small, large in pairs])
        ss = np.array([float(small.ss - large.ss) for small, large in pairs])
        slack = TEN_DIGITS * (np.sqrt(ss) + math.sqrt(fit.sse or fit.sst))
        ss_error = slack * (2 * np.sqrt(ss) + slack)
        divisors = np.where(df > 0, df, math.nan)
        if not fit.df_resid:
            f = Figure(ss * math.nan, 0)
        elif not fit.sse:
            f = Figure(np.where(ss > 0, math.inf, math.nan), 0)
        elif covariance.kind == "classical":
            scale = divisors * float(fit.mse)
            f = Figure(ss / scale, (ss_error + TEN_DIGITS * ss) / scale)
        else:
            values = np.array([self._wald(*pair, covariance) for pair in pairs]) / divisors
            if np.isnan(values[df > 0]).any():
                self.reached.add("fit: a singular robust test")
            f = Figure(values, 2 * SEVEN_DIGITS * (values + 1))
        return {"df": Figure(df.tolist()), "ss": Figure(ss, ss_error), "f": f}

    def _wald(self, small, large, covariance):
        both = [covariance.wald(each, self.fit.beta) for each in (small, large)]
        return math.nan if None in both else float(both[0] - both[1])
