"""The exact fit of a panel, from the definitions: an indicator for each effect, and projections."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat
from scipy.sparse.csgraph import connected_components

from differential.design import Design
from differential.rational import (
    Columns,
    diagonal,
    floats,
    independent_columns,
    integers,
    rationals,
    take,
)


def column(values):
    return Columns.of([integers(values)], len(values)).rows(...)


def select(matrix, columns):
    return take(matrix, range(matrix.nrows()), list(columns))


def side_by_side(*matrices):
    return rationals(np.hstack([np.array(each.tolist(), dtype=object) for each in matrices]))


def codes_of(table, names):
    labels = ["^".join(map(str, each)) for each in zip(*(table[x] for x in names), strict=True)]
    return np.unique(labels, return_inverse=True)[1]


class Unidentified(Exception):
    """No rows are left, or the instruments are too few."""


class PanelFit:
    """Row i stands for `counts[i]` observations, each of weight `precisions[i]`.

    With `stage`, it is the first stage of that endogenous column.
    """

    def __init__(self, case, rows, stage=None):
        self.case = case
        counts = np.bincount(case.order)
        if case.weight_kind == "frequency":
            counts = counts * np.nan_to_num(case.table["w"]).astype(int)
        self.rows = self._without_singletons(rows, counts)
        self.singletons = len(rows) - len(self.rows)
        if not len(self.rows):
            raise Unidentified
        self.table = {name: values[self.rows] for name, values in case.table.items()}
        self.counts, self.n = counts[self.rows], int(counts[self.rows].sum())
        is_precision = case.weight_kind == "precision"
        self.precisions = self.table["w"] if is_precision else np.ones(len(self.rows))
        self.weights = diagonal(column(self.precisions * self.counts).entries())
        self.levels = [codes_of(self.table, names) for names in case.absorbed]

        # The levels of singletons still name columns.
        named = {name: values[rows] for name, values in case.table.items()}
        self.names, self.given = self._design(case.instruments if stage else case.endogenous, named)
        self.exogenous_count = len(self._design([], named)[0])
        self.given_instruments = self._design(case.instruments, named)[1]
        self.response = column(self.table[stage or "y"])
        if case.exogenous.offset and not stage:
            self.response -= column(self.table["o"])
        regressors, self.y = self._within(self.given), self._within(self.response)
        self.kept = self.independent(regressors)
        self.X = select(regressors, self.kept)
        instruments = self._within(self.given_instruments)
        self.kept_instruments = self.independent(instruments)
        self.Z = select(instruments, self.kept_instruments)
        self.projected = self.fitted(self.X, self.Z)
        if len(self.independent(self.projected)) < len(self.kept):
            raise Unidentified
        self.inverse = self.cross(self.projected, self.projected).inv()
        self.beta = self.inverse * self.cross(self.projected, self.y)
        self.residuals = self.y - self.X * self.beta
        self.sse = self.squares(self.residuals)
        self.parameters = len(self.kept) + self.effect_count(range(len(self.levels)))
        self.df_resid = max(self.n - self.parameters, 0)

    def _without_singletons(self, rows, counts):
        while len(rows):
            is_alone = np.zeros(len(rows), bool)
            for names in self.case.absorbed:
                codes = codes_of({name: self.case.table[name][rows] for name in names}, names)
                is_alone |= np.bincount(codes, counts[rows])[codes] == 1
            if not is_alone.any():
                break
            rows = rows[~is_alone]
        return rows

    def _design(self, more_terms, named):
        formula = self.case.exogenous
        endogenous = [term[0] for term in more_terms if term in self.case.endogenous]
        design = Design(replace(formula, terms=(*formula.terms, *more_terms)), named, endogenous)
        wanted = range(bool(self.case.absorbed), len(design.names))
        return [design.names[j] for j in wanted], select(design.at(self.table).rows(...), wanted)

    def cross(self, left, right):
        return left.transpose() * (self.weights * right)

    def squares(self, vector):
        return self.cross(vector, vector)[0, 0]

    def independent(self, matrix):
        return independent_columns(self.cross(matrix, matrix)) if matrix.ncols() else []

    def fitted(self, matrix, on):
        basis = select(on, self.independent(on))
        if not basis.ncols() or not matrix.ncols():
            return matrix * 0
        return basis * self.cross(basis, basis).solve(self.cross(basis, matrix))

    def _within(self, matrix):
        return matrix - self._effects(matrix) if self.levels else matrix

    @cached_property
    def _effects(self):
        indicators = np.hstack([np.eye(codes.max() + 1, dtype=int)[codes] for codes in self.levels])
        return lambda matrix: self.fitted(matrix, rationals(indicators))

    def effect_count(self, factors):
        """The constant and these factors' other levels. If the two largest of all are among them,
        each further component of those two takes one off."""
        sizes = [int(codes.max()) + 1 for codes in self.levels]
        count = bool(sizes) + sum(sizes[i] - 1 for i in factors)
        largest = sorted(range(len(sizes)), key=lambda i: -sizes[i])[:2]
        if len(largest) < 2 or not set(largest) <= set(factors):
            return count
        one, other = largest
        graph = np.zeros((sizes[one] + sizes[other],) * 2)
        graph[self.levels[one], sizes[one] + self.levels[other]] = 1
        return count - (int(connected_components(graph, directed=False)[0]) - 1)

    @cached_property
    def means(self):
        """Those of the kept columns as they were given, or zeros without a constant."""
        weights = self.precisions * self.counts
        totals = weights @ floats(select(self.given, self.kept))
        return totals / weights.sum() * self.case.exogenous.intercept

    def spreads(self, matrix):
        """The columns' norms as they were given, about their means if there is a constant."""
        ones = fmpq_mat(matrix.nrows(), 1, [1] * matrix.nrows())
        centred = matrix - self.fitted(matrix, ones * int(self.case.exogenous.intercept))
        return np.sqrt(floats(self.cross(centred, centred)).diagonal())

    def _condition(self, given, left):
        """The most that a column's norm exceeds what is left of it: about 0, and centred."""
        if not left.ncols():
            return 1.0, 1.0
        errors = np.sqrt(floats(self.cross(left, left).inv()).diagonal())
        norms = np.sqrt(floats(self.cross(given, given)).diagonal())
        return max(errors * norms), max(1, *(errors * self.spreads(given)))

    @cached_property
    def conditions(self):
        """Those of both stages' columns, before and after centring; and that of the response."""
        stages = (
            self._condition(select(self.given, self.kept), self.projected),
            self._condition(select(self.given_instruments, self.kept_instruments), self.Z),
        )
        terms = self.spreads(select(self.given, self.kept)) @ np.abs(floats(self.beta)[:, 0])
        terms += self.spreads(self.response)[0]
        return *np.max(stages, axis=0), terms / math.sqrt(self.sse) if self.sse else 1.0

    def _stage_terms(self, columns):
        """The size of what cancels in each column's fit on the instruments."""
        slopes = floats(self.cross(self.Z, self.Z).solve(self.cross(self.Z, columns)))
        return self.spreads(select(self.given_instruments, self.kept_instruments)) @ np.abs(slopes)

    @cached_property
    def stage_conditions(self):
        """How far those terms exceed the first stages' least residual, and the model's own."""
        of_columns = of_response = 1.0
        if columns := self.independent(self.X - self.projected):
            left = select(self.X - self.projected, columns)
            errors = np.sqrt(floats(self.cross(left, left).inv()).diagonal())
            of_columns = max(self._stage_terms(select(self.X, columns)) * errors)
        if self.sse and self.Z.ncols():
            of_response = self._stage_terms(self.y)[0] / math.sqrt(self.sse)
        return of_columns, of_response

    def instrument_tests(self):
        """Each F as what some columns explain, its df, what is left, and its df; and Sargan's."""
        count = sum(j < self.exogenous_count for j in self.kept)
        exogenous, endogenous = select(self.X, range(count)), range(count, len(self.kept))
        excluded = self.Z.ncols() - count
        df_left = self.df_resid + len(self.kept) - self.Z.ncols()
        tests = {}
        for j in endogenous:
            actual, fit = select(self.X, [j]), select(self.projected, [j])
            explained = self.squares(fit - self.fitted(fit, exogenous))
            name = self.names[self.kept[j]]
            tests[name] = explained, excluded, self.squares(actual - fit), df_left
        if endogenous:
            larger = side_by_side(self.X, select(self.X - self.projected, endogenous))
            left, rank = (
                self.squares(self.y - self.fitted(self.y, larger)),
                self.independent(larger),
            )
            df = len(rank) - len(self.kept)
            explained = self.squares(self.y - self.fitted(self.y, self.X)) - left
            tests["Wu-Hausman"] = explained, df, left, self.df_resid - df
        sargan = math.nan
        if self.sse and self.Z.ncols() > len(self.kept):
            sargan = float(
                fmpq(self.n) * self.squares(self.fitted(self.residuals, self.Z)) / self.sse
            )
        return tests, sargan
