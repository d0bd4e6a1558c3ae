"""gramfit's side: a case through its interface, and the figures of the result."""

import numpy as np

import gramfit as gf
from differential.formulas import column_of


def fit_case(case, kind, folder):
    """A `Model`, or `Groups`."""
    names = [*map(column_of, case.formula.variables), *"yowkg"]
    data = {name: case.table[name][case.order] for name in names}
    robust = {"classical": {}, "CR1": {"cluster": "k"}}.get(kind, {"cov": kind})
    return fit_through(case, str(case.formula), data, robust, folder)


def fit_through(case, formula, data, robust, folder):
    """The fit through a case's interface. `robust` are the options for its covariance."""
    options = {"by": "g"} if case.grouped else {}
    if case.weight_kind:
        options |= {"weights": "w", "weight_kind": case.weight_kind}
    if case.interface == "merged" and not robust:
        result = _merged(case, formula, data, options)
    else:
        result = gf.lm(formula, data, **options, **robust)
    if case.interface == "saved":
        result.save(folder / "model.json")
        return gf.load(folder / "model.json")
    return result


def _merged(case, formula, data, options):
    """Three accumulators of consecutive rows, which may be empty, merged in any order."""
    random = np.random.default_rng([case.seed, 1])
    cuts = np.sort(random.integers(len(case.order) + 1, size=2))
    parts = [
        gf.Accumulator(formula, **options).update(
            {name: values[rows] for name, values in data.items()}
        )
        for rows in np.split(np.arange(len(case.order)), cuts)
    ]
    return sum(parts[index] for index in random.permutation(3)).fit()


def predictions(predictor, new_rows):
    figures = {"fit": predictor.predict(new_rows, unseen="nan")}
    for interval in ("confidence", "prediction"):
        _, low, high = predictor.predict(new_rows, interval, unseen="nan").T
        figures[interval] = (high - low) / 2
    return figures


def figures_of(model, new_rows, with_terms=True):
    members = ("names", "n", "rank", "aliased", "coef", "sse", "sst", "df_test")
    figures = {name: getattr(model, name) for name in (*members, "se", "cov", "t", "p")}
    figures |= {"f": [model.f], "vif": model.vif()}
    slopes = [name for name in model.names if name not in ("Intercept", *model.aliased)]
    if len(slopes) > 1 and model.sse:
        figures["test of the slopes"] = [model.test(", ".join(slopes)).statistic]
    for number in (1, 2, 3) if with_terms else ():
        table = model.anova(type=number)
        figures |= {f"type {number} {name}": table[name][:-1] for name in ("df", "ss", "f")}
    return figures | predictions(model, new_rows)


def figures_of_comparison(refit, model):
    table = gf.compare(refit, model)
    return {"df": table["df"][1:], "f": table["f"][1:]}


def figures_of_group(groups, key, new_rows):
    """What `Groups` gives for one group without making its model."""
    table = groups.coef_table()
    own = np.asarray(table["group"]) == key
    figures = {name: table[name][own] for name in ("coef", "se", "t", "p")}
    return figures | predictions(groups, new_rows | {"g": np.full(len(new_rows["o"]), key)})
