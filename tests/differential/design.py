"""The design matrix by the rules of R's `model.matrix`, with no product rounded."""

import math
from itertools import combinations, product

import numpy as np

from differential.formulas import column_of
from differential.rational import Columns, integers


def is_factor(variable, table):
    return variable.startswith("C(") or table[column_of(variable)].dtype.kind in "bO"


def label(level):
    return f"{level:g}" if isinstance(level, float) else str(level)


class Design:
    """The columns of a formula for the levels in `table`, under treatment contrasts.

    The booleans among `indicators` have both levels, whichever the table holds.
    """

    def __init__(self, formula, table, indicators=()):
        self.formula, self._table = formula, table
        self.levels = {
            variable: sorted(set(table[column_of(variable)].tolist()))
            for variable in formula.variables
            if is_factor(variable, table)
        }
        self.levels |= {name: [False, True] for name in indicators if table[name].dtype == bool}
        self.names, self.term_of, self.columns = self._build(table)

    def at(self, table):
        return self._build(table)[2]

    def columns_of(self, terms):
        """Those of the intercept and of these terms."""
        return [j for j, term in enumerate(self.term_of) if term is None or term in terms]

    def _has_contrasts(self, index, factor):
        """R's TermCode: the rest of the term is empty, or is part of an earlier term."""
        terms = self.formula.terms
        if not self.formula.intercept:
            factors = ((i, v) for i, term in enumerate(terms) for v in term if v in self.levels)
            if (index, factor) == next(factors, None):
                return False
        rest = set(terms[index]) - {factor}
        return not rest or any(rest <= set(earlier) for earlier in terms[:index])

    def effects(self, index):
        """The main effects and interactions that a term spans, each as a set of variables.

        A factor with a column for every level spans its contrasts and the constant.
        """
        term = self.formula.terms[index]
        full = [v for v in term if v in self.levels and not self._has_contrasts(index, v)]
        absent = (some for size in range(len(full) + 1) for some in combinations(full, size))
        return {frozenset(term) - set(some) for some in absent}

    def sum_to_zero(self, effects):
        """The columns of these effects under sum-to-zero contrasts, and the effect of each."""
        built = [
            (effect, column)
            for effect in effects
            for _, column in self._products(dict.fromkeys(effect, "sum"), self._table)
        ]
        rows = len(self._table["o"])
        return Columns.of([column for _, column in built], rows), [effect for effect, _ in built]

    def _variable_columns(self, variable, contrasts, table):
        values = table[column_of(variable)]
        if variable not in self.levels:
            whole, scale = integers(values)
            power = 2 if variable.startswith("I(") else 1
            return [(variable, whole**power, scale**power)]
        levels = self.levels[variable]
        flags = [(values == level).astype(int) for level in levels]
        if contrasts:
            levels, flags = levels[1:], [f - flags[0] * (contrasts == "sum") for f in flags[1:]]
        return [
            (f"{variable}[{'T.' * bool(contrasts)}{label(level)}]", flag.astype(object), 1)
            for level, flag in zip(levels, flags, strict=True)
        ]

    def _products(self, contrasts, table):
        """Names and columns, given each variable's contrasts. The first variable varies fastest."""
        if not contrasts:
            yield "Intercept", integers(np.ones(len(table["o"])))
            return
        choices = [self._variable_columns(*each, table) for each in contrasts.items()]
        for parts in product(*reversed(choices)):
            names, wholes, scales = zip(*reversed(parts), strict=True)
            yield ":".join(names), (math.prod(wholes), math.prod(scales))

    def _build(self, table):
        names, term_of, columns = [], [], []
        for index, term in [(None, ())] * self.formula.intercept + [*enumerate(self.formula.terms)]:
            contrasts = {v: "treatment" if self._has_contrasts(index, v) else None for v in term}
            for name, column in self._products(contrasts, table):
                names.append(name)
                term_of.append(index)
                columns.append(column)
        return names, term_of, Columns.of(columns, len(table["o"]))
