"""The exact least-squares fit of some rows of a case."""

import math
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat

from differential import rational
from differential.design import Design
from differential.rational import Columns, floats, integers, take


def condition(matrix, inverse, squares):
    """That of columns scaled by the roots of `squares`, from their cross-products and its inverse.

    Largest eigenvalues survive the rounding of exact matrices, which smallest ones do not.
    """
    if not len(squares):
        return 1.0
    scales = np.sqrt(np.outer(squares, squares))
    largest = [np.linalg.eigvalsh(each)[-1] for each in (matrix / scales, inverse * scales)]
    return math.sqrt(math.prod(largest))


class LeastSquares:
    """Row i stands for `counts[i]` observations, each of weight `precisions[i]`."""

    def __init__(self, case, rows, formula):
        self.formula = formula
        self.table = {name: values[rows] for name, values in case.table.items()}
        self.counts, self.precisions = case.repeats[rows], self.table["w"]
        if case.weight_kind == "frequency":
            self.counts, self.precisions = self.counts * self.precisions, np.ones(len(rows))
        self.counts = self.counts.astype(int).astype(object)
        self.n = self.counts.sum()
        whole, scale = integers(self.precisions)
        self.weights = whole * self.counts, scale

        whole, scale = integers(np.r_[self.table["y"], self.table["o"] * formula.offset])
        response = whole[: len(rows)] - whole[len(rows) :]
        self.design = Design(formula, self.table)
        columns, width = self.design.columns, len(self.design.names)
        # The constant comes last, to give means whether or not the model has an intercept.
        self._all = Columns(
            np.column_stack([columns.whole, response, np.ones(len(rows), dtype=object)]),
            [*columns.scales, scale, 1],
        )
        self.sums = self._all.cross(self.weights, self._all)
        self._response, self._constant = width, width + 1

        self.kept = rational.independent_columns(take(self.sums, range(width), range(width)))
        self.rank = len(self.kept)
        self.X = columns.select(self.kept)
        self.gram = take(self.sums, self.kept, self.kept)
        self.moments = take(self.sums, self.kept, [width])
        self.inverse = self.gram.inv()
        self.beta = self.inverse * self.moments
        self.sse = self.sums[width, width] - (self.moments.transpose() * self.beta)[0, 0]
        self.sst = self._centred([width])[0, 0]
        self.df_resid = self.n - self.rank
        self.mse = self.sse / self.df_resid if self.df_resid else None

    def _centred(self, columns):
        """Cross-products, about the means if there is an intercept."""
        products = take(self.sums, columns, columns)
        if not self.formula.intercept:
            return products
        totals = take(self.sums, columns, [0])
        return products - totals * totals.transpose() / self.sums[0, 0]

    @cached_property
    def total_weight(self):
        return float(self.sums[self._constant, self._constant])

    @cached_property
    def slopes(self):
        """The kept columns other than the intercept."""
        return self.kept[self.formula.intercept :]

    @cached_property
    def means(self):
        """Those of the slopes' columns, or zeros without an intercept."""
        totals = floats(take(self.sums, self.slopes, [self._constant]))[:, 0]
        return totals / self.total_weight * self.formula.intercept

    @cached_property
    def centred_products(self):
        """Those of the slopes' columns and, last, the response."""
        return floats(self._centred([*self.slopes, self._response]))

    @cached_property
    def rounded_inverse(self):
        return floats(self.inverse)

    @cached_property
    def coef(self):
        return floats(self.beta)[:, 0]

    @cached_property
    def conditions(self):
        """Condition numbers of the kept, scaled columns: X as it is, X centred, [X y] centred."""
        products, first = self.centred_products, int(self.formula.intercept)
        raw = floats(self.gram)
        inverse = self.rounded_inverse[first:, first:]
        uncentred = condition(raw, self.rounded_inverse, raw.diagonal())
        centred = condition(products[:-1, :-1], inverse, products.diagonal()[:-1])
        if not self.sse:
            return uncentred, centred, centred
        residual = np.r_[-self.coef[first:], 1]
        inverse = np.pad(inverse, (0, 1)) + np.outer(residual, residual) / float(self.sse)
        return uncentred, centred, condition(products, inverse, products.diagonal())

    @cached_property
    def residuals(self):
        """As integers and a scale."""
        vector = fmpq_mat(self.rank + 1, 1, [*(-self.beta).entries(), fmpq(1)])
        return self._all.select([*self.kept, self._response]).times(vector)

    @cached_property
    def coordinates(self):
        """Each design column as a combination of the kept ones."""
        return self.inverse * take(self.sums, self.kept, range(len(self.design.names)))
