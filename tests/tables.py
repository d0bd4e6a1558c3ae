"""One table with every kind of column, and its least squares by NumPy."""

import numpy as np
import pandas as pd

FORMULA = "y ~ x + count + city + flag + day"
NAMES = ["Intercept", "x", "count", "city[T.Oslo]", "city[T.Rome]", "flag[T.True]", "day"]


def sales(rows=500, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": random.normal(size=rows),
            "count": random.integers(0, 50, rows),
            "city": random.choice(["Rome", "Bern", "Oslo"], rows),
            "flag": random.random(rows) < 0.4,
            "day": np.datetime64("2024-01-01") + random.integers(0, 300, rows).astype("m8[D]"),
        }
    )
    frame["y"] = design(frame) @ [-190, 2, 0.1, 1, -1, 0.5, 0.01] + random.normal(size=rows)
    frame.loc[3::17, "x"] = np.nan
    frame.loc[5::29, "city"] = None
    return frame


def design(frame):
    days = (frame["day"] - pd.Timestamp("1970-01-01")).dt.days
    cities = [frame["city"] == city for city in ("Oslo", "Rome")]
    columns = [np.ones(len(frame)), frame["x"], frame["count"], *cities, frame["flag"], days]
    return np.column_stack(columns).astype(float)


def assert_fits(model, frame):
    """`model` is FORMULA on `frame`."""
    kept = frame.dropna()
    matrix = design(kept)
    means = np.append(0, matrix[:, 1:].mean(axis=0))
    coef, (sse,), *_ = np.linalg.lstsq(matrix - means, kept["y"])
    coef[0] -= means @ coef
    assert [name.lower() for name in model.names] == [name.lower() for name in NAMES]
    assert (model.n, model.n_dropped) == (len(kept), len(frame) - len(kept))
    np.testing.assert_allclose([*model.coef, model.sse], [*coef, sse], rtol=1e-9)


def least_squares(X, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]).astype(float), y)[0]
