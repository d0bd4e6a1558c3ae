"""What only a real process shows: pipes, signals, encodings and imports."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from subprocess import PIPE

import pytest

from tables import FORMULA

COMMAND = [sys.executable, "-m", "gramfit"]
pytestmark = pytest.mark.skipif(os.name != "posix", reason="pipes and signals")


@pytest.fixture
def model(gramfit):
    gramfit("fit", "y ~ x", "b.csv", "--save", "model.json")
    return "model.json"


@pytest.mark.parametrize(("name", "path"), [("one.csv", "-"), ("two.parquet", "/dev/stdin")])
def test_standard_input(gramfit, name, path):
    command = [*COMMAND, "fit", FORMULA, path, "--json"]
    done = subprocess.run(command, input=Path(name).read_bytes(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert json.loads(done.stdout) == gramfit.json("fit", FORMULA, name)


def test_an_ascii_terminal(model):
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    assert b"Intercept" in subprocess.check_output([*COMMAND, "summary", model], env=environment)


def test_a_closed_pipe_is_quiet(model):
    Path("long.csv").write_text("x\n" + "1.5\n" * 300_000)
    command = [*COMMAND, "predict", model, "long.csv"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline() == b"fit\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output(model):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*COMMAND, "predict", model, "b.csv"], stdout=full, stderr=PIPE)
    assert (done.returncode, done.stderr) == (2, b"gramfit: error: No space left on device\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_old_file(model, number):
    Path("out.csv").write_text("old")
    before = set(os.listdir())
    with subprocess.Popen(
        [*COMMAND, "predict", model, "-", "-o", "out.csv"],
        stdin=PIPE,
        stderr=PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"x\n" + b"1.5\n" * 1_000_000)
        process.stdin.flush()
        while set(os.listdir()) == before and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.wait(timeout=60), process.stderr.read()) == (128 + number, b"")
    assert (set(os.listdir()), Path("out.csv").read_text()) == (before, "old")


def test_a_prediction_imports_little(model):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "predict", model, "b.csv"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not any(name in imported for name in ("scipy", "pyarrow", "pandas", "tqdm", "dask"))
