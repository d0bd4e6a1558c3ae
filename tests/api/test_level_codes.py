"""Labels keep their identity however the core holds them: in an array, hashed, or as text."""

import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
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


def _as_dictionary(texts, chunks):
    """Each chunk has a dictionary of its own, with an unused entry and repeated ones."""
    arrays = []
    for part in np.array_split(np.array(texts, object), chunks):
        entries, codes = np.unique(part, return_inverse=True)
        codes[::2] += len(entries) + 1
        arrays.append(pa.DictionaryArray.from_arrays(codes, [*entries, "unused", *entries]))
    return pa.chunked_array(arrays)


def _sharing_a_dictionary(texts):
    whole = pa.array(texts).dictionary_encode()
    return pa.chunked_array([whole[:5000], whole[5000:5001], whole[5001:]])


FORMS = {
    "objects": lambda texts: np.array(texts, object),
    "NumPy text": np.array,
    "Arrow text": pa.array,
    "polars text": pl.Series,
    "polars categories": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "pandas categories": pd.Categorical,
    "pandas categories of objects": lambda texts: pd.Categorical(pd.Index(texts, dtype=object)),
    "one dictionary": lambda texts: _as_dictionary(texts, 1),
    "several dictionaries": lambda texts: _as_dictionary(texts, 3),
    "a shared dictionary": _sharing_a_dictionary,
}


@pytest.mark.parametrize("last", ["cafe", "caf\xe9", "cafe\u0301"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_text_gives_the_same_groups(form, last):
    texts = [f"{'w' * (key % 3)}{key}" for key in _CLOSE] + ["caf\xe9", last]
    table = gf.lm("y ~ 1", {"g": FORMS[form](texts), "y": np.ones(len(texts))}, by="g").coef_table()
    expected = Counter(unicodedata.normalize("NFC", text) for text in texts)
    assert dict(zip(table["group"], table["n"], strict=True)) == expected


def test_a_key_is_one_level_across_tables(tmp_path):
    rows = pd.DataFrame({"g": _CLOSE, "y": 1.0})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    kinds = ["int16", "float64", "Int64", "category", "str"]
    tables = [*(rows.astype({"g": kind}) for kind in kinds), tmp_path / "rows.csv"]
    table = gf.lm("y ~ 1", iter(tables), by="g").coef_table()
    assert dict(zip(table["group"], table["n"], strict=True)) == Counter(_CLOSE.tolist() * 6)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_missing_text_is_no_level(gap):
    texts = np.array([gap, "a", "b", "a", gap] * 2000, object)
    for column in (texts, pd.Categorical(texts)):
        groups = gf.lm("y ~ 1", {"g": column, "y": np.ones(len(texts))}, by="g")
        assert groups.coef_table()["n"].tolist() == [4000, 2000]


def test_the_order_of_many_categories_is_kept():
    order = [f"level {number}" for number in _RANDOM.permutation(80)]
    for each in (order, order[::-1]):
        rows = {"g": pd.Categorical(order * 2, each), "y": np.arange(160.0)}
        assert list(gf.lm("y ~ g", rows).names[1:]) == [f"g[T.{level}]" for level in each[1:]]


@pytest.mark.parametrize(
    "formula", ["y ~ x + offset(z)", "y ~ 0 + x + z", "y ~ 1", "y ~ x + I(x^2)"]
)
def test_many_groups_predict_as_each_would_alone(formula):
    """Group 0 has a constant x, and in group 1 the terms cancel heavily."""
    group = _RANDOM.integers(40, size=2000)
    x, z, y = _RANDOM.normal(size=(3, 2000))
    x[group == 0] = 3
    z[group == 1] = x[group == 1] + 1e-7 * y[group == 1]
    x[::50] = np.nan
    rows = pd.DataFrame({"g": group, "x": x, "z": z, "y": y})
    groups = gf.lm(formula, rows, by="g")
    expected = np.empty(len(rows))
    for key, own in rows.groupby("g"):
        expected[own.index] = groups[key].predict(own)
    np.testing.assert_array_equal(groups.predict(rows), expected)


@pytest.mark.parametrize("options", [{"by": "g"}, {"cluster": "g"}])
def test_two_spellings_of_a_key_are_summed_as_one(options, tmp_path):
    keys = _RANDOM.integers(3000, size=60_000)
    rows = pl.DataFrame(
        {
            "g": keys,
            "x": _RANDOM.normal(size=len(keys)),
            "y": keys % 7 + np.sin(np.arange(len(keys))),
        }
    )
    spellings = [f"{key}.0" if row % 2 else str(key) for row, key in enumerate(keys)]
    rows.with_columns(g=pl.Series(spellings)).write_csv(tmp_path / "rows.csv")

    def errors(data, threads):
        return gf.lm("y ~ x", data, threads=threads, **options).coef_table()["se"]

    alone = errors(tmp_path / "rows.csv", 1)
    np.testing.assert_allclose(alone, errors(rows, 1), rtol=1e-11)
    for _ in range(5):
        np.testing.assert_array_equal(errors(tmp_path / "rows.csv", 4), alone)


def test_too_many_levels_are_refused_before_the_rest_is_read():
    def tables():
        for _ in range(20):
            a, b = _RANDOM.integers([[50_000], [9000]], size=(2, 150_000))
            yield {"y": np.ones(len(a)), "a": a, "b": b}
        pytest.fail("every row was read")

    with pytest.raises(gf.DataError, match=r"C\(b\). has at least 9,000 levels"):
        gf.lm("y ~ C(a) + C(b)", tables(), threads=1)
