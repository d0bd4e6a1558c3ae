"""Exact matrices. Small ones are FLINT's rationals, and tall ones integers with a scale."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import arb_mat, ctx, fmpq, fmpq_mat, fmpz_mat


def integers(values):
    """Python integers and a power of 2 whose product is exactly these floats."""
    ratios = [value.as_integer_ratio() for value in np.asarray(values, float).tolist()]
    common = max(denominator for _, denominator in ratios)
    whole = [numerator * (common // denominator) for numerator, denominator in ratios]
    return np.array(whole, dtype=object), fmpq(1, common)


def entries(matrix):
    return np.array(matrix.entries(), dtype=object).reshape(matrix.nrows(), matrix.ncols())


def rationals(array):
    return fmpq_mat(*array.shape, array.ravel().tolist())


def whole_numbers(array):
    return fmpz_mat(*array.shape, array.ravel().tolist())


def floats(matrix):
    return entries(matrix).astype(float)


def take(matrix, rows, columns):
    return fmpq_mat(len(rows), len(columns), [matrix[i, j] for i in rows for j in columns])


def diagonal(values):
    matrix = fmpq_mat(len(values), len(values))
    for index, value in enumerate(values):
        matrix[index, index] = value
    return matrix


def is_zero(matrix):
    return not any(matrix.entries())


def independent_columns(matrix):
    """The columns that those before them do not determine."""
    reduced, _, rank = matrix.numer_denom()[0].rref()
    columns = iter(range(matrix.ncols()))
    return [next(j for j in columns if reduced[i, j]) for i in range(rank)]


def null_space(matrix):
    """Independent rows v with matrix · v = 0."""
    basis, count = matrix.numer_denom()[0].nullspace()
    rows = [[int(basis[i, j]) for i in range(basis.nrows())] for j in range(count)]
    reduced = [value // common for row in rows for common in [math.gcd(*row)] for value in row]
    return fmpq_mat(count, matrix.ncols(), reduced)


def inverse_traces(rows, matrix, *others):
    """trace((LMLᵀ)⁻¹ LALᵀ) for the `rows` L and each other matrix A, or None if LMLᵀ is singular.

    The fractions would run to thousands of digits, so this uses interval arithmetic of 150 digits,
    which either bounds the error or fails to prove that there is an inverse.
    """
    with ctx.workdps(150):
        left = arb_mat(rows)
        right = left.transpose()
        try:
            middle = right * (left * arb_mat(matrix) * right).solve(left, algorithm="lu")
        except ZeroDivisionError:
            return None
        traces = [np.dot(middle.entries(), arb_mat(other).entries()) for other in others]
    assert all(trace.rad() < 1e-20 * (1 + abs(trace.mid())) for trace in traces)
    return [trace.mid().fmpq() for trace in traces]


@dataclass
class Columns:
    """A tall matrix: column j is `whole[:, j] * scales[j]`."""

    whole: np.ndarray
    scales: list

    @classmethod
    def of(cls, pairs, rows):
        whole = np.array([column for column, _ in pairs], dtype=object).reshape(len(pairs), rows)
        return cls(whole.T, [scale for _, scale in pairs])

    def select(self, columns):
        return Columns(self.whole[:, columns], [self.scales[j] for j in columns])

    def rows(self, rows):
        return rationals(self.whole[rows]) * self._scaling

    @cached_property
    def _matrix(self):
        return whole_numbers(self.whole)

    @cached_property
    def _scaling(self):
        return diagonal(self.scales)

    def cross(self, weights, other):
        """selfᵀ W other, for weights as `integers` gives them."""
        whole, scale = weights
        product = self._matrix.transpose() * whole_numbers(other.whole * whole[:, None])
        return self._scaling * fmpq_mat(product) * other._scaling * scale

    def times(self, vector):
        """self · vector, as integers and a scale."""
        numerators, denominator = (self._scaling * vector).numer_denom()
        return entries(self._matrix * numerators)[:, 0], fmpq(1, denominator)

    def forms(self, matrix):
        """xᵀMx for each row x, as integers and a scale."""
        numerators, denominator = (self._scaling * matrix * self._scaling).numer_denom()
        products = entries(self._matrix * numerators) * self.whole
        return products.sum(axis=1), fmpq(1, denominator)
