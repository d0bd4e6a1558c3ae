"""Least squares in rational arithmetic, on the float64 values exactly as given."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np


def _integers(column):
    """Python integers and a scale whose product is the column."""
    if column.dtype == object:
        denominator = math.lcm(*(Fraction(value).denominator for value in column))
        whole = [int(value * denominator) for value in column]
        return np.array(whole, dtype=object), Fraction(1, denominator)
    mantissas, exponents = np.frexp(column.astype(np.float64))
    least = int(exponents[mantissas != 0].min(initial=0))
    whole = np.ldexp(mantissas, 53).astype(np.int64).astype(object)
    return whole << np.maximum(exponents - least, 0).astype(object), Fraction(2) ** (least - 53)


def cross_products(columns, weights):
    parts = [_integers(np.asarray(column)) for column in columns]
    whole, scale = _integers(np.asarray(weights))
    result = np.empty((len(parts), len(parts)), dtype=object)
    for i, (left, left_scale) in enumerate(parts):
        weighted = left * whole
        for j, (right, right_scale) in enumerate(parts[: i + 1]):
            result[i, j] = result[j, i] = weighted.dot(right) * left_scale * right_scale * scale
    return result


def invert(matrix):
    size = len(matrix)
    rows = np.hstack([matrix, np.eye(size, dtype=int).astype(object)])
    for i in range(size):
        rows[i] = rows[i] / rows[i, i]
        for j in set(range(size)) - {i}:
            rows[j] = rows[j] - rows[j, i] * rows[i]
    return rows[:, size:]


def _roots(values):
    return np.array([math.sqrt(value) for value in values])


class ExactFit:
    def __init__(self, X, y, weights=None, intercept=True):
        self.intercept = intercept
        self.y = np.asarray(y)
        self.weights = np.ones(len(y)) if weights is None else np.asarray(weights)
        self.columns = [np.ones(len(y))] * intercept + list(np.asarray(X).reshape(len(y), -1).T)
        self.sums = cross_products([*self.columns, self.y], self.weights)
        self.inverse = invert(self.sums[:-1, :-1])
        self.beta = self.inverse.dot(self.sums[:-1, -1])
        self.exact_sse = self.sums[-1, -1] - self.beta.dot(self.sums[:-1, -1])
        self.mse = self.exact_sse / (np.count_nonzero(self.weights) - len(self.columns))
        self.coef = self.beta.astype(float)
        self.sse = float(self.exact_sse)
        self.se = _roots(self.mse * self.inverse.diagonal())

    @cached_property
    def spreads(self):
        """The norms of the predictors and the response, centred if there is an intercept."""
        squares = self.sums.diagonal()
        if not self.intercept:
            return _roots(squares)
        return _roots((squares - self.sums[0] ** 2 / self.sums[0, 0])[1:])

    def slope_error(self, coef):
        """On standardised X and y, as a vector, relative to max(‖slopes‖, 1)."""
        scale = self.spreads[:-1] / self.spreads[-1]
        slopes = self.coef[self.intercept :] * scale
        error = np.linalg.norm(coef[self.intercept :] * scale - slopes)
        return error / max(np.linalg.norm(slopes), 1)

    @cached_property
    def design(self):
        return np.array([[Fraction(value) for value in column] for column in self.columns]).T

    @cached_property
    def residuals(self):
        return np.array([Fraction(value) for value in self.y]) - self.design.dot(self.beta)

    def variances(self, rows):
        """xᵀ(XᵀWX)⁻¹x for some of the fitted rows."""
        return np.array([row.dot(self.inverse).dot(row) for row in self.design[rows]])

    def sandwich_errors(self, power=0, clusters=None):
        """HC0, HC2 and HC3 for powers 0, 1 and 2, or unscaled clustered errors."""
        weights = np.array([Fraction(weight) for weight in self.weights])
        scores = self.residuals * weights
        if clusters is not None:
            rows = self.design * scores[:, None]
            totals = np.array([rows[clusters == each].sum(axis=0) for each in np.unique(clusters)])
            meat = totals.T.dot(totals)
        else:
            leverage = self.variances(slice(None)) * weights if power else 0
            # Each variance is a positive combination of these, so one rounding costs it only 2⁻⁵³.
            factors = (scores**2 / (1 - leverage) ** power).astype(float)
            meat = cross_products(self.columns, factors)
        return _roots(self.inverse.dot(meat).dot(self.inverse).diagonal())
