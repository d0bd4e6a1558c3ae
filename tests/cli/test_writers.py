"""Real processes that write one file, or write to a file that the shell opened."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import gramfit as gf

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs /dev and named pipes")

# Says when it asks for the lock, so that a test need not guess how long to wait.
ANNOUNCING = """
import sys, filelock
acquire = filelock.FileLock.acquire
def announce(self, *arguments, **options):
    print("locking", file=sys.stderr, flush=True)
    return acquire(self, *arguments, **options)
filelock.FileLock.acquire = announce
"""
COMMAND = "import sys; from gramfit.cli import main; sys.exit(main())"
IN_PYTHON = """
import gramfit as gf
with gf.locked("link.json"):
    gf.load("link.json").update("b.csv").save("link.json")
"""


def start(*arguments, code=COMMAND, **streams):
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([sys.executable, "-c", code, *arguments], text=True, **streams)


def status_of(process):
    error = process.communicate(timeout=120)[1]
    assert "Traceback" not in error
    return process.returncode


@pytest.fixture
def sums(gramfit):
    gf.Accumulator("y ~ x").update({"x": [7], "y": [7]}).save("sums.json")
    gf.Accumulator("y ~ x").update("b.csv").save("other.json")
    os.symlink("sums.json", "link.json")
    os.mkfifo("slow")


@pytest.mark.parametrize(
    ("arguments", "code", "rows"),
    [
        (("update", "link.json", "b.csv"), COMMAND, 8),
        (("merge", "sums.json", "other.json", "-o", "sums.json"), COMMAND, 8),
        (("fit", "y ~ x", "b.csv", "--save", "sums.json"), COMMAND, 5),
        ((), IN_PYTHON, 8),
    ],
    ids=["update", "merge", "fit", "python"],
)
def test_writers_take_turns(sums, arguments, code, rows):
    first = start("update", "sums.json", "slow")
    with open("slow", "w") as pipe:  # It opens once the first has loaded the sums.
        second = start(*arguments, code=ANNOUNCING + code)
        assert second.stderr.readline() == "locking\n"
        assert gf.load("sums.json").n == 1
        pipe.write("x,y\n8,1\n9,2\n")
    assert (status_of(first), status_of(second)) == (0, 0)
    assert gf.load("sums.json").n == rows


def test_jobs_that_all_start_the_file(gramfit):
    for job in range(3):
        Path(f"{job}.csv").write_text(f"x,y\n{job},1\n{job + 5},3\n")
    jobs = [start("update", "new.json", f"{job}.csv", "--formula", "y ~ x") for job in range(3)]
    assert list(map(status_of, jobs)) == [0, 0, 0]
    assert gf.load("new.json").n == 6


def test_a_killed_update_holds_no_one_up(gramfit, sums):
    first = start("update", "sums.json", "slow")
    with open("slow", "w"):
        first.kill()
        status_of(first)
    gramfit("update", "sums.json", "b.csv")
    assert gf.load("sums.json").n == 6


def test_an_accumulator_is_not_saved_over_rows_that_it_lacks(gramfit, sums):
    mine = gf.load("sums.json")
    for x in (8, 9):
        mine.update({"x": [x], "y": [1]}).save("sums.json")
    gramfit("update", "sums.json", "b.csv")
    with pytest.raises(gf.DataError, match=r"another program.*gramfit\.locked"):
        mine.save("link.json")
    assert gf.load("sums.json").n == 8


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "out.csv"])
def test_a_log_is_appended_to(sums, name):
    os.symlink("/dev/stdout", "out.csv")
    Path("log.csv").write_text("earlier\n")
    with open("log.csv", "a") as log:
        assert status_of(start("predict", "other.json", "b.csv", "-o", name, stdout=log)) == 0
    earlier, header, *fits = Path("log.csv").read_text().split()
    assert (earlier, header) == ("earlier", "fit")
    assert list(map(float, fits)) == pytest.approx([1.4, 2.2, 3, 3.8, 4.6])


def test_standard_streams_do_not_hide_an_input(sums):
    before = Path("b.csv").read_text()
    with open("b.csv") as rows:
        assert status_of(start("predict", "other.json", "-", "-o", "b.csv", stdin=rows)) == 2
    with open("b.csv", "a") as rows:
        assert status_of(start("predict", "other.json", "b.csv", stdout=rows)) == 2
    assert Path("b.csv").read_text() == before
