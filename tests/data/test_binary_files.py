import gc
import signal
import subprocess
import sys
from functools import partial
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gramfit as gf
from tables import FORMULA, assert_fits, design, least_squares, sales


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr("gramfit.data.binary.parquet._VALUES_PER_PART", 8 * 4096)


@pytest.mark.usefixtures("small_parts")
@pytest.mark.parametrize("group_rows", [1000, 9000, 50_000])
def test_row_groups_of_any_length_on_any_threads(tmp_path, group_rows):
    frame, path = sales(50_000), tmp_path / "a.parquet"
    frame.to_parquet(path, row_group_size=group_rows)
    models = [gf.lm(FORMULA, path, threads=threads) for threads in (1, 2, 7)]
    assert_fits(models[0], frame)
    assert all(np.array_equal(model.coef, models[0].coef) for model in models)
    expected = np.where(frame["city"].isna(), np.nan, design(frame) @ models[0].coef)
    np.testing.assert_allclose(models[0].predict(path, threads=7), expected, atol=1e-10)


@pytest.mark.usefixtures("small_parts")
def test_a_bad_value_is_placed_in_its_file(tmp_path):
    frame = sales(50_000)
    frame.loc[45_678, "y"] = np.inf
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=20_000)
    with pytest.raises(gf.DataError, match=r"a\.parquet, row 45,?678"):
        gf.lm("y ~ count", tmp_path / "a.parquet")


@pytest.mark.usefixtures("small_parts")
def test_only_the_columns_in_use_are_read(tmp_path):
    frame, path = sales(50_000), tmp_path / "a.parquet"
    table = pa.table(frame.assign(other=frame["y"]))
    pq.write_table(table, path, write_page_checksum=True)
    chunk = pq.read_metadata(path).row_group(0).column(6)
    with path.open("r+b") as file:
        file.seek(chunk.dictionary_page_offset + chunk.total_compressed_size - 100)
        file.write(bytes(50))
    assert_fits(gf.lm(FORMULA, path), frame)
    with pytest.raises(gf.DataError, match=r"a\.parquet cannot be read as Parquet"):
        gf.lm("y ~ x + other", path, threads=4)


def test_awkward_column_names(tmp_path):
    table = pa.table({"a": [{"b": 9}] * 3, "a.b": [1, 2, 4], "Y": [3, 5, 9]})
    pq.write_table(table, tmp_path / "a.parquet")
    np.testing.assert_allclose(gf.lm("y ~ a.b", tmp_path / "a.parquet").coef, [1, 2])


def test_a_saved_index_is_left_out_of_the_dot(tmp_path):
    frame = sales().sample(frac=1, random_state=0)
    frame.to_parquet(tmp_path / "a.parquet")
    assert_fits(gf.lm("y ~ .", tmp_path / "a.parquet"), frame)


def test_a_text_file_may_start_like_parquet(tmp_path):
    (tmp_path / "a").write_text("PAR1,y\n1,3\n2,5\n4,9\n")
    np.testing.assert_allclose(gf.lm("y ~ PAR1", tmp_path / "a").coef, [1, 2])


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_damaged_files_raise_or_fit(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    options = {"compression": None if suffix == "parquet" else "uncompressed"}
    getattr(sales(60), f"to_{suffix}")(path, **options)
    content = path.read_bytes()
    path.write_bytes(content[:-20])
    with pytest.raises(gf.DataError, match="damaged or cut short"):
        gf.lm(FORMULA, path)
    refused = 0
    for position in np.random.default_rng(0).integers(8, len(content), 150):
        path.write_bytes(content[:position] + b"\x7f" + content[position + 1 :])
        try:
            gf.lm(FORMULA, path)
        except (gf.DataError, gf.FormulaError):
            refused += 1
    assert refused


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["f8", ">f4", "i2"])
def test_npy(tmp_path, order, dtype):
    values = (100 * np.random.default_rng(0).normal(size=(200_000, 5))).astype(dtype, order=order)
    np.save(tmp_path / "a.npy", values)
    model = gf.lm("x1 ~ x3 + x4 + x0", tmp_path / "a.npy", threads=3)
    columns = values[:, [3, 4, 0]]
    np.testing.assert_allclose(model.coef, least_squares(columns, values[:, 1]), rtol=1e-9)
    expected = model.coef[0] + columns @ model.coef[1:]
    np.testing.assert_allclose(model.predict(tmp_path / "a.npy", threads=3), expected, atol=1e-12)


def test_npy_with_a_factor_and_as_x(tmp_path):
    np.save(tmp_path / "a.npy", [[1, 1], [1, 3], [2, 5], [2, 7]])
    np.testing.assert_allclose(gf.lm("x1 ~ C(x0)", tmp_path / "a.npy").coef, [2, 4])
    np.save(tmp_path / "x.npy", [1, 2, 3, 4, 5])
    np.testing.assert_allclose(gf.fit(tmp_path / "x.npy", [1, 3, 2, 5, 4]).coef, [0.6, 0.8])


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_npy_fields_beyond_latin_1(tmp_path):
    np.save(tmp_path / "a.npy", np.array([(1, 3), (2, 5), (4, 9)], [("β", "f4"), ("y", "i8")]))
    np.testing.assert_allclose(gf.lm("y ~ β", tmp_path / "a.npy").coef, [1, 2])


@pytest.mark.parametrize(
    ("array", "edit", "message"),
    [
        (np.ones((9, 2)), lambda content: content[:-1], "cut short"),
        (np.ones((9, 2)), lambda content: content * 2, "after its array"),
        (np.ones((9, 2)), lambda content: content.replace(b"shape", b"sh(pe"), "damaged"),
        (np.ones((2, 2, 2)), bytes, "shape"),
        (np.ones((2, 0)), bytes, "shape"),
        (np.ones((9, 2), object), bytes, "pickled"),
        (np.ones((9, 2), complex), bytes, "x0|x1"),
        (np.ones((0, 2)), bytes, "no rows"),
    ],
)
def test_bad_npy(tmp_path, array, edit, message):
    path = tmp_path / "a.npy"
    np.save(path, array)
    path.write_bytes(edit(path.read_bytes()))
    with pytest.raises(ValueError, match=message):
        gf.lm("x0 ~ x1", path)


def peak_megabytes(path):
    code = (
        "import sys, gramfit; gramfit.lm('x0 ~ .', sys.argv[1], threads=2);"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    return int(subprocess.check_output([sys.executable, "-c", code, path])) / 1000


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("suffix", ["npy", "parquet"])
def test_memory_does_not_grow_with_the_file(tmp_path, suffix):
    block = np.random.default_rng(0).normal(size=(1_000_000, 4))
    path, peaks = tmp_path / f"a.{suffix}", []
    for repeats in (2, 8):
        if suffix == "npy":
            np.save(path, np.tile(block, (repeats, 1)))
        else:
            table = pa.concat_tables([pa.table({f"x{j}": block[:, j] for j in range(4)})] * repeats)
            pq.write_table(table, path, len(table), compression=None, use_dictionary=False)
        peaks.append(peak_megabytes(path))
    path.unlink()
    assert peaks[1] - peaks[0] < 40  # The file grew by 192 MB.


@pytest.mark.skipif(sys.platform == "win32", reason="needs an interval timer")
@pytest.mark.parametrize("suffix", ["npy", "parquet"])
def test_a_signal_is_never_lost(tmp_path, suffix, request):
    # Hypothesis leaves a callback here, and Python ignores what such a callback raises.
    request.addfinalizer(partial(gc.callbacks.extend, gc.callbacks[:]))
    gc.callbacks.clear()
    values, path = np.random.default_rng(0).normal(size=(100_000, 2)), tmp_path / f"a.{suffix}"
    if suffix == "npy":
        np.save(path, values)
    else:
        pq.write_table(pa.table({"x0": values[:, 0], "x1": values[:, 1]}), path)
    gf.lm("x0 ~ x1", path)

    def interrupted(delay):
        signal.setitimer(signal.ITIMER_REAL, delay)
        yield from repeat(path, 5000)

    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for delay in np.linspace(0.005, 0.02, 15):
            with pytest.raises(KeyboardInterrupt):
                gf.lm("x0 ~ x1", interrupted(delay), threads=1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
