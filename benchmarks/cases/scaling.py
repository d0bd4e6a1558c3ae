"""Folds, groups, levels and clusters, beside a peer or else a simpler job for gramfit itself."""

from functools import partial

import numpy as np
import pandas as pd

import gramfit as gf

from .. import data, peers
from ..case import Case, Job, coefficients, shape_name
from . import features, models
from .features import COLUMNS, FORMULA, ROWS


def cases(bench):
    def case(name, prepare, rows, *arguments):
        return Case(f"scaling/{name}", partial(prepare, bench.rows(rows), *arguments))

    def levels(*counts):
        return [bench.rows(count, at_least=6) for count in counts]

    for rows, columns in models.SHAPES:
        yield case(f"{shape_name(rows, columns)}, 5 folds", folds, rows, columns)
        yield case(f"{shape_name(rows, columns)}, 10 groups", ten_groups, rows, columns)
    yield case("327k x 119 booleans", booleans, 327_000, 119)
    yield case("10,000 groups, each model's coef", features.groups, ROWS, _each_coef)
    yield case("10,000 groups, all the coef", features.groups, ROWS, lambda fits: fits.coef.ravel())
    yield case("10,000 groups with a factor", groups_with, ROWS, " + C(level)", {})
    yield case("10,000 groups with ridge", groups_with, ROWS, "", {"alpha": 1.0})
    yield case("predicting 2M rows in 200,000 groups", group_predictions, ROWS)
    pair = levels(5000, 1000)
    yield case("factors of 5,000 and 1,000 levels", two_factors, ROWS, pair, None)
    yield case("factors of 5,000 and 1,000 levels, clustered", two_factors, ROWS, pair, "a")
    yield case("summary of 20,000 + 2,000 levels", summary, ROWS, levels(20_000, 2000))
    yield case("intervals for x * g, 2,000 levels", slope_intervals, ROWS, levels(2000))
    yield case("a:b with 100 x 50 cells", cell_means, ROWS, levels(100, 50))
    yield case("10M rows in 3M clusters", many_clusters, 10_000_000)


def _beside_plain_fit(X, y, ours):
    return Job(ours, {}, baseline=("gramfit's plain fit", lambda: coefficients(gf.fit(X, y))))


def folds(rows, columns):
    X, y = data.regression(rows, columns)
    return _beside_plain_fit(X, y, lambda: gf.Accumulator(folds=5).update(X, y).fit().se)


def ten_groups(rows, columns):
    X, y = data.regression(rows, columns)
    by = data.codes(rows, 10)
    return _beside_plain_fit(X, y, lambda: gf.fit(X, y, by=by).coef_table())


def booleans(rows, columns):
    flags = pd.get_dummies(data.codes(rows, columns + 1), prefix="is", drop_first=True)
    numbers, y = flags.astype("uint8"), data.regression(rows, 1)[1]
    return Job(
        lambda: coefficients(gf.fit(flags, y)),
        {},
        baseline=("gramfit on uint8", lambda: coefficients(gf.fit(numbers, y))),
    )


def _each_coef(fits):
    return np.concatenate([model.coef for model in fits.values()])


def groups_with(rows, terms, options):
    frame = features.grouped_frame(rows).with_columns(level=data.codes(rows, 4))
    return Job(
        lambda: gf.lm(FORMULA + terms, frame, by="group", **options).coef_table(),
        {},
        baseline=("gramfit's plain groups", lambda: gf.lm(FORMULA, frame, by="group").coef_table()),
    )


def group_predictions(rows):
    count = rows // 10
    frame = data.frame(*data.regression(rows, 1), group=np.arange(rows) % count).to_pandas()
    fits = gf.lm("y ~ x0", frame, by="group")
    lines = pd.DataFrame(fits.coef_table()["coef"].reshape(count, 2), columns=["a", "b"])

    def theirs():
        joined = frame.join(lines, on="group")
        return joined["a"] + joined["b"] * joined["x0"]

    return Job(lambda: fits.predict(frame), {"a pandas join": theirs})


def _with_levels(rows, counts):
    X, y = data.regression(rows, 1)
    random = np.random.default_rng(8)
    factors = [data.categorical(random.integers(count, size=rows)) for count in counts]
    return pd.DataFrame({"y": y, "x": X[:, 0], **dict(zip("ab", factors, strict=False))})


def two_factors(rows, counts, cluster):
    """pyfixest absorbs the factors, where gramfit gives each level a coefficient and its error."""
    frame = _with_levels(rows, counts)
    covariance = {"CRV1": cluster} if cluster else "iid"
    return Job(
        lambda: coefficients(gf.lm("y ~ x + a + b", frame, cluster=cluster))[1:2],
        {"pyfixest": lambda: features.feols("y ~ x | a + b", frame, vcov=covariance).coef()},
    )


def _beside_fit(formula, frame, ours):
    baseline = f"gramfit's fit of {formula}", lambda: coefficients(gf.lm(formula, frame))
    return Job(ours, {}, baseline=baseline)


def summary(rows, counts):
    frame, formula = _with_levels(rows, counts), "y ~ x + a + b"
    return _beside_fit(formula, frame, lambda: gf.lm(formula, frame).summary())


def slope_intervals(rows, counts):
    frame, formula = _with_levels(rows, counts), "y ~ x * a"
    return _beside_fit(formula, frame, lambda: gf.lm(formula, frame).predict(frame, "confidence"))


def cell_means(rows, counts):
    frame = _with_levels(rows, counts)
    return _beside_fit("y ~ a * b", frame, lambda: coefficients(gf.lm("y ~ a:b", frame)))


def many_clusters(rows):
    X, y = data.regression(rows, COLUMNS)
    design, clusters = peers.with_ones(X), data.codes(rows, 3 * rows // 10)

    def theirs():
        bread = np.linalg.inv(design.T @ design)
        residuals = y - design @ (bread @ (y @ design))
        scores = np.array([np.bincount(clusters, column * residuals) for column in design.T])
        count = np.count_nonzero(np.bincount(clusters))
        scale = count / (count - 1) * (rows - 1) / (rows - len(bread))
        return np.sqrt(scale * np.diag(bread @ (scores @ scores.T) @ bread))

    return Job(lambda: gf.fit(X, y, cluster=clusters).se, {"NumPy": theirs})
