"""The figures that a fit must give, each with the error that docs/accuracy.md allows it."""

import math
from functools import cache, cached_property, partial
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
# Sums of 32 digits give 1 − leverage to 7 while condition / √(1 − leverage) is under this.
LEVERAGE_CONDITION = 1e12


class Figure(NamedTuple):
    """With no `error` it must be equal. NaN and infinities must always be.

    The exception is where it `is_tiny`: it rests on a robust standard error so far under the
    classical one that the ratio, times the condition number, is above 1e9. That is the difference
    of far larger scores, and may be taken for 0.
    """

    value: object
    error: object = None
    is_tiny: object = False


def _relative(value, digits):
    return Figure(value, digits * np.abs(value))


class Expected:
    """`limits` gathers the reasons for which some figures are beyond the promise, and not given."""

    def __init__(self, fit, new_rows):
        self.fit, self._new_rows = fit, new_rows
        self._hypotheses = Hypotheses(fit)
        self._covariance = cache(partial(covariance_of, fit))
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
        covariance = self._covariance(kind)
        figures["vif"] = _relative(self._inflation(), 2 * TEN_DIGITS)
        digits = TEN_DIGITS if kind == "classical" else SEVEN_DIGITS
        figures["sse"] = _relative(float(fit.sse), TEN_DIGITS)
        figures["sst"] = _relative(float(fit.sst), TEN_DIGITS)
        figures["df_test"] = Figure(covariance.df)
        if of_x > LEVERAGE_CONDITION * math.sqrt(covariance.least_freedom):
            self.limits.add("a leverage of 1 to within rounding: no HC2 or HC3")
            return figures
        figures |= self._errors(covariance, digits, figures["coef"])
        figures |= self._predictions(covariance)
        figures["f"] = self._tests([self._hypotheses.overall()], covariance)["f"]
        figures["test of the slopes"] = figures["f"]
        for number in (1, 2, 3) if with_terms else ():
            if number == 3 and self._hypotheses.contrasts_change_the_model:
                self.limits.add("sum-to-zero contrasts give another model: no type 3")
                continue
            pairs = self._hypotheses.by_term(number)
            if any(each.condition > ROUNDING_CONDITION for pair in pairs for each in pair):
                self.limits.add(
                    "a smaller model dependent to within rounding: not that ANOVA table"
                )
                continue
            tests = self._tests(pairs, covariance)
            figures |= {f"type {number} {name}": figure for name, figure in tests.items()}
        return figures

    def comparison(self, smaller):
        """The F test of a smaller fit. Nothing unless this one spans it and has more."""
        pair = self._hypotheses.against(smaller)
        if pair is None or smaller.rank == self.fit.rank:
            return {}
        return self._tests([pair], self._covariance("classical"))

    def _inflation(self):
        fit, first = self.fit, int(self.fit.formula.intercept)
        values = fit.rounded_inverse.diagonal()[first:] * fit.centred_products.diagonal()[:-1]
        return self._padded(np.r_[[math.nan] * first, values])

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
        is_tiny = self._is_tiny(se**2, self._padded(self.fit.rounded_inverse.diagonal()))
        error, t_error = np.where(is_tiny, se, digits * se), np.where(is_tiny, math.inf, t_error)
        return {
            "se": Figure(se, error),
            "cov": Figure(cov, np.outer(error, se) + np.outer(se, error)),
            "t": Figure(t, t_error, is_tiny),
            "p": Figure(2 * special.stdtr(covariance.df, -np.abs(t)), t_error, is_tiny),
        }

    def _is_tiny(self, variances, unit_variances):
        classical = unit_variances * float(self.fit.mse or 0)
        most_ratio = max(1e3, MOST_CONDITION / self.fit.conditions[2])
        is_tiny = (variances > 0) & (variances * most_ratio**2 < classical)
        if is_tiny.any():
            self.limits.add(
                "a robust standard error lost in the rounding of its scores: it may be 0"
            )
        return is_tiny

    @cached_property
    def _new_design(self):
        """The new rows that the data determine, their values in the kept columns, and the rows that
        they determine only to within rounding."""
        fit, new = self.fit, self._new_rows
        known = np.ones(len(new["o"]), dtype=bool)
        for variable in fit.formula.variables:
            values, levels = new[column_of(variable)], fit.design.levels.get(variable)
            known &= ~is_missing(values) if levels is None else [v in levels for v in values]
        rows = np.flatnonzero(known)
        if not len(rows):
            return rows, take(fit.gram, [], range(fit.rank)), rows
        whole = fit.design.at({name: values[rows] for name, values in new.items()}).rows(...)
        kept = take(whole, range(len(rows)), fit.kept)
        strays = np.abs(floats(kept * fit.coordinates - whole))
        terms = np.abs(floats(kept)) @ np.abs(floats(fit.coordinates))
        is_determined = ~strays.any(axis=1)
        is_doubtful = ~is_determined & np.all(strays * ROUNDING_CONDITION <= terms, axis=1)
        return (
            rows[is_determined],
            rational.rationals(entries(kept)[is_determined]),
            rows[is_doubtful],
        )

    def _predictions(self, covariance):
        fit, (rows, design, doubtful) = self.fit, self._new_design
        if len(doubtful):
            self.limits.add("a new row that is determined to within rounding: no predictions")
            return {}
        fits, errors, variances = np.full((3, len(self._new_rows["o"])), math.nan)
        offsets = self._new_rows["o"][rows] * fit.formula.offset
        centres = floats(design * fit.beta)[:, 0]
        fits[rows] = centres + offsets
        slopes = floats(design)[:, int(fit.formula.intercept) :]
        errors[rows] = self._fit_errors(slopes, np.abs(centres) + np.abs(offsets))
        variances[rows] = covariance.variances(design)
        figures = {"fit": Figure(fits, errors)}
        is_estimated = np.isin(np.arange(len(fits)), rows[floats(design).any(axis=1)])
        critical = special.stdtrit(covariance.df, 0.975)
        unit_variances = np.zeros(len(fits))
        unit_variances[rows] = floats(design * fit.inverse * design.transpose()).diagonal()
        for name, added in ("confidence", 0), ("prediction", float(fit.mse or 0)):
            margins = critical * np.sqrt(variances + added)
            if covariance.kind != "classical" and fit.sse:
                margins[(margins == 0) & is_estimated] = math.nan
            is_tiny = self._is_tiny(variances + added, unit_variances)
            errors = np.where(is_tiny, 1, SEVEN_DIGITS) * margins + 2 * np.spacing(np.abs(fits))
            figures[name] = Figure(margins, errors, is_tiny)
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
            f = self._robust_f(pairs, divisors, covariance)
        return {"df": Figure(df.tolist()), "ss": Figure(ss, ss_error), "f": f}

    def _robust_f(self, pairs, divisors, covariance):
        statistics, variances = np.full((2, len(pairs)), math.nan)
        for index, pair in enumerate(pairs):
            small, large = (covariance.wald(each, self.fit) for each in pair)
            if small is None or large is None:
                self.reached.add("fit: a singular robust test")
            elif small.precision:
                statistics[index] = float(small.statistic - large.statistic)
                variances[index] = float(1 / small.precision)
        f, is_tiny = statistics / divisors, self._is_tiny(variances, 1)
        return Figure(f, np.where(is_tiny, math.inf, 2 * SEVEN_DIGITS * (f + 1)), is_tiny)
