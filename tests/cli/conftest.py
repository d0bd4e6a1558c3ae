import json
from pathlib import Path

import pytest

from gramfit.cli import main
from tables import sales


class Command:
    """Runs `gramfit` in this process."""

    def __init__(self, capture):
        self._capture = capture

    def _run(self, arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit:
            status = exit.code
        return status, *self._capture.readouterr()

    def __call__(self, *arguments):
        status, out, err = self._run(arguments)
        assert status == 0, err
        return out

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"), parse_constant=pytest.fail)

    def error(self, *arguments):
        status, out, err = self._run(arguments)
        assert (status, out) == (2, "")
        assert err.startswith("gramfit: error: ")
        assert err.count("gramfit:") == 1
        return err


@pytest.fixture
def frame():
    return sales()


@pytest.fixture
def gramfit(frame, tmp_path, monkeypatch, capsys):
    """In a folder that holds b.csv, and `frame` whole and in halves."""
    monkeypatch.chdir(tmp_path)
    Path("b.csv").write_text("x,y,f\n1,1,2\n2,3,1\n3,2,3\n4,5,1\n5,4,2\n")
    frame.to_csv("all.csv", index=False)
    frame[:250].to_csv("one.csv", index=False)
    frame[250:].to_parquet("two.parquet")
    return Command(capsys)
