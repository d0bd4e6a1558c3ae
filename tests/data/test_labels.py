"""Each value has one label, and each label one value, whatever holds the rows."""

import io
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import gramfit as gf
from text_files import Pipe

CODES = ["250.1", "250.10", "038.9", "38.9", "V10", "E800"]
COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"


def stored(write):
    def store(frame, path):
        write(frame, path)
        return path

    return store


HOLDERS = {
    "pandas": lambda frame, _: frame,
    "dict": lambda frame, _: frame.to_dict("list"),
    "polars": lambda frame, _: pl.from_pandas(frame),
    "duckdb": lambda frame, _: duckdb.connect().from_arrow(pa.table(frame)),
    "list": lambda frame, _: [frame[: len(frame) // 2], frame[len(frame) // 2 :]],
    "csv": stored(lambda frame, path: frame.to_csv(path, index=False)),
    "parquet": stored(pd.DataFrame.to_parquet),
    "feather": stored(pd.DataFrame.to_feather),
}


@pytest.fixture(params=HOLDERS)
def hold(request, tmp_path):
    paths = (tmp_path / str(number) for number in range(100))
    return lambda **columns: HOLDERS[request.param](pd.DataFrame(columns), next(paths))


def means(model):
    return {
        name[name.index("[") + 1 : -1]: x for name, x in zip(model.names, model.coef, strict=True)
    }


def clustered_se_of_mean(y, clusters):
    totals = pd.Series(y - np.mean(y)).groupby(np.asarray(clusters)).sum()
    return np.sqrt((totals**2).sum() * len(totals) / (len(totals) - 1)) / len(y)


def test_codes_that_are_equal_as_numbers_stay_apart(hold):
    y = np.arange(12.0) ** 2
    expected = pytest.approx(dict(zip(CODES, (y[:6] + y[6:]) / 2, strict=True)))
    data = hold(g=CODES * 2, y=y)
    model = gf.lm("y ~ 0 + C(g)", data)
    assert means(model) == expected
    assert means(gf.Accumulator("y ~ 0 + C(g)").update(data).fit()) == expected
    assert {key: each.coef[0] for key, each in gf.lm("y ~ 1", data, by="g").items()} == expected
    assert_allclose(gf.lm("y ~ 1", data, cluster="g").se, clustered_se_of_mean(y, CODES * 2))
    assert_allclose(gf.lm("y ~ 1", data, where="g == '250.10'").coef, [25])
    assert_allclose(model.predict(hold(g=["250.10", "38.9", "038.9"])), [25, 45, 34])


def test_spellings_merge_in_a_file_of_nothing_but_numbers():
    model = gf.lm("y ~ 0 + C(g)", io.BytesIO(b"g,y\n1,1\n1.0,3\n02,5\nNA,9\n2,7\n"))
    assert means(model) == pytest.approx({"1": 2, "2": 6})


@pytest.mark.parametrize("open_text", [io.BytesIO, Pipe])
def test_a_late_word_makes_codes_of_all_the_numerals(open_text):
    text = b"g,y\n" + b"250.1,1\n250.10,2\n" * 100_000 + b"V10,4\n"
    expected = {"250.1": 1, "250.10": 2, "V10": 4}
    assert means(gf.lm("y ~ 0 + C(g)", open_text(text))) == pytest.approx(expected)


def test_a_late_word_separates_clusters_and_is_never_misnamed(tmp_path):
    g, y = ["7", "007"] * 200 + ["V10"], np.arange(401.0) % 2
    pd.DataFrame({"g": g, "y": y}).to_csv(path := tmp_path / "a.csv", index=False)
    assert_allclose(gf.lm("y ~ 1", path, cluster="g").se, clustered_se_of_mean(y, g))
    assert_allclose(gf.lm("y ~ 1", path, where="g != 'V10'").coef, [0.5])
    with pytest.raises(gf.DataError, match=r"a\.csv: column 'g' holds 'V10'.*first"):
        gf.lm("y ~ 1", path, where="g == '007'")


def test_a_word_in_a_later_file(tmp_path):
    (first := tmp_path / "a.csv").write_text("g,y\n7,1\n007,2\n")
    (second := tmp_path / "b.csv").write_text("g,y\n7,3\nV10,5\n")
    assert means(gf.lm("y ~ 0 + C(g)", tmp_path)) == pytest.approx({"007": 2, "7": 2, "V10": 5})
    total = gf.Accumulator("y ~ 0 + C(g)").update(first)
    with pytest.raises(gf.DataError, match=r"b\.csv: column 'g' holds 'V10'"):
        total.update(second)
    with pytest.raises(gf.DataError, match=r"both '7\.1' and '7\.10'"):
        total.update({"g": ["7.1", "7.10"], "y": [1, 2]})
    assert total.n == 2


def test_folders_that_are_equal_as_numbers_stay_apart(tmp_path):
    for y, code in enumerate(CODES[:4]):
        (tmp_path / f"g={code}").mkdir()
        (tmp_path / f"g={code}" / "a.csv").write_text(f"y\n{y}\n{y}\n")
    expected = dict(zip(CODES, range(4), strict=False))
    assert means(gf.lm("y ~ 0 + C(g)", tmp_path)) == pytest.approx(expected)


@pytest.mark.parametrize("term", ["g", "C(g)"])
def test_text_and_then_integers_is_refused(term, tmp_path):
    first, second = {"g": ["02134", "10001"] * 2, "y": [1, 2, 3, 4]}, tmp_path / "a.parquet"
    pd.DataFrame({"g": [2134], "y": [1]}).to_parquet(second)
    with pytest.raises(gf.DataError, match="same type"):
        gf.lm(f"y ~ {term}", [first, second])
    with pytest.raises(gf.DataError, match="same type"):
        gf.Accumulator(f"y ~ {term}").update(first).update(second)


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        ([1, 2], ["2", "3"], ["Intercept", "g"]),
        (["1", "2"], ["2", "?"], ["Intercept", "g[T.2]", "g[T.?]"]),
        (["1", "2"], [np.nan, np.nan], ["Intercept", "g[T.2]"]),
        ([None, None], ["1", "2"], ["Intercept", "g[T.2]"]),
        (pd.Categorical([1, 2]), [2, 3], ["Intercept", "g[T.2]", "g[T.3]"]),
    ],
)
def test_the_first_table_with_values_decides_the_kind(first, second, names):
    tables = [{"g": first, "y": [1, 2]}, {"g": second, "y": [4, 8]}]
    assert list(gf.lm("y ~ g", tables).names) == names
    assert list(gf.Accumulator("y ~ g").update(tables[0]).update(tables[1]).fit().names) == names


def test_composed_and_decomposed_labels_are_one(hold):
    data = hold(g=[COMPOSED, DECOMPOSED, "tea", "tea"], y=[1, 3, 5, 9])
    model = gf.lm("y ~ 0 + g", data)
    assert means(model) == pytest.approx({COMPOSED: 2, "tea": 7})
    assert_allclose(model.predict(hold(g=[DECOMPOSED, "tea", COMPOSED])), [2, 7, 2])
    assert_allclose(gf.lm("y ~ 1", data, by="g")[DECOMPOSED].coef, [2])
    assert_allclose(gf.lm("y ~ 1", data, cluster="g").se, [2.5])
    assert_allclose(gf.lm("y ~ 1", data, where=f"g == '{DECOMPOSED}'").coef, [2])
    assert str(model.test(f"g[{DECOMPOSED}] = 1")).endswith("t(2) = 0.63246, p = 0.5918")


def test_declared_levels_are_composed():
    g = pd.Categorical(["tea", DECOMPOSED, COMPOSED], [DECOMPOSED, "tea", COMPOSED])
    assert list(gf.lm("y ~ g", {"g": g, "y": [1, 2, 3]}).names) == ["Intercept", "g[T.tea]"]


@pytest.mark.parametrize("typed", [COMPOSED, DECOMPOSED])
def test_composed_and_decomposed_names_are_one(typed, hold):
    first = hold(**{COMPOSED: [1, 2, 3], "y": [1, 3, 2]})
    second = hold(**{DECOMPOSED: [4, 5, 3], "y": [5, 4, 3]})
    assert_allclose(gf.lm(f"y ~ {typed}", [first, second]).coef, [0.6, 0.8])
    one, other = (gf.Accumulator(f"y ~ {typed}").update(each) for each in (first, second))
    assert_allclose((one + other).fit().coef, [0.6, 0.8])
    assert_allclose(one.update(second).fit().predict(second), [3.8, 4.6, 3])


def test_an_instant_is_one_level_in_every_unit():
    instants = np.datetime64("2024-01-02T09:30:01.001") + np.arange(200).astype("m8[ms]")
    y = np.arange(200.0)
    tables = [{"t": instants.astype(f"M8[{unit}]"), "y": y} for unit in ("ms", "us", "ns")]
    tables.append({"t": pd.Categorical(tables[2]["t"]), "y": y})
    text = pd.DataFrame(tables[0]).to_csv().encode()
    for first in tables:
        model = gf.lm("y ~ 0 + C(t)", [first, *tables, io.BytesIO(text)])
        assert_allclose(model.coef, y, atol=1e-10)
        assert model.names[0] == "C(t)[2024-01-02 09:30:01.001000]"
    for instant in instants[:20]:
        assert gf.lm("y ~ 1", tables, where=f"t == '{instant}'").n == 4


@pytest.mark.parametrize("step", [1, 1000])
def test_nanoseconds_and_their_text_are_one_level(step):
    ticks = np.random.default_rng(0).integers(-(2**62), 2**62, 500) // step * step
    frame = pd.DataFrame({"t": ticks.astype("M8[ns]"), "y": np.arange(500)})
    strided = {"t": np.repeat(frame["t"].to_numpy(), 2)[::2], "y": frame["y"]}
    assert len(gf.lm("y ~ 1", [frame, strided, io.BytesIO(frame.to_csv().encode())], by="t")) == 500


def test_instants_a_microsecond_apart_are_two_groups():
    instants = np.datetime64("2024-01-02T09:30:01.000001") + np.arange(50).astype("m8[us]")
    groups = gf.lm("y ~ 1", {"t": np.tile(instants, 2), "y": np.arange(100)}, by="t")
    assert list(groups) == instants.tolist()


@pytest.mark.parametrize("words", [("true", "false"), ("TRUE", "FALSE"), ("T", "F"), (True, False)])
def test_booleans_have_one_name(words, hold):
    data = hold(g=list(words) * 2, y=[5, 1, 7, 3])
    model = gf.lm("y ~ g", [data, io.BytesIO(b"g,y\nTrue,6\nfalse,2\n"), {"g": [True], "y": [6]}])
    assert list(model.names) == ["Intercept", "g[T.True]"]
    assert_allclose(model.coef, [2, 4])


@pytest.mark.parametrize("encode", [pd.Categorical, lambda x: pa.array(x).dictionary_encode()])
def test_categories_that_are_booleans_have_that_name_too(encode):
    tables = [{"g": encode(["true", "false"]), "y": [5, 1]}, io.BytesIO(b"g,y\nTRUE,7\nFALSE,3\n")]
    assert means(gf.lm("y ~ 0 + g", tables)) == pytest.approx({"False": 2, "True": 6})


def test_marks_for_missing_among_whole_numbers_are_not_levels(hold):
    model = gf.lm("y ~ 0 + C(g)", hold(g=["1", "NA", "10", "2", "?", ""], y=range(6)))
    assert means(model) == pytest.approx({"1": 0, "2": 3, "10": 2})


def test_a_mark_for_missing_does_not_merge_the_codes_of_a_frame():
    model = gf.lm("y ~ 0 + C(g)", {"g": ["250.1", "250.10", "?"], "y": [1, 2, 3]}, na_values="?")
    assert means(model) == pytest.approx({"250.1": 1, "250.10": 2})


def test_a_late_word_makes_text_of_booleans(hold):
    data = hold(g=["true", "false"] * 20_000 + ["maybe"], y=[1, 2] * 20_000 + [4])
    assert means(gf.lm("y ~ 0 + g", data)) == pytest.approx({"true": 1, "false": 2, "maybe": 4})


@pytest.mark.parametrize(
    "pattern",
    [
        *("{}.5°C", "{}°C", "{} km/h", "{} mg/L", "{}0 sq ft", "{} kg", "{}kg", "{} m", "{} m²"),
        *("{} µg", "{}\u00a0%", "US${}", "{},50 €", "–{}.5 °C", "{}.5 l"),
    ],
)
def test_measurements_are_numbers_unless_they_are_declared_levels(pattern, hold):
    values = [pattern.format(number) for number in (1, 2, 3, 1, 2, 3)]
    data = hold(x=values, y=[1, 2, 3, 3, 4, 5])
    slope = 0.1 if "0 sq" in pattern else -1 if pattern.startswith("–") else 1
    assert_allclose(gf.lm("y ~ x", data).coef[1], slope)
    assert_allclose(gf.lm("y ~ 0 + C(x)", data).coef, [2, 3, 4])


def test_many_numbers_before_one_word_are_measurements(hold):
    def table(count):
        return hold(x=[f"{n} furlongs" for n in range(count)] * 30, y=range(30 * count))

    assert gf.lm("y ~ x", table(21)).names == ["Intercept", "x"]
    assert gf.lm("y ~ x", table(20)).rank == 20


@pytest.mark.parametrize(
    "labels",
    [
        *(["3G", "4G", "5G"], ["1BR", "2BR", "3BR"], ["1st", "2nd", "3rd"], ["18-24", "25-34"]),
        *(["36 months", "60 months"], ["1-5%", "6-9%"], ["12 N/A", "13 N/A"], ["USD1", "USD2"]),
        [f"{row}{seat}" for row in range(1, 30) for seat in "ACF"],
    ],
    ids=lambda labels: labels[0],
)
def test_labels_with_digits_are_levels(labels, hold):
    assert set(means(gf.lm("y ~ 0 + g", hold(g=labels * 2, y=[1, 2] * len(labels))))) == set(labels)


@pytest.mark.parametrize(
    ("pattern", "coef"),
    [("–{}.5", [0.2, -0.8]), ("−{}.5", [0.2, -0.8]), ("{},5", [0.2, 0.8])],
)
def test_numbers_in_other_spellings_are_numbers(pattern, coef, hold):
    data = hold(x=[pattern.format(number) for number in range(1, 6)], y=[1, 3, 2, 5, 4])
    assert_allclose(gf.lm("y ~ x", data).coef, coef)


@pytest.mark.parametrize("name", ["codes_text", "codes_mixed", "codes_csv"])
def test_sums_from_format_version_1_take_new_rows_into_their_levels(name, hold):
    model = gf.load(Path(__file__).parents[1] / "saved" / "version1" / f"{name}.json")
    codes = {
        "codes_text": ["007", "7", "038.9", "250.10", "250.1", "007"],
        "codes_mixed": ["007", "012", "038.9", "250.10", "V10", "007"],
        "codes_csv": ["007", "012", "0389", "02501", "010", "007"],
    }[name]
    rows = hold(code=codes * 3, x=np.arange(18) % 5, y=np.arange(18) ** 2 % 7)
    twice = model.accumulator().update(rows, allow_repeats=True).fit()
    assert (twice.names, twice.n) == (model.names, 36)
    assert_allclose(twice.predict(rows), model.predict(rows), rtol=1e-12)
