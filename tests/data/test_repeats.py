"""A file's rows count once, whatever has become of the file."""

import gzip
import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gramfit as gf

FORMULA = "y ~ x + g + day + flag"
SIZES = [5, 40, 300, 60_000]
CODES = (
    b"code,x,y\n007,0,0\n012,1,1\n0389,2,4\n02501,3,2\n010,4,2\n007,0,4\n"
    b"007,1,1\n012,2,0\n0389,3,1\n02501,4,4\n010,0,2\n007,1,2\n007,2,4\n"
    b"012,3,1\n0389,4,0\n02501,0,1\n010,1,4\n007,2,2\n"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(rows, seed=0):
    """Its first rows are the same at every length."""
    draws = np.random.default_rng(seed).integers(100_000, 999_999, (rows, 3))
    return pd.DataFrame(
        {
            "x": draws[:, 0] / 1000,
            "y": draws[:, 1] / 1000,
            "g": np.array(["a", "b", "c"])[draws[:, 2] % 3],
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(draws[:, 2] % 50, "D"),
            "flag": draws[:, 2] % 2 == 0,
        }
    )


def write(frame, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if name.endswith(".parquet"):
        frame.iloc[:, ::-1].to_parquet(name, index=False, row_group_size=25_000)
    else:
        frame.to_csv(name, index=False)
    return name


def started(name, formula=FORMULA):
    gf.Accumulator(formula).update(name).save("sums.json")
    return gf.load("sums.json")


def assert_repeat(accumulator, name):
    before = accumulator.n
    with pytest.raises(gf.DataError, match="has been added already"):
        accumulator.update(name)
    with pytest.raises(gf.DataError, match="has been added already"):
        accumulator + gf.Accumulator(accumulator.formula).update(name)
    assert accumulator.update(name, skip_repeats=True).n == before


def assert_refused(accumulator, name):
    before = accumulator.n
    for skip in (False, True):
        with pytest.raises(gf.DataError, match="count twice"):
            accumulator.update(name, skip_repeats=skip)
    assert accumulator.n == before


@pytest.mark.parametrize("rows", SIZES)
def test_a_repeat_under_any_name_or_format(rows):
    accumulator = started(write(table(rows), "a.csv"))
    shutil.copy("a.csv", "copy.csv")
    Path("a.csv.1.gz").write_bytes(gzip.compress(Path("a.csv").read_bytes(), 1))
    os.rename("a.csv", "renamed.csv")
    for name in ("renamed.csv", "copy.csv", "a.csv.1.gz", write(table(rows), "a.parquet")):
        assert_repeat(accumulator, name)
    if rows > 5:
        assert_repeat(accumulator, write(table(rows), "archive/other.parquet"))
    assert accumulator.update("copy.csv", allow_repeats=True).n == 2 * rows


@pytest.mark.parametrize("rows", SIZES)
@pytest.mark.parametrize(("column", "where"), [("y", 0), ("x", 0.37), ("flag", 0.999)])
def test_a_corrected_cell(rows, column, where):
    frame = table(rows)
    frame.loc[int(where * rows), ["x", "y"]] = 111.111
    accumulator = started(write(frame, "a.csv"))
    status = os.stat("a.csv")
    row = int(where * rows)
    frame.loc[row, column] = not frame.flag[row] if column == "flag" else 111.112
    write(frame, "a.csv")
    os.utime("a.csv", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert_refused(accumulator, "a.csv")
    if rows > 5:
        assert_refused(accumulator, write(frame, "b.parquet"))


@pytest.mark.parametrize("rows", SIZES[:3])
@pytest.mark.parametrize("name", ["a.parquet", "a.csv.gz"])
def test_a_file_rewritten_longer(rows, name):
    for first in ("a.csv", name):
        accumulator = started(write(table(rows), first))
        for longer in (rows + 1, 30 * rows):
            assert_refused(accumulator, write(table(longer), name))


def test_exports_that_overlap_or_are_sorted_anew():
    frame = table(3000)
    accumulator = started(write(frame[500:2500], "a.csv"))
    for rows in (frame[1000:], frame[:2000], frame, frame[500:2500].sort_values("x")):
        assert_refused(accumulator, write(rows, "b.parquet"))
        with pytest.raises(gf.DataError, match="count twice"):
            accumulator + gf.Accumulator(FORMULA).update("b.parquet")
    assert accumulator.update(write(frame[2500:], "b.parquet")).n == 2500


@pytest.mark.parametrize("width", [3, 20])
def test_the_layout_and_the_type_of_numbers_do_not_matter(width):
    matrix = np.random.default_rng(0).integers(-500, 500, (700, width))
    np.save("rows.npy", matrix.astype(float))
    formula = "x0 ~ " + " + ".join(f"x{j}" for j in range(1, width))
    accumulator = started("rows.npy", formula)
    np.save("columns.npy", np.asfortranarray(matrix.astype(np.int32)))
    assert_repeat(accumulator, "columns.npy")
    changed = matrix.astype(float)
    changed[400, -1] += 1e-9
    np.save("changed.npy", changed)
    assert_refused(accumulator, "changed.npy")


@pytest.mark.parametrize("rows", [1, 5, 300])
def test_an_old_name_with_new_rows(rows):
    accumulator = gf.Accumulator(FORMULA)
    for night in range(20):
        accumulator.update(write(table(rows, night), "latest.csv"), skip_repeats=True)
    assert accumulator.n == 20 * rows


@pytest.mark.parametrize("rows", [1, 5, 300])
def test_equal_files_in_different_partitions(rows):
    for key in "abc":
        write(table(rows), f"lake/shop={key}/part.csv")
    accumulator = gf.Accumulator("y ~ x").update("lake/shop=a")
    assert accumulator.update("lake", skip_repeats=True).n == 3 * rows


@pytest.mark.parametrize("name", ["latest.csv", "{}.csv"])
@pytest.mark.parametrize("shared", ["first row", "zeros", "flat response", "coin"])
def test_files_that_merely_look_alike(shared, name):
    accumulator = gf.Accumulator("y ~ x")
    for night in range(10):
        frame = table(1000, night)[["x", "y"]]
        if shared == "first row":
            frame.loc[0] = 1.5
        elif shared == "zeros":
            frame.loc[:900] = 0
        elif shared == "flat response":
            frame.loc[:900, "y"], frame["x"] = 0, frame.index
        else:
            frame["x"], frame["y"] = 1, frame.y > 550
        accumulator.update(write(frame, name.format(night)), skip_repeats=True)
    assert accumulator.n == 10_000


def test_small_files_that_differ_outside_the_model():
    accumulator = gf.Accumulator("y ~ x")
    for day in range(3):
        frame = pd.DataFrame({"day": day, "x": [1, 2, 3, 4, 5], "y": [1, 3, 2, 5, 4]})
        accumulator.update(write(frame, f"{day}/data.csv"), skip_repeats=True)
        accumulator.update(write(frame[["x", "y"]][:1], f"{day}.csv"), skip_repeats=True)
    assert accumulator.n == 18
    os.rename("2.csv", "two.csv")
    assert_repeat(accumulator, "two.csv")


def test_rankings_of_the_same_items():
    accumulator = gf.Accumulator("y ~ x")
    for race in range(5):
        frame = pd.DataFrame({"x": range(20), "y": np.random.default_rng(race).permutation(20)})
        accumulator.update(write(frame, f"{race}.csv"), skip_repeats=True)
    assert accumulator.n == 100


def test_a_file_that_starts_with_zeros_is_known_again():
    frame = table(1000)[["x", "y"]]
    frame.loc[:500] = 0
    accumulator = started(write(frame, "a.csv"), "y ~ x")
    assert_repeat(accumulator, write(frame, "b.csv"))
    assert_repeat(accumulator, write(frame, "a.parquet"))
    assert_refused(accumulator, write(pd.concat([frame, frame[:1]]), "c.parquet"))


def test_a_header_alone_may_grow():
    accumulator = started([write(table(5), "a.csv"), write(table(0), "b.csv")])
    assert accumulator.update(write(table(5, 1), "b.csv")).n == 10


def test_repeats_within_one_update():
    frames = table(40), table(40, 1)
    names = [write(frames[0], "a.csv"), write(frames[0], "b.parquet"), write(frames[1], "c.csv")]
    for data in (names, iter(names)):
        with pytest.raises(gf.DataError, match=r"b\.parquet.*as 'a\.csv'"):
            gf.Accumulator(FORMULA).update(data)
    accumulator = gf.Accumulator(FORMULA).update(names, skip_repeats=True)
    assert accumulator.files == ["a.csv", "c.csv"]
    np.testing.assert_allclose(accumulator.fit().coef, gf.lm(FORMULA, pd.concat(frames)).coef)


def test_skipping_repeats_while_allowing_overlap():
    accumulator = started(write(table(40), "a.csv"))
    names = [write(table(40), "b.parquet"), write(table(50), "a.csv")]
    assert accumulator.update(names, skip_repeats=True, allow_repeats=True).n == 90


def test_a_repeat_is_read_only_once():
    accumulator = started(write(table(40), "a.csv"))
    accumulator.update(write(table(40), "b.parquet"), skip_repeats=True)
    # An iterator cannot be read again, so only a file that is known unread can be passed over.
    assert accumulator.update(iter(["a.csv", "b.parquet"]), skip_repeats=True).n == 40


def test_what_a_generator_reads_for_itself_is_not_recorded():
    model = gf.lm("y ~ x", write(table(40), "a.csv"))

    def pieces():
        for _ in range(2):
            yield {"x": np.arange(40.0), "y": model.predict("a.csv")}

    assert gf.Accumulator("y ~ x").update(pieces()).files == []


def test_a_model_knows_the_rows_of_its_files():
    model = gf.lm("log(y) ~ x", write(table(300), "a.csv"), cluster="g")
    accumulator = pickle.loads(pickle.dumps(model)).accumulator()
    assert_repeat(accumulator, write(table(300), "b.parquet"))


def test_files_read_by_dask():
    from distributed import Client

    names = [write(table(rows, rows), f"lake/k={rows}/a.csv") for rows in (40, 60_000)]
    with Client(processes=False, n_workers=1, dashboard_address="127.0.0.1:0") as client:
        accumulator = gf.Accumulator("y ~ x + k").update("lake", client=client)
        assert accumulator.update("lake", client=client, skip_repeats=True).n == 60_040
    assert accumulator.files == names
    assert_repeat(accumulator, write(table(40, 40), "lake/k=40/b.parquet"))
    assert_refused(accumulator, write(table(60_001, 60_000), "lake/k=60000/b.parquet"))


def test_the_record_is_small_at_any_length():
    started(write(table(60_000), "a.csv"))
    assert len(json.dumps(json.loads(Path("sums.json").read_text())["files"])) < 1000


def test_version_1_knows_its_files():
    saved = Path(__file__).parents[1] / "saved" / "version1" / "accumulator_files.json"
    Path("codes.csv").write_bytes(CODES)
    with pytest.raises(gf.DataError, match="has been added already"):
        gf.load(saved).update("codes.csv")
    assert gf.load(saved).update("codes.csv", skip_repeats=True).n == 18
    shutil.copy("codes.csv", "renamed.csv")
    assert_refused(gf.load(saved), "renamed.csv")
    Path("codes.csv").write_bytes(CODES + b"007,1,1\n")
    assert_refused(gf.load(saved), "codes.csv")
    Path("codes.csv").write_text("code,x,y\n007,1,1\n")
    assert gf.load(saved).update("codes.csv").n == 19
