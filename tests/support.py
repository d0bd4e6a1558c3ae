"""Data and ways of fitting that the model's tests share."""

import pickle

import numpy as np
import pandas as pd

import gramfit as gf

X5 = [1, 2, 3, 4, 5]
Y5 = [1, 3, 2, 5, 4]
WEIGHTS5 = [2, 1, 3, 1, 2]


def close(actual, expected, digits=9, absolute=0.0):
    np.testing.assert_allclose(actual, expected, rtol=10.0**-digits, atol=absolute)


def same_bits(one, other):
    np.testing.assert_array_equal(one, other)


def same_fit(one, other, digits=10):
    assert one.names == other.names
    for name in ("coef", "se", "n", "df_resid", "sse", "sst", "r2", "f", "loglik"):
        close(getattr(one, name), getattr(other, name), digits)


def make_table(rows=300, seed=0):
    """Unbalanced factors, noise that grows with `b`, and an effect for each `firm`."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "a": random.normal(5, 2, rows),
            "b": random.uniform(1, 4, rows),
            "c": random.normal(size=rows),
            "g": random.choice(["u", "v", "w"], rows, p=[0.5, 0.3, 0.2]),
            "h": random.choice(["p", "q"], rows, p=[0.6, 0.4]),
            "firm": random.integers(0, 20, rows),
            "w": random.uniform(0.5, 3, rows),
            "count": random.integers(1, 4, rows),
        }
    )
    noise = table.b * random.normal(size=rows) + random.normal(size=20)[table.firm]
    return table.assign(y=1 + 2 * table.a - table.b + (table.g == "v") * table.a + noise)


class Interface:
    """Fits `y` on the other columns through one of the public ways in. Weights are column `w`."""

    ON_ARRAYS = ("arrays", "frame as X", "array accumulator", "several responses")
    ON_TABLES = ("dict", "csv", "parquet", "merged", "group", "saved", "pickled")

    def __init__(self, name, solver, folder):
        self.name, self.solver, self.folder = name, solver, folder

    def __call__(self, formula=None, *, intercept=True, alpha=None, cov=None, **arguments):
        options = {k: arguments.pop(k) for k in ("weight_kind", "missing") if k in arguments}
        table = pd.DataFrame(arguments)
        predictors = [name for name in table if name not in ("y", "w")]
        options |= {"solver": self.solver}
        solving = {"alpha": alpha, "cov": cov}
        if self.name in self.ON_ARRAYS:
            return self._arrays(table, predictors, options | {"intercept": intercept}, solving)
        formula = formula or "y ~ " + " + ".join(predictors) + ("" if intercept else " - 1")
        options["weights"] = "w" if "w" in table else None
        return self._tables(formula, table, options, solving)

    def new_rows(self, **columns):
        """Rows for `predict`, in the form that suits this interface."""
        if self.name in self.ON_ARRAYS and self.name != "frame as X":
            return np.column_stack(list(columns.values()))
        return columns

    def _arrays(self, table, predictors, options, solving):
        X, y = table[predictors].to_numpy(), table.y.to_numpy()
        weights = table.w.to_numpy() if "w" in table else None
        if self.name == "array accumulator":
            accumulator = gf.Accumulator(**options)
            for part in (slice(0, 1), slice(1, 1), slice(1, None)):
                accumulator.update(
                    X[part], y[part], weights=weights if weights is None else weights[part]
                )
            return accumulator.fit(**solving)
        options = options | solving | {"weights": weights}
        if self.name == "several responses":
            return gf.fit(X, np.column_stack((np.arange(len(y)) % 3, y)), **options)["y1"]
        return gf.fit(X if self.name == "arrays" else table[predictors], y, **options)

    def _tables(self, formula, table, options, solving):
        if self.name == "merged":
            first, second = (gf.Accumulator(formula, **options) for _ in range(2))
            return (second.update(table[2:]) + first.update(table[:2])).fit(**solving)
        options = options | solving
        if self.name == "group":
            both = pd.concat(
                (table.assign(k="other", y=table.y[::-1].values), table.assign(k="it"))
            )
            return gf.lm(formula, both, by="k", **options)["it"]
        data = self.folder / f"rows.{self.name}"
        if self.name == "csv":
            table.astype({k: float for k in table if table[k].dtype.kind == "f"}).to_csv(
                data, index=False
            )
        elif self.name == "parquet":
            table.to_parquet(data)
        else:
            data = {name: table[name].to_numpy() for name in table}
        model = gf.lm(formula, data, **options)
        if self.name == "saved":
            model.save(self.folder / "model.json")
            return gf.load(self.folder / "model.json")
        return pickle.loads(pickle.dumps(model)) if self.name == "pickled" else model
