"""The commands that start from a saved file."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gramfit as gf
from tables import FORMULA, assert_fits


@pytest.fixture
def line(gramfit):
    gramfit("fit", "y ~ x", "b.csv", "--weights", "f", "--save", "line.json")
    return "line.json"


def test_predict(gramfit, line):
    Path("new.csv").write_text("id,x,w\na,6,1\nb,,1\nc,6,4\n")
    flags = ("--interval", "prediction", "--weights", "w", "--keep", "id")
    written = pd.read_csv(io.StringIO(gramfit("predict", line, "new.csv", *flags)))
    assert list(written) == ["id", "fit", "low", "high"]
    np.testing.assert_allclose(written["low"], [-0.2725519204, np.nan, 1.145325461])
    assert gramfit("predict", line, "new.csv", *flags, "-o", "out.parquet") == ""
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), written)


def test_predict_at_an_unseen_level(gramfit):
    Path("old.csv").write_text("g,y\na,1\na,3\nb,5\nb,7\n")
    Path("new.csv").write_text("g\nb\nz\na\n")
    gramfit("fit", "y ~ g", "old.csv", "--save", "model.json")
    assert "'z'" in gramfit.error("predict", "model.json", "new.csv")
    assert gramfit("predict", "model.json", "new.csv", "--unseen", "nan") == "fit\n6.0\nNaN\n2.0\n"


@pytest.mark.parametrize("output", ["b.csv", "line.json"])
def test_predict_overwrites_no_input(gramfit, line, output):
    assert "is an input" in gramfit.error("predict", line, "b.csv", "-o", output)


def test_score(gramfit):
    gramfit("fit", "y ~ x", "b.csv", "--save", "model.json")
    score = gramfit.json("score", "model.json", "b.csv")
    assert [score[name] for name in ("n", "mse", "r2")] == pytest.approx([5, 0.72, 0.64])
    assert "RMSE" in gramfit("score", "model.json", "b.csv")


def test_update_and_a_retry(gramfit, frame):
    gramfit("fit", FORMULA, "one.csv", "--save", "model.json")
    gramfit("update", "model.json", "two.parquet")
    assert "--allow-repeats" in gramfit.error("update", "model.json", "two.parquet")
    gramfit.error("update", "model.json", "all.csv", "b.csv")
    assert_fits(gf.load("model.json"), frame)
    gramfit("update", "model.json", "two.parquet", "--allow-repeats", "-o", "more.json")
    assert_fits(gf.load("more.json"), pd.concat([frame, frame[250:]]))
    assert_fits(gf.load("model.json"), frame)


def test_a_nightly_job_runs_one_command(gramfit, frame):
    flags = ("--formula", FORMULA, "--where", "count > 5")
    assert "--formula" in gramfit.error("update", "sums.json", "one.csv")
    for name in ("one.csv", "two.parquet"):
        gramfit("update", "sums.json", name, *flags)
    assert_fits(gf.load("sums.json").fit(), frame[frame["count"] > 5])
    assert "other options" in gramfit.error("update", "sums.json", "all.csv", "--formula", "y ~ x")
    assert "other options" in gramfit.error("update", "sums.json", "all.csv", "--missing", "raise")
    assert gramfit.json("score", "sums.json", "all.csv")["n"] == len(frame.dropna())


def test_update_keeps_the_penalty_and_the_terms(gramfit, frame):
    frame = frame.dropna()
    gf.lm(FORMULA, frame[:200], alpha=30).refit("y ~ x + city").save("model.json")
    frame[200:].to_parquet("rest.parquet")
    result = gramfit.json("update", "model.json", "rest.parquet")
    np.testing.assert_allclose(result["coef"], gf.lm("y ~ x + city", frame, alpha=30).coef)


def test_update_does_not_drop_robust_errors_unasked(gramfit, frame):
    gramfit("fit", FORMULA, "one.csv", "--cov", "HC1", "--save", "model.json")
    assert "--cov 'classical'" in gramfit.error("update", "model.json", "two.parquet")
    gramfit("update", "model.json", "two.parquet", "--cov", "classical")
    assert_fits(gf.load("model.json"), frame)


def test_update_does_not_undo_another_one(gramfit, line, monkeypatch):
    class Input(io.BytesIO):
        def read(self, *size):
            Path(line).write_text("theirs")
            return super().read(*size)

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(Input(b"x,y,f\n1,2,3\n")))
    assert "changed by another" in gramfit.error("update", line, "-")
    assert Path(line).read_text() == "theirs"


def test_merge(gramfit, frame, line):
    gramfit("fit", FORMULA, "one.csv", "--save", "one.json")
    gf.Accumulator(FORMULA).update("two.parquet").save("two.json")
    gramfit("merge", "one.json", "two.json", "-o", "all.json")
    assert_fits(gf.load("all.json"), frame)
    assert "twice" in gramfit.error("merge", "all.json", "two.json", "-o", "bad.json")
    assert "formula" in gramfit.error("merge", "all.json", line, "-o", "bad.json")
    assert not Path("bad.json").exists()


def test_groups(gramfit, frame):
    gramfit("fit", "y ~ x", "one.csv", "--by", "city", "--save", "groups.json")
    result = gramfit.json("update", "groups.json", "two.parquet")
    expected = gf.lm("y ~ x", frame[frame["city"] == "Oslo"])
    np.testing.assert_allclose(result["Oslo"]["coef"], expected.coef)
    score = gramfit.json("score", "groups.json", "all.csv", "--where", "city == 'Oslo'")
    assert score["mse"] == pytest.approx(expected.sse / expected.n)
    assert gramfit("predict", "groups.json", "all.csv").count("\n") == 1 + len(frame)
    assert "each group" in gramfit.error("compare", "groups.json", "groups.json")


def test_a_nightly_job_may_spell_its_options_freely(gramfit, frame):
    flags = ("--formula", "Y~x+I(X**2)", "--by", "CITY")
    for name in ("one.csv", "two.parquet"):
        gramfit("update", "sums.json", name, *flags)
    assert gf.load("sums.json").n == len(frame.dropna(subset=["y", "x", "city"]))


def test_a_nightly_job_passes_over_the_files_of_earlier_nights(gramfit, frame):
    Path("incoming").mkdir()
    for name in ("one.csv", "two.parquet"):
        Path(name).rename(f"incoming/{name}")
        for _ in range(2):
            gramfit("update", "sums.json", "incoming", "--formula", FORMULA, "--skip-repeats")
    assert_fits(gf.load("sums.json").fit(), frame)


@pytest.mark.parametrize("rows", [3, 10_000])
def test_a_file_that_has_grown_is_not_counted_twice(gramfit, rows):
    log = Path("log.csv")
    log.write_text("x,y\n" + "1,2\n3,5\n" * rows)
    gramfit("update", "sums.json", log, "--formula", "y ~ x")
    log.write_text(log.read_text() + "4,4\n")
    assert "has grown" in gramfit.error("update", "sums.json", log, "--skip-repeats")
    log.write_text("x,y\n" + "2,2\n3,7\n" * (rows + 1))
    gramfit("update", "sums.json", log)
    assert gf.load("sums.json").n == 4 * rows + 2


def test_a_model_is_not_saved_over_data(gramfit, line):
    before = Path("one.csv").read_bytes()
    for command in (
        ("fit", FORMULA, "--save", "one.csv", "two.parquet"),
        ("update", line, "b.csv", "-o", "one.csv"),
        ("merge", line, "-o", "one.csv"),
    ):
        assert "not a saved model" in gramfit.error(*command)
    assert Path("one.csv").read_bytes() == before


def test_a_first_night_with_an_empty_column_does_not_settle_its_kind(gramfit):
    Path("first.csv").write_text("g,y,w\n,1,1\n")
    Path("second.csv").write_text("g,y,w\na,1,1\na,4,2\nb,5,1\nb,-9,1\n")
    flags = ("--formula", "y ~ g", "--weights", "w", "--na-values=-9")
    gramfit("update", "sums.json", "first.csv", *flags)
    result = gramfit.json("update", "sums.json", "second.csv")
    assert (result["coef"], result["n_dropped"]) == (pytest.approx([3, 2]), 2)


def test_passing_over_old_files_keeps_partitions_and_leaves_a_pipe_whole(gramfit):
    for city, rows in (("a", "1\n3\n"), ("b", "5\n7\n")):
        Path(f"lake/city={city}").mkdir(parents=True)
        Path(f"lake/city={city}/part.csv").write_text(f"y\n{rows}")
        gramfit("update", "sums.json", "lake", "--formula", "y ~ city", "--skip-repeats")
    assert gf.load("sums.json").fit().coef == pytest.approx([2, 4])
    if Path("/dev/fd").is_dir():
        reader, writer = os.pipe()
        os.write(writer, b"city,y\nb,9\n")
        os.close(writer)
        gramfit("update", "sums.json", f"/dev/fd/{reader}", "--skip-repeats")
        os.close(reader)
        assert gf.load("sums.json").fit().coef == pytest.approx([2, 5])


def test_a_study_does_not_overwrite_its_model(gramfit, line):
    assert "is an input" in gramfit.error("ridge-path", line, "--save", line)
    assert "not a saved" in gramfit.error("ridge-path", "y ~ x", "b.csv", "--save", "one.csv")


def test_a_nightly_job_whose_old_files_are_compressed_or_corrected(gramfit, frame):
    flags = ("--formula", FORMULA, "--skip-repeats")
    gramfit("update", "sums.json", "one.csv", *flags)
    frame[:250].to_csv("archive.csv.gz", index=False)
    gramfit("update", "sums.json", "archive.csv.gz", "two.parquet", *flags)
    assert_fits(gf.load("sums.json").fit(), frame)
    frame.loc[100, "y"] = 0
    frame[:250].to_csv("one.csv", index=False)
    assert "before it changed" in gramfit.error("update", "sums.json", "one.csv", *flags)
