"""Exact tests of terms, from their definition: what a term adds to the span of some others."""

from dataclasses import dataclass
from functools import cache, cached_property

from flint import fmpq, fmpq_mat

from differential import rational
from differential.least_squares import condition
from differential.rational import floats, take


@dataclass(eq=False)
class Restriction:
    """A smaller model: the equations that it puts on the coefficients, and its rise in SSE.

    Its `condition`, before centring, may be far worse than the whole model's, because it may keep
    a column that is aliased there.
    """

    contrasts: fmpq_mat
    ss: fmpq
    condition: float = 1.0


class Hypotheses:
    """Each test is a pair of restrictions: the model without the term, and the model with it."""

    def __init__(self, fit):
        self._fit = fit
        self._terms = [set(term) for term in fit.formula.terms]
        self._whole = Restriction(fmpq_mat(0, fit.rank), fmpq(0))
        self._keeping = cache(self._restriction_to_terms)
        self._without_effects_of = cache(self._restriction_without_effects)

    def overall(self):
        return self._keeping(frozenset()), self._whole

    def against(self, smaller):
        """The test of another fit of the same rows, or None if this one does not span it."""
        fit = self._fit
        coordinates = fit.inverse * fit.X.cross(fit.weights, smaller.X)
        if coordinates.transpose() * fit.gram * coordinates != smaller.gram:
            return None
        return self._restriction(coordinates, range(smaller.rank)), self._whole

    def by_term(self, kind):
        return [self._test(kind, index) for index in range(len(self._terms))]

    def _test(self, kind, index):
        if kind == 3 and not self._is_additive:
            return self._without_effects_of(index), self._whole
        containing = {j for j, other in enumerate(self._terms) if self._terms[index] <= other}
        others = frozenset(range(index) if kind == 1 else {*range(len(self._terms))} - containing)
        return self._keeping(others), self._keeping(others | {index})

    @cached_property
    def contrasts_change_the_model(self):
        """R's rule may leave out a column that nothing else spans, as in x:a + a:b.

        Sum-to-zero contrasts then give another model, so this one has no type 3 table.
        """
        spanned = set().union(*(effects for _, effects in self._effects))
        factors = self._fit.design.levels
        return any(effect - {factor} not in spanned for effect in spanned for factor in factors)

    @cached_property
    def _is_additive(self):
        """Contrasts then make no difference, and type 3 is type 2."""
        return self._fit.formula.intercept and all(len(term) == 1 for term in self._terms)

    @cached_property
    def _effects(self):
        """Pairs of a term and the effects that it spans. The intercept, if any, is last."""
        design, intercept = self._fit.design, self._fit.formula.intercept
        pairs = [(term, design.effects(index)) for index, term in enumerate(self._terms)]
        return pairs + [(set(), {frozenset()})] * intercept

    @cached_property
    def _sum_to_zero(self):
        fit = self._fit
        effects = set().union(*(effects for _, effects in self._effects))
        columns, effect_of = fit.design.sum_to_zero(sorted(effects, key=sorted))
        return effect_of, fit.inverse * fit.X.cross(fit.weights, columns)

    def _restriction_without_effects(self, index):
        """Where terms overlap, as in a + a:b:c, an effect belongs to the lower term."""
        term, effects = self._effects[index]
        own = effects.difference(*(its for other, its in self._effects if other < term))
        effect_of, coordinates = self._sum_to_zero
        return self._restriction(coordinates, [j for j, e in enumerate(effect_of) if e not in own])

    def _restriction_to_terms(self, terms):
        if len(terms) == len(self._terms):
            return self._whole
        return self._restriction(self._fit.coordinates, self._fit.design.columns_of(terms))

    def _restriction(self, coordinates, columns):
        """To the span of some columns, whose `coordinates` give them in terms of the kept ones."""
        fit = self._fit
        inside = take(coordinates, range(fit.rank), columns)
        basis = take(inside, range(fit.rank), rational.independent_columns(inside))
        moments = basis.transpose() * fit.moments
        gram = basis.transpose() * fit.gram * basis
        explained = moments.transpose() * gram.solve(moments)
        whole = fit.moments.transpose() * fit.beta
        result = Restriction(rational.null_space(basis.transpose()), (whole - explained)[0, 0])
        if fit.rank < len(fit.design.names):
            rounded = floats(gram)
            result.condition = condition(rounded, floats(gram.inv()), rounded.diagonal())
        return result
