import os

import numpy as np
import polars as pl
import pytest

import gramfit as gf
from gramfit.data import open_data
from tables import FORMULA, assert_fits, sales


@pytest.fixture
def frame():
    return sales()


@pytest.fixture
def folder(tmp_path, frame):
    (tmp_path / "later").mkdir()
    frame[:200].to_csv(tmp_path / "a.csv", index=False)
    frame.iloc[200:, ::-1].to_csv(tmp_path / "later" / "b.csv", index=False)
    for name in ("_SUCCESS", ".a.csv.crc", "README.md", "model.json"):
        (tmp_path / name).write_text("not data")
    (tmp_path / "empty.csv").touch()
    return tmp_path


@pytest.mark.parametrize("patterns", [[""], ["*"], ["**"], ["**/*.csv"], ["a.csv", "later"]])
def test_folders_and_globs(folder, frame, patterns):
    assert_fits(gf.lm(FORMULA, [str(folder / each) for each in patterns]), frame)


def test_a_name_that_exists_is_not_a_glob(tmp_path, frame):
    frame.to_csv(tmp_path / "sales[1].csv", index=False)
    assert_fits(gf.lm(FORMULA, tmp_path / "sales[1].csv"), frame)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_first_file_without_rows_decides_nothing(tmp_path, frame, suffix):
    for name, piece in (("a", frame[:0]), ("b", frame)):
        getattr(piece, f"to_{suffix}")(tmp_path / f"{name}.{suffix}", index=False)
    assert_fits(gf.lm(FORMULA, tmp_path), frame)


def test_a_column_that_is_empty_in_the_first_file(tmp_path, frame):
    frame.loc[:9, "city"] = None
    frame[:10].to_csv(tmp_path / "a.csv", index=False)
    frame[10:].to_csv(tmp_path / "b.csv", index=False)
    assert_fits(gf.lm(FORMULA, tmp_path), frame)


@pytest.mark.parametrize(
    ("name", "message"),
    [("none.csv", "There is no file"), ("*.xyz", "No file matches"), ("bare", "no data files")],
)
def test_nothing_to_read(tmp_path, name, message):
    (tmp_path / "bare").mkdir()
    with pytest.raises(gf.DataError, match=message) as raised:
        gf.lm(FORMULA, tmp_path / name)
    assert isinstance(raised.value, FileNotFoundError)


def test_rows_never_count_twice(folder, frame):
    with pytest.raises(gf.DataError, match="named twice"):
        gf.lm(FORMULA, [folder, folder / "later" / ".." / "a.csv"])
    frame[:200].to_parquet(folder / "a.parquet")
    with pytest.raises(gf.DataError, match="one table in two formats"):
        gf.lm(FORMULA, folder)


@pytest.mark.parametrize(
    ("mark", "kind"),
    [
        ("_delta_log/0.json", "Delta.*scan_delta"),
        ("metadata/00001-ab.metadata.json", "Iceberg.*scan_iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_a_versioned_table_is_not_read_as_its_files(tmp_path, frame, monkeypatch, mark, kind):
    table = tmp_path / "lake" / "table"
    partition = table / "data" / "year=2024"
    partition.mkdir(parents=True)
    (table / mark).parent.mkdir()
    (table / mark).write_text("{}")
    for name in ("old", "new"):
        frame.to_parquet(partition / f"{name}.parquet")
    (tmp_path / "link").symlink_to(partition)
    monkeypatch.chdir(partition)
    for data in (
        *(table, table.parent, partition, tmp_path / "link", ".", "*.parquet"),
        *(table / "**" / "*.parquet", ["old.parquet", "new.parquet"], table.rglob("*.parquet")),
    ):
        with pytest.raises(gf.DataError, match=kind):
            gf.lm(FORMULA, data)
    assert_fits(gf.lm(FORMULA, "new.parquet"), frame)


def test_a_folder_named_metadata_is_no_iceberg_table(folder, frame):
    (folder / "metadata").mkdir()
    (folder / "metadata" / "columns.json").write_text("{}")
    assert_fits(gf.lm(FORMULA, folder), frame)


@pytest.mark.parametrize("pattern", ["", "**", "**/*", "**/*.csv", "*/*/*.csv"])
def test_wildcards_pass_over_hidden_folders(tmp_path, frame, pattern):
    root = tmp_path / "_named" / "job"
    for name in ("_key=1/0", "_temporary/0", ".staging/0", "done/_temporary"):
        (root / name).mkdir(parents=True)
        frame.to_csv(root / name / "part.csv", index=False)
    assert_fits(gf.lm(FORMULA, root / pattern), frame)
    assert_fits(gf.lm(FORMULA, root / "_temp*" / "*" / "*.csv"), frame)


@pytest.mark.parametrize("pattern", ["", "*"])
@pytest.mark.parametrize(
    "name",
    ["licensed_drivers.csv", "license.csv", "licences.txt", "license_fees", "readme_stats.csv"],
)
def test_data_is_not_taken_for_notes(folder, frame, name, pattern):
    (folder / "a.csv").rename(folder / name)
    for note in ("README", "Readme.txt", "README_first.txt", "LICENSE", "LICENSE-MIT.txt"):
        (folder / note).write_text("not data")
    assert_fits(gf.lm(FORMULA, folder / pattern), frame)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "feather"])
def test_a_missing_column_names_its_file(folder, frame, suffix):
    getattr(frame.drop(columns="count"), f"to_{suffix}")(folder / f"z.{suffix}")
    with pytest.raises(gf.DataError, match=rf"z\.{suffix}.*'count'"):
        gf.lm(FORMULA, folder)


def test_many_files_need_few_descriptors(tmp_path, frame):
    resource = pytest.importorskip("resource")
    for start in range(0, len(frame), 2):
        frame[start : start + 2].to_parquet(tmp_path / f"{start:03}.parquet")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 60, limits[1]))
    try:
        model = gf.lm(FORMULA, tmp_path, threads=2)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert_fits(model, frame)


@pytest.mark.parametrize("pattern", ["", "*/*/*.parquet"])
def test_hive_partitions(tmp_path, frame, pattern):
    root = tmp_path / "run=7"
    frame.to_parquet(root, partition_cols=["city", "flag"], index=False)
    assert_fits(gf.lm(FORMULA, root / pattern), frame)
    assert len(gf.lm("y ~ .", root / pattern).names) == 7


def test_hive_keys_are_typed_and_unescaped(tmp_path):
    frame = pl.DataFrame(
        {"year": [1, 2, 3, 4, 5], "g": ["a/b", "c d"] * 2 + ["7"], "y": [1, 3, 2, 5, 4]}
    )
    frame.to_pandas().to_parquet(tmp_path / "t", partition_cols=["year", "g"])
    model = gf.lm("y ~ year", tmp_path / "t")
    np.testing.assert_allclose(model.coef, [0.6, 0.8])
    np.testing.assert_allclose(model.predict(tmp_path / "t" / "year=4"), [3.8])
    assert list(gf.lm("y ~ g", tmp_path / "t").names) == ["Intercept", "g[T.a/b]", "g[T.c d]"]
    frame.write_parquet(tmp_path / "both", partition_by="year")
    np.testing.assert_allclose(gf.lm("y ~ year", tmp_path / "both").coef, [0.6, 0.8])


@pytest.mark.parametrize("change", ["append", "same size", "delete"])
def test_a_file_that_changes_between_passes(folder, change):
    data, path = open_data(folder), folder / "a.csv"
    gf.lm(FORMULA, data)
    text, written = path.read_text(), path.stat().st_mtime_ns
    path.write_text(text + text.splitlines()[-1] if change == "append" else text.replace("7", "8"))
    os.utime(path, ns=(written, written + 1))
    if change == "delete":
        path.unlink()
    with pytest.raises((gf.DataError, FileNotFoundError), match=r"a\.csv"):
        gf.lm(FORMULA, data)


def test_a_file_that_changes_during_a_pass(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((10, 2)))

    def after_cutting_it_short():
        os.truncate(tmp_path / "a.npy", 200)
        yield {"x0": [1.0], "x1": [2.0]}

    first = {"x0": [1.0], "x1": [2.0]}
    with pytest.raises(gf.DataError, match=r"a\.npy changed"):
        gf.lm("x0 ~ x1", [first, after_cutting_it_short(), tmp_path / "a.npy"])


def test_a_moved_file_is_known_again(tmp_path, frame):
    (tmp_path / "done").mkdir()
    frame.to_parquet(tmp_path / "a.parquet")
    accumulator = gf.Accumulator(FORMULA).update(tmp_path / "a.parquet")
    (tmp_path / "a.parquet").rename(tmp_path / "done" / "a.parquet")
    with pytest.raises(gf.DataError, match="already"):
        accumulator.update(tmp_path / "done")
    with pytest.raises(gf.DataError, match="already"):
        accumulator.update(iter([tmp_path / "done"]))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "feather"])
def test_a_generator_may_reuse_its_file(tmp_path, frame, suffix):
    def downloads():
        for start in range(0, len(frame), 50):
            getattr(frame[start : start + 50], f"to_{suffix}")(tmp_path / "download")
            yield tmp_path / "download"
            (tmp_path / "download").unlink()

    assert_fits(gf.lm(FORMULA, downloads(), threads=3), frame)
