"""Random formulas, each with the terms that R expands it to."""

from dataclasses import dataclass, replace
from itertools import combinations

from differential.columns import pick


@dataclass(frozen=True)
class Formula:
    """`terms` are in R's order: by degree, with their variables in order of first mention."""

    written: str
    terms: tuple[tuple[str, ...], ...]
    intercept: bool
    offset: bool

    def __str__(self):
        return f"y ~ {self.written}{' + offset(o)' * self.offset}{' - 1' * (not self.intercept)}"

    @property
    def variables(self):
        return list(dict.fromkeys(variable for term in self.terms for variable in term))

    def without(self, index):
        """The formula of a refit, whose interactions keep the names that they had."""
        terms = self.terms[:index] + self.terms[index + 1 :]
        return replace(self, written=" + ".join(map(":".join, terms)) or "1", terms=terms)


def column_of(variable):
    """The column behind `x`, `C(x)` or `I(x^2)`."""
    return variable[2] if "(" in variable else variable


def _in_order(terms, mentioned):
    unique = dict.fromkeys(tuple(sorted(term, key=mentioned.index)) for term in terms)
    return tuple(sorted(unique, key=len))


def _expand(operator, variables):
    def up_to(degree):
        return [term for size in range(1, degree + 1) for term in combinations(variables, size)]

    match operator:
        case "+":
            return " + ".join(variables), up_to(1)
        case "*":
            return " * ".join(variables), up_to(len(variables))
        case "^" if len(variables) > 1:
            return f"({' + '.join(variables)})^2", up_to(2)
        case "/":
            return " / ".join(variables), [variables[: i + 1] for i in range(len(variables))]
    return ":".join(variables), [variables]


def draw_formula(random, variables, alone):
    """A formula that uses all of `variables`, and has those of `alone` as main effects only."""
    left = [str(variable) for variable in random.permutation(variables)] if variables else []
    blocks = []
    while left:
        size = pick(random, {1: 3, 2: 6, 3: 1.2})
        chosen, left = left[:size], left[size:]
        if blocks and len(chosen) == 1 and random.random() < 0.4:
            chosen.append(blocks[-1][1][0])
        blocks.append((pick(random, {"+": 4, "*": 5, ":": 1.5, "/": 1, "^": 0.5}), chosen))
    for variable in alone:
        blocks.insert(random.integers(len(blocks) + 1), ("+", [variable]))
    texts, terms = zip(*(_expand(*block) for block in blocks), strict=True)
    mentioned = [variable for _, chosen in blocks for variable in chosen]
    return Formula(
        " + ".join(texts),
        _in_order([term for some in terms for term in some], mentioned),
        intercept=random.random() > 0.15,
        offset=random.random() < 0.05,
    )
