"""A refusal for size speaks of the sizes that the user gave."""

import numpy as np
import pandas as pd
import pytest

import gramfit as gf


def factors(**levels):
    i = np.arange(2 * max(levels.values()))
    return pd.DataFrame({name: i % count for name, count in levels.items()} | {"y": i % 7})


def test_two_large_factors():
    # 2²⁷ / 50,000 is 2,684, of which the response takes one.
    message = r"C\(a\). has 50,000 levels.* 2,683 other coefficients.*C\(b\). has 8,999"
    with pytest.raises(gf.DataError, match=message):
        gf.lm("y ~ C(a) + C(b)", factors(a=50_000, b=9_000))


def test_terms_that_are_too_wide_only_together():
    with pytest.raises(
        gf.DataError, match=r"3 terms have 11,998 coeff.*C\(b\). has the most, 6,499"
    ):
        gf.lm("y ~ C(a) + C(b) + C(c)", factors(a=7_000, b=6_500, c=5_500))


def test_hundreds_of_factors():
    with pytest.raises(gf.DataError, match="its 400 factors"):
        gf.fit(pd.DataFrame(np.tile([["p"], ["q"]], 400)), [1, 2])
