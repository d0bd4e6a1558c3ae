"""A seed's table, formula and options."""

from dataclasses import dataclass

import numpy as np

from differential import columns
from differential.columns import pick
from differential.formulas import Formula, column_of, draw_formula

NEW_ROWS = 8


@dataclass
class Case:
    """`table` holds each row once, and gramfit gets its rows `order`.

    Repeating rows reaches the kernels for large tables at no cost to the exact solution.
    Besides the predictors and `y`, the columns are the offset `o`, the weights `w`, the clusters
    `k` and the groups `g`.
    """

    seed: int
    formula: Formula
    table: dict[str, np.ndarray]
    order: np.ndarray
    new_rows: dict[str, np.ndarray]
    weight_kind: str | None
    robust: str
    interface: str
    grouped: bool
    dropped_term: int
    structures: set[str]

    @property
    def groups(self):
        """The used rows of each group that has any. Without groups the one key is None."""
        needed = ["y", "w", *map(column_of, self.formula.variables)]
        used = ~np.any([is_missing(self.table[name]) for name in needed], axis=0)
        used &= self.table["w"] != 0
        if not self.grouped:
            return {None: np.flatnonzero(used)} if used.any() else {}
        labels = self.table["g"]
        return {int(g): np.flatnonzero(used & (labels == g)) for g in np.unique(labels[used])}

    @property
    def repeats(self):
        return np.bincount(self.order)

    def __str__(self):
        return (
            f"{self.formula}; {len(self.order)} rows, {len(self.repeats)} drawn; "
            f"weights {self.weight_kind}; {self.robust}; "
            f"{self.interface}{' with by=' * self.grouped}; {', '.join(sorted(self.structures))}"
        )


def is_missing(values):
    return np.equal(values, None) if values.dtype == object else values != values


def _labelled(random, name, codes):
    """A factor as text, booleans or numbers: its variable and its column."""
    if codes.max() == 1 and random.random() < 0.4:
        return name, codes == 1
    if random.random() < 0.3:
        return f"C({name})", 5.0 * codes
    return name, np.array(list("pqrstuvwxyz"), dtype=object)[codes]


def _draw_order(random, rows):
    total = pick(random, {0: 70, 600: 10, 4000: 16, 30_000: 3.7, 600_000: 0.3})
    repeats = 1 + random.poisson(total / rows, rows) * (random.random(rows) < 0.9)
    order = np.arange(rows).repeat(repeats)
    return random.permutation(order) if total and random.random() < 0.6 else order


def _draw_new_rows(random, table, names):
    """Half are rows of the table. The rest mix its values, and so fall in empty cells too."""
    rows, half = len(table["y"]), NEW_ROWS // 2
    whole = random.integers(rows, size=half)
    return {name: table[name][np.r_[whole, random.integers(rows, size=half)]] for name in names}


def draw_case(seed):
    random = np.random.default_rng(seed)
    large_levels = pick(random, {0: 97, 42: 0.6, 50: 0.3, 51: 0.9, 56: 1.2})
    rows = int(random.integers(*pick(random, {(3, 12): 1.5, (12, 40): 5, (40, 90): 3})))
    table, structures, factors, numbers, variables, alone = {}, set(), [], [], [], []
    if large_levels:
        rows += large_levels + 20
        factors.append(columns.draw_large_factor(random, rows, large_levels))
        table["f"] = factors[0]
        alone.append("C(f)")
    for name in "abc"[: pick(random, {0: 2, 1: 4} | ({} if large_levels else {2: 4, 3: 0.6}))]:
        codes, structure = columns.draw_factor(random, rows, factors)
        variable, table[name] = _labelled(random, name, codes)
        factors.append(codes)
        variables.append(variable)
        structures.add(structure)
    most = {1: 5, 2: 3} if factors else {1: 2, 2: 3, 3: 3, 5: 1}
    for name in "xzuvs"[: pick(random, most | ({0: 2} if factors else {}))]:
        table[name], structure = columns.draw_number(random, rows, factors, numbers)
        numbers.append(table[name])
        variables.append(name)
        structures.add(structure)
    if numbers and random.random() < 0.08:
        alone.append("I(x^2)")
    formula = draw_formula(random, variables, alone)
    table["y"], structure = columns.draw_response(random, rows, factors, numbers)
    structures.add(structure)
    table["o"] = random.integers(-8, 9, rows) / 4
    table["g"] = random.choice(3, rows, p=[0.6, 0.35, 0.05])
    table["k"] = random.integers(random.choice([3, 8, 30]), size=rows)
    if factors and random.random() < 0.3:
        table["k"] = factors[0]
        structures.add("clusters that are levels")

    weight_kind = pick(random, {None: 6, "precision": 2.5, "frequency": 1.5})
    table["w"] = columns.draw_weights(random, rows, weight_kind) if weight_kind else np.ones(rows)
    if weight_kind and random.random() < 0.5:
        whole_level = factors and random.random() < 0.3
        table["w"][factors[-1] == factors[-1][0] if whole_level else random.random(rows) < 0.15] = 0
        structures.add("zero weights")
    predictors = list(dict.fromkeys(map(column_of, formula.variables)))
    if random.random() < 0.25:
        for name in [*predictors, "y"] + ["w"] * bool(weight_kind):
            if table[name].dtype.kind in "fO":
                gap = None if table[name].dtype == object else np.nan
                table[name] = np.where(random.random(rows) < 0.06, gap, table[name])
        structures.add("missing values")
    return Case(
        seed,
        formula,
        table,
        _draw_order(random, rows),
        _draw_new_rows(random, table, [*predictors, "o"]),
        weight_kind,
        robust=pick(random, {"HC0": 1, "HC1": 1, "HC2": 2, "HC3": 2, "CR1": 3}),
        interface=pick(random, {"lm": 5, "merged": 3, "saved": 2}),
        grouped=random.random() < 0.15,
        dropped_term=int(random.integers(len(formula.terms))),
        structures=structures,
    )
