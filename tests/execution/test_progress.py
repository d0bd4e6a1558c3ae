import sys

import pytest

import gramfit as gf
from tables import FORMULA, sales


@pytest.fixture(params=["csv", "parquet", "feather"])
def path(request, tmp_path):
    path = tmp_path / f"a.{request.param}"
    getattr(sales(20_000), f"to_{request.param}")(path)
    return path


def test_the_bar_shows_bytes_rate_and_time_left(path, capsys):
    gf.lm(FORMULA, path, progress=True)
    out, err = capsys.readouterr()
    last = err.split("\r")[-1]
    assert not out
    assert all(part in last for part in ("100%", "B/s", "<"))


@pytest.mark.parametrize(
    ("is_terminal", "is_long", "wanted", "shown"),
    [
        (True, True, None, True),
        (True, False, None, False),
        (False, True, None, False),
        (True, True, False, False),
    ],
)
def test_by_default_only_long_work_on_a_terminal_has_one(
    path, capsys, monkeypatch, is_terminal, is_long, wanted, shown
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr("gramfit.execution.progress._QUIET_SECONDS", 0 if is_long else 3600)
    gf.lm(FORMULA, path, progress=wanted)
    assert ("Reading" in capsys.readouterr().err) == shown
