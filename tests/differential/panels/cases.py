"""A seed's panel, formula and covariance."""

from dataclasses import dataclass

import numpy as np

from differential import columns
from differential.cases import is_missing
from differential.columns import pick
from differential.formulas import Formula, column_of, draw_formula


@dataclass
class PanelCase:
    """`table` holds each row once, and gramfit gets its rows `order`.

    `absorbed` has the columns of each effect. Besides those, the terms' columns and `y`, there are
    the offset `o`, the weights `w`, the groups `g`, the clusters `k`, `l`, `m` and the time `t`.
    """

    seed: int
    exogenous: Formula
    absorbed: list[tuple[str, ...]]
    endogenous: list[tuple[str, ...]]
    instruments: list[tuple[str, ...]]
    table: dict[str, np.ndarray]
    order: np.ndarray
    weight_kind: str | None
    robust: dict
    interface: str
    grouped: bool
    structures: set[str]

    @property
    def formula(self):
        parts = [str(self.exogenous), " + ".join(map("^".join, self.absorbed))]
        if self.endogenous:
            sides = (self.endogenous, self.instruments)
            parts.append(" ~ ".join(" + ".join(map(":".join, side)) for side in sides))
        return " | ".join(filter(None, parts))

    @property
    def groups(self):
        """The used rows of each group that has any. Without groups the one key is None."""
        terms = (*self.exogenous.terms, *self.endogenous, *self.instruments, *self.absorbed)
        needed = {"y", "w", *(column_of(variable) for term in terms for variable in term)}
        used = ~np.any([is_missing(self.table[name]) for name in needed], axis=0)
        used &= self.table["w"] != 0
        if not self.grouped:
            return {None: np.flatnonzero(used)}
        labels = self.table["g"]
        return {int(g): np.flatnonzero(used & (labels == g)) for g in np.unique(labels[used])}

    def __str__(self):
        return (
            f"{self.formula}; {len(self.order)} rows, {len(self.table['y'])} drawn; "
            f"weights {self.weight_kind}; {self.robust}; "
            f"{self.interface}{' with by=' * self.grouped}; {', '.join(sorted(self.structures))}"
        )


def _draw_effects(random, rows, table, structures):
    """Workers `f`, firms `h`, and a small factor `j` that may stand alone or cross the firms."""
    count = pick(random, {0: 3, 1: 2, 2: 4, 3: 2})
    table["f"] = workers = random.integers(random.integers(3, rows // 3), size=rows)
    firms = random.integers(2, 7)
    shares = {"random matches": 3, "few movers": 3, "disconnected": 2, "nested": 1, "chain": 1}
    structure = pick(random, shares)
    table["h"] = {
        "random matches": random.integers(firms, size=rows),
        "few movers": (workers + (random.random(rows) < 0.1)) % firms,
        "disconnected": 2 * (workers % 3) + random.integers(2, size=rows),
        "nested": workers % firms,
        "chain": (workers + random.integers(2, size=rows)) // 2,
    }[structure]
    table["j"], _ = columns.draw_factor(random, rows, [table["h"]])
    if random.random() < 0.3:
        table["f"] = np.array([f"w{code}" for code in workers], dtype=object)
    effects = [("f",), ("h", "j") if count == 2 and random.random() < 0.2 else ("h",), ("j",)]
    structures |= {f"effects: {count}", *[f"effects: {structure}"] * (count > 1)}
    return [effects[i] for i in random.permutation(count)], [workers, table["h"]][:count]


def _draw_instruments(random, rows, table, factors, numbers, has_constant, structures):
    """The endogenous terms, the instruments, and the endogenous columns' values."""
    count = pick(random, {1: 3, 2: 1.5})
    instruments, sources = [], []
    for name in "pqr"[: count + pick(random, {0: 3, 1: 3})]:
        table[name], structure = columns.draw_number(random, rows, factors, numbers + sources)
        sources.append(table[name])
        instruments.append((name,))
        structures.add(structure)
    judges = random.integers(random.integers(2, 5), size=rows)
    if random.random() < 0.3:
        table["s"] = np.array(list("stuv"), dtype=object)[judges]
        instruments.insert(random.integers(len(instruments) + 1), ("s",))
        structures.add("instruments: a factor")
    endogenous, values = [], []
    for name in "de"[:count]:
        shares = {"strong": 5, "weak": 2, "offset": 1.5, "exact": 0.5, "boolean": 2 * has_constant}
        structure = pick(random, shares | ({"a multiple": 0.5} if values else {}))
        scaled = [(each - each.mean()) / (np.ptp(each) or 1) for each in (*sources, judges)]
        signal, noise = 4 * random.normal(size=len(scaled)) @ scaled, random.normal(size=rows)
        table[name] = {
            "strong": signal + noise,
            "weak": 0.01 * signal + noise,
            "offset": (signal + noise + random.choice([2000, 1.7e9])).round(3),
            "exact": 2 * sources[len(values)],
            "boolean": signal + noise > 0,
            "a multiple": 2.0 * (values or [noise])[0],
        }[structure]
        endogenous.append((name,))
        values.append(table[name].astype(float))
        structures.add(f"endogenous: {structure}")
    if "a" in table and random.random() < 0.3:
        endogenous.append(("d", "a"))
        instruments.append(("p", "a"))
        structures.add("endogenous: by level")
    return endogenous, instruments, values


def _draw_covariance(random, rows, table, has_effects, weight_kind):
    for name in "klm":
        table[name] = random.integers(random.choice([3, 8, 30]), size=rows)
    if random.random() < 0.5:
        table["k"] = table[random.choice(["f", "h"])]
    table["t"] = random.integers(random.choice([4, 12, 40]), size=rows)
    shares = {"HC0": 0.5, "HC1": 2, 1: 2, 2: 3, 3: 1, "time": 2}
    shares |= {} if has_effects else {"HC2": 0.7, "HC3": 0.7}
    kind = pick(random, shares | ({} if weight_kind == "frequency" else {"rows": 2}))
    if kind in (1, 2, 3):
        return {"cluster": list("klm"[:kind])}
    if kind in ("rows", "time"):
        return {"cov": "HAC", "lags": int(random.integers(4))} | (
            {"time": "t"} if kind == "time" else {}
        )
    return {"cov": kind}


def draw_panel(seed):
    random = np.random.default_rng([seed, 2])
    rows = int(random.integers(20, 60))
    table, structures, variables, numbers = {}, set(), [], []
    absorbed, factors = _draw_effects(random, rows, table, structures)
    if random.random() < 0.4:
        codes, structure = columns.draw_factor(random, rows, factors)
        table["a"] = np.array(list("pqrstuvwxyz"), dtype=object)[codes]
        factors.append(codes)
        variables.append("a")
        structures.add(structure)
    for name in "xz"[: random.integers(1, 3)]:
        table[name], structure = columns.draw_number(random, rows, factors, numbers)
        numbers.append(table[name])
        variables.append(name)
        structures.add(structure)
    drawn = draw_formula(random, variables, [])
    exogenous = Formula(drawn.written, drawn.terms, drawn.intercept or bool(absorbed), drawn.offset)
    endogenous, instruments, values = [], [], []
    if random.random() < (0.4 if absorbed else 0.75):
        endogenous, instruments, values = _draw_instruments(
            random, rows, table, factors, numbers, exogenous.intercept, structures
        )
    table["y"], structure = columns.draw_response(random, rows, factors, numbers + values)
    structures.add(structure)
    table["o"] = random.integers(-8, 9, rows) / 4
    table["g"] = random.choice(2, rows, p=[0.7, 0.3])
    weight_kind = pick(random, {None: 6, "precision": 2.5, "frequency": 1.5})
    table["w"] = np.ones(rows)
    if weight_kind:
        table["w"] = np.ceil(columns.draw_weights(random, rows, weight_kind) * 8) / 8
        table["w"][random.random(rows) < random.choice([0, 0.1])] = 0
    robust = _draw_covariance(random, rows, table, bool(absorbed), weight_kind)
    if random.random() < 0.25:
        for name in table.keys() & set("xydpa"):
            if table[name].dtype.kind in "fO":
                gap = None if table[name].dtype == object else np.nan
                is_gap = np.random.default_rng([seed, ord(name)]).random(rows) < 0.04
                table[name] = np.where(is_gap, gap, table[name])
        structures.add("missing values")
    total = pick(random, {0: 70, 600: 10, 4000: 14, 60_000: 6})
    repeats = 1 + random.poisson(total / rows, rows) * (random.random(rows) < 0.9)
    return PanelCase(
        seed,
        exogenous,
        absorbed,
        endogenous,
        instruments,
        table,
        random.permutation(np.arange(rows).repeat(repeats)),
        weight_kind,
        robust,
        interface=pick(random, {"lm": 5, "merged": 3, "saved": 2}),
        grouped=random.random() < 0.12,
        structures=structures,
    )
