"""A table with two endogenous columns. R's figures in these tests are for its CSV."""

import numpy as np
import pandas as pd
import pytest


def market_table(rows=240):
    random = np.random.default_rng(14)
    x, z1, z2, z3, shock, *noises = random.normal(size=(8, rows))
    firm, year = random.integers(20, size=rows), np.arange(rows) % 12
    region, judge = random.integers(3, size=rows), random.integers(5, size=rows)
    d = z1 + 0.5 * z2 + 0.4 * judge + x + shock + noises[0] + firm / 10
    e = z2 - z3 + 0.5 * shock + noises[1]
    error = (shock + noises[2]) * np.exp(x / 3)
    columns = {"x": x, "z1": z1, "z2": z2, "z3": z3, "d": d, "e": e, "firm": firm, "year": year}
    columns |= {"y": 1 + x + 2 * d - e + region + firm / 5 + error, "took": z1 + shock > 0}
    columns |= {"region": np.array(list("abc"))[region], "judge": np.array(list("pqrst"))[judge]}
    return pd.DataFrame(columns | {"w": random.integers(1, 5, rows) / 2}).round(4)


@pytest.fixture(scope="session")
def market():
    return market_table()
