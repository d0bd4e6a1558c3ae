"""Labels keep their identity however the core holds them: in an array, hashed, or as text."""

from collections import Counter

import numpy as np
import pytest

import gramfit as gf

_RANDOM = np.random.default_rng(5)
_CLOSE = _RANDOM.integers(-2000, 2000, 9000)
_EDGES = [-(2**63), -(2**63) + 2**48 - 1, -(2**63) + 2**48, -1, 0, 2**53, 2**53 + 1, 2**63 - 1]
KEYS = {
    "close": _CLOSE,
    "ascending": np.arange(9000) // 2,
    "descending": -np.arange(9000) // 2,
    "close, then far": np.concatenate([_CLOSE, [10**12], _CLOSE + 1000]),
    "far, then filled in": np.concatenate([np.tile([0, 30_000], 2000), np.arange(30_000)]),
    "scattered": np.tile(_RANDOM.integers(-(2**63), 2**63 - 1, 25_000), 2),
    "at the top": 2**63 - 1 - np.abs(_CLOSE),
    "edges": np.tile(_EDGES, 3),
    "unsigned": np.tile(np.array([0, 7, 2**63 - 1, 2**63, 2**64 - 1], np.uint64), 3),
    "numerals and words": np.array(["7", "07", "+7", "7.0", "-7", "-0", "0", "-", "7a"] * 3),
    "words": np.array([f"{'w' * (key % 19)}.{key}" for key in range(25_000)] * 2),
}


@pytest.mark.parametrize("step", [3000, 100_000])
@pytest.mark.parametrize("name", KEYS)
def test_each_key_is_one_group(name, step):
    keys = KEYS[name]
    parts = [keys[start : start + step] for start in range(0, len(keys), step)]
    groups = gf.lm("y ~ 1", iter([{"g": part, "y": np.ones(len(part))} for part in parts]), by="g")
    table = groups.coef_table()
    assert dict(zip(table["group"], table["n"], strict=True)) == Counter(keys.tolist())
