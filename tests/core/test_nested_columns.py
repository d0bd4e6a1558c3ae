"""Large interactions are solved by level or by cell. The textbook formulas must not tell."""

import numpy as np
import pandas as pd
import pytest

import gramfit as gf
from exact import ExactFit
from support import close

LEVELS = 60


def make_rows(trouble=""):
    random = np.random.default_rng(0)
    count = 2400
    rows = pd.DataFrame(
        {
            "g": random.integers(LEVELS, size=count),
            "h": random.integers(3, size=count),
            "k": random.integers(45, size=count),
            "firm": random.integers(400, size=count),
            "x": random.normal(3, size=count),
            "z": random.normal(size=count),
            "w": random.uniform(0.5, 2, count),
        }
    )
    if trouble == "constants":
        rows.loc[rows.g.isin([7, 30]), "x"] = 2.5
        rows.loc[rows.g == 9, "x"] = 0
        rows.loc[(rows.g == 11) & (rows.h == 1), "h"] = 2
    if trouble == "baseline":
        rows.loc[rows.g == 0, ["x", "h"]] = 1.5, 0
    if trouble == "cells":  # the last cells are empty, and each has one z
        rows.loc[rows.g == LEVELS - 1, "h"] = 0
        rows["z"] = np.cos(rows.g * rows.h)
    noise = random.normal(size=count) * (1 + rows.g % 4)
    return rows.assign(y=np.sin(rows.g) * rows.x + rows.z + noise)


def column(name, rows):
    values = np.ones(len(rows))
    for part in name.split(":") if name != "Intercept" else ():
        level = part.partition("[")[2].strip("T.]")
        values = values * (rows[part[2]] == int(level) if level else rows[part]).to_numpy()
    return values


class Textbook:
    def __init__(self, names, rows, cov):
        root = np.sqrt(rows.w.to_numpy())
        self.design = np.column_stack([column(name, rows) for name in names])
        whole, y = self.design * root[:, None], rows.y.to_numpy() * root
        basis, self.kept = np.empty((len(rows), 0)), []
        for j, values in enumerate(whole.T):
            rest = values - basis @ (basis.T @ values)
            if np.linalg.norm(rest) > 1e-8:
                basis = np.column_stack((basis, rest / np.linalg.norm(rest)))
                self.kept.append(j)
        inverse = np.linalg.pinv(whole[:, self.kept])
        self.coef = inverse @ y
        residuals = y - whole[:, self.kept] @ self.coef
        n, df = len(y), len(y) - len(self.kept)
        self.sse = residuals @ residuals
        if cov == "classical":
            scores = inverse * np.sqrt(self.sse / df)
        elif cov == "HC3":
            scores = inverse * residuals / (1 - np.sum(basis**2, axis=1))
        else:
            sums = pd.DataFrame((inverse * residuals).T).groupby(rows.firm.to_numpy()).sum()
            scores = sums.to_numpy().T * np.sqrt(len(sums) / (len(sums) - 1) * (n - 1) / df)
        self.cov = scores @ scores.T

    def wald(self, columns):
        chosen = np.isin(self.kept, columns)
        coef = self.coef[chosen]
        return coef @ np.linalg.solve(self.cov[np.ix_(chosen, chosen)], coef)


@pytest.mark.parametrize(
    ("terms", "trouble", "cov"),
    [
        ("x * C(g) + z", "", "HC3"),
        ("x * C(g) + z", "constants", "classical"),
        ("x * C(g) + z", "baseline", "HC3"),
        ("0 + C(g) + C(g):x + C(g):z", "constants", "HC3"),
        ("C(g) * C(h) + x", "constants", "HC3"),
        ("C(h) * C(g) + x * C(g)", "baseline", "CR1"),
        ("x * C(g) + C(k)", "constants", "HC3"),
        ("x * C(g) + C(k)", "", "CR1"),
        ("x + C(g) + C(k)", "", "HC3"),
        ("C(g):C(h)", "", "HC3"),
        ("x + C(g):C(h)", "cells", "HC3"),
        ("0 + x + C(g):C(h)", "cells", "CR1"),
        ("x + z + C(g):C(h)", "cells", "classical"),
        ("0 + C(k) + C(g):C(h)", "constants", "CR1"),
        ("C(k) + C(g):C(h) + C(h):x", "constants", "HC3"),
    ],
)
def test_against_the_textbook(terms, trouble, cov, tmp_path):
    rows = make_rows(trouble)
    options = {"cluster": "firm"} if cov == "CR1" else {"cov": cov}
    model = gf.lm(f"y ~ {terms}", rows, weights="w", **options)
    book = Textbook(model.names, rows, cov)
    assert np.flatnonzero(~np.isnan(model.coef)).tolist() == book.kept
    close(model.coef[book.kept], book.coef, absolute=1e-11)
    close(model.sse, book.sse, 11)
    close(model.cov[np.ix_(book.kept, book.kept)], book.cov, absolute=1e-10)
    slopes = [j for j in book.kept if model.names[j] != "Intercept"]
    close(model.f, book.wald(slopes) / len(slopes))
    design = book.design[:, book.kept]
    model.save(tmp_path / "model.json")
    for each in model, gf.load(tmp_path / "model.json"):
        close(each.se[book.kept], np.sqrt(book.cov.diagonal()))
        fit, low, high = each.predict(rows, "confidence").T
        close(fit, design @ book.coef, absolute=1e-11)
        errors = np.sqrt(np.sum(design @ book.cov * design, axis=1))
        close((high - low) / 2, errors * model.test(f"`{model.names[1]}` = 0").critical())


def test_robust_tests_of_terms():
    rows = make_rows()
    model = gf.lm("y ~ x * C(g) + z", rows, weights="w", cov="HC3")
    book = Textbook(model.names, rows, "HC3")
    x, z = [model.names.index("x")], [model.names.index("z")]
    slopes = [j for j, name in enumerate(model.names) if ":" in name]
    levels = [j for j, name in enumerate(model.names) if name[0] == "C" and j not in slopes]
    given = book.wald(slopes)
    expected = [
        book.wald(x + slopes) - given,
        (book.wald(levels + slopes) - given) / (LEVELS - 1),
        book.wald(z),
        given / (LEVELS - 1),
    ]
    close(model.anova(type=2)["f"][:-1], expected)


@pytest.mark.parametrize(("singletons", "is_defined"), [(1, True), (3, False)])
def test_the_robust_f_test_with_levels_of_one_row(singletons, is_defined):
    rows = make_rows()
    rows.loc[: singletons - 1, "g"] = LEVELS + np.arange(singletons)
    model = gf.lm("y ~ x + z + C(g)", rows, cov="HC0")
    design = np.column_stack([column(name, rows) for name in model.names])
    scores = (np.linalg.pinv(design) * (rows.y.to_numpy() - design @ model.coef))[1:]
    assert (np.linalg.matrix_rank(scores, 1e-10) == len(scores)) == is_defined
    roots = np.linalg.lstsq(scores, model.coef[1:])[0]
    close(model.f, roots @ roots / len(scores) if is_defined else np.nan)


@pytest.mark.parametrize("offset", [0, 2e4, 1e8])
def test_a_line_through_two_rows_has_no_hc3_errors(offset):
    rows = make_rows()
    rows.loc[:39, "g"] = LEVELS + np.arange(40) // 2
    model = gf.lm("y ~ 0 + C(g) + C(g):x", rows.assign(x=rows.x + offset), cov="HC3")
    assert np.isnan(model.se).tolist() == 2 * ([False] * LEVELS + [True] * 20)
    rows.loc[:1, "g"] = -1
    contrasts = gf.lm("y ~ x * C(g)", rows.assign(x=rows.x + offset), cov="HC3")
    assert np.isnan(contrasts.se).all()


def test_a_slope_that_a_level_never_showed_is_not_predicted():
    model = gf.lm("y ~ x * C(g)", make_rows("constants"))
    new = pd.DataFrame({"g": [7, 7, 9, 9, 8], "x": [2.5, 3, 0, 1, 99]})
    assert np.isnan(model.predict(new, unseen="nan")).tolist() == [False, True, False, True, False]


@pytest.mark.parametrize("terms", ["C(g):C(h)", "0 + C(g):C(h)"])
def test_cells_are_predicted_by_their_means_unless_they_are_empty(terms):
    rows = make_rows("cells")
    means = rows.groupby(["g", "h"]).y.mean().unstack().melt(ignore_index=False).reset_index()
    assert means.value.isna().sum() == 2
    close(gf.lm(f"y ~ {terms}", rows).predict(means, unseen="nan"), means.value.to_numpy(), 12)


def test_slopes_far_from_the_origin_keep_their_digits():
    rows = make_rows()
    rows.x += 1e7
    model = gf.lm("y ~ 0 + C(g) + C(g):x", rows, cov="HC0")
    for level in 0, 37:
        own = rows[rows.g == level]
        exact = ExactFit(own.x, own.y.to_numpy())
        close(model.coef[level::LEVELS], exact.coef, 12)
        close(model.se[level::LEVELS], exact.sandwich_errors())
