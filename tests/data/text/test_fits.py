"""From a file to a model."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import gramfit as gf
from text_files import read

B = "1,1\n2,3\n3,2\n4,5\n5,4\n"


@pytest.fixture
def write(tmp_path):
    def write(text, name="data.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("name", "formula", "peer_options"),
    [
        ("Advertising.csv", "Sales ~ .", {"index_col": 0}),
        ("Auto.csv", "mpg ~ horsepower + weight + C(origin)", {"na_values": "?"}),
        ("penguins.csv", "body_mass_g ~ .", {}),
        ("winequality-red.csv", "quality ~ .", {"sep": ";"}),
        ("prostate.data", "lpsa ~ .", {"sep": "\t", "index_col": 0}),
        ("diamonds.csv", "price ~ .", {}),
    ],
)
def test_real_files_agree_with_statsmodels(shared_data, name, formula, peer_options):
    path = shared_data / "real" / name
    frame = pd.read_csv(path, **peer_options).rename(columns=lambda name: name.replace(" ", "_"))
    others = " + ".join(frame.columns.drop(formula.split()[0]))
    peer = smf.ols(formula.replace(".", others), frame).fit()
    model = gf.lm(formula, path)
    names = [name if "[" in name else name.replace(" ", "_") for name in model.names]
    assert (model.n, sorted(names)) == (peer.nobs, sorted(peer.params.index))
    np.testing.assert_allclose(model.coef, peer.params[names], rtol=1e-8)
    np.testing.assert_allclose(model.se, peer.bse[names], rtol=1e-8)


def test_nist_files_read_as_they_are(shared_data):
    paths = sorted((shared_data / "nist").glob("*.dat"))
    assert len(paths) == 11
    for path in paths:
        columns = read(path, skip_rows=60).values()
        np.testing.assert_array_equal(list(columns), np.loadtxt(path, skiprows=60).T)


def test_late_decimals(write):
    model = gf.lm("y ~ x", write("x,y\n" + "0,0\n" * 30_000 + "0.4,0.8\n"))
    np.testing.assert_allclose(model.coef, [0, 2], atol=1e-14)


def test_late_values_and_late_text(write):
    text = "x,y\n" + ",1\n" * 2000 + B
    model = gf.lm("y ~ x", write(text))
    assert (model.n, model.n_dropped) == (5, 2000)
    np.testing.assert_allclose(model.coef, [0.6, 0.8])
    with pytest.raises(gf.DataError, match=r"data\.csv, line 2007, column 'x': 'oops'"):
        gf.lm("y ~ x", write(text + "oops,1\n"))


def test_a_category_may_turn_from_words_into_numbers(write):
    path = write("g,y\n" + "K,1\nPK,2\n" * 200_000 + "1,4\n2,8\n3,16\n")
    np.testing.assert_allclose(gf.lm("y ~ C(g)", path).coef, [4, 4, 12, -3, -2])
    with pytest.raises(gf.DataError, match="line 2, column 'g': 'K' is not a number"):
        gf.lm("y ~ g", path)


def test_an_infinity_is_placed_by_line(write):
    with pytest.raises(gf.DataError, match=r"line 9.*\by\b|\by\b.*line 9"):
        gf.lm("y ~ x", write(f"# note\nx,y\n\n{B}6,inf\n"))


def test_files_are_matched_by_name_whatever_their_layout(write):
    files = [write("x,y\n1,1\n2,3\n", "a.csv"), write("Y;X\n2;3\n5;4\n4,0;5\n", "b.csv")]
    np.testing.assert_allclose(gf.lm("y ~ x", files).coef, [0.6, 0.8])
    with pytest.raises(gf.DataError, match=r"c\.csv: there is no column 'x'"):
        gf.lm("y ~ x", [*files, write("y,z\n1,2\n", "c.csv")])


def test_a_later_file_settles_a_kind(write):
    numbers = write(f"x,y\n{B}", "numbers.csv")
    with pytest.raises(gf.DataError, match=r"word\.csv, line 2, column 'x': 'oops'"):
        gf.lm("y ~ x", [write("x,y\noops,1\n", "word.csv"), numbers])
    words = write("x,y\na,1\nb,2\nb,4\n", "words.csv")
    np.testing.assert_allclose(gf.lm("y ~ x", [write("x,y\n,1\n"), words]).coef, [1, 2])


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("columns", [2, 500])
def test_memory_does_not_grow_with_a_stream(columns):
    script = f"""
import io, re, numpy as np, gramfit as gf
file = io.BytesIO()
values = np.random.default_rng(0).normal(size=(500_000 // {columns}, {columns}))
np.savetxt(file, values, "%.4f", ",")
class Repeats:
    def __init__(self, times):
        self.times = times
    def read(self, size):
        if not (chunk := file.read(size)) and self.times:
            self.times -= 1
            file.seek(0)
        return chunk or file.read(size)
for times in (20, 100):
    gf.lm("x0 ~ .", Repeats(times), threads=2)
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    short, long = (int(kilobytes) / 1000 for kilobytes in output.split())
    assert long < min(300, short + 40)


@pytest.mark.parametrize("markers", [-999, [-999], ["-999"], np.array([-999.0])])
def test_na_values_may_be_numbers(write, markers):
    model = gf.lm("y ~ x", write("x,y\n1,2\n2,4\n-999,5\n3,7\n"), na_values=markers)
    assert (model.n, model.n_dropped) == (3, 1)


def test_na_values_by_column_are_refused(write):
    with pytest.raises(gf.DataError, match="na_values"):
        gf.lm("y ~ x", write("x,y\n1,2\n2,4\n-999,5\n3,7\n"), na_values={"x": ["-999"]})


def test_a_word_that_python_would_read_as_a_number_is_its_own_group(write):
    rows = "".join(f"{group},{y}\n" for y, group in enumerate([9, 10, "1_0", 11] * 2))
    groups = gf.lm("y ~ 1", write("g,y\n" + rows), by="g")
    assert {key: model.coef[0] for key, model in groups.items()} == {
        "9": 2,
        "10": 3,
        "11": 5,
        "1_0": 4,
    }
