"""The remarks of a summary reach whoever runs any command."""

import json
from pathlib import Path

import pytest

from gramfit.cli import main

ROWS = ("twins.csv",)
PRINTING_JSON = [
    ("fit", "y ~ x + twice", *ROWS),
    ("summary", "model.json"),
    ("update", "model.json", *ROWS, "--allow-repeats"),
    ("merge", "model.json", "-o", "merged.json"),
]
WITHOUT_SUMMARY = [
    ("score", "model.json", *ROWS),
    ("diagnose", "model.json", *ROWS),
    ("compare", "model.json", "model.json"),
    ("ridge-path", "model.json"),
    ("ridge-path", "y ~ x", *ROWS),
    ("bias-variance", "model.json"),
]
WITHOUT_JSON = [("predict", "model.json", *ROWS), ("plot", "model.json", "-o", "a.svg")]
REMARK = "dropped for missing values"


@pytest.fixture(autouse=True)
def model(gramfit):
    rows = "".join(f"{x},{2 * x},{x * x % 7},{'ab'[x % 2]}\n" for x in range(20))
    Path("twins.csv").write_text(f"x,twice,y,g\n{rows}1,2,,a\n")
    gramfit("fit", "y ~ x + twice", *ROWS, "--folds", "3", "--save", "model.json")


@pytest.mark.parametrize("command", PRINTING_JSON + WITHOUT_SUMMARY, ids=" ".join)
def test_json_carries_the_notes(gramfit, command):
    notes = str(gramfit.json(*command)["notes"])
    assert REMARK in notes
    assert "Aliased" in notes or command[0] == "ridge-path"


@pytest.mark.parametrize("command", WITHOUT_SUMMARY + WITHOUT_JSON, ids=" ".join)
def test_standard_error_carries_the_notes(capsys, command):
    assert main(command) == 0
    assert REMARK in capsys.readouterr().err


def test_notes_on_groups(capsys):
    assert main(["fit", "y ~ x + twice", *ROWS, "--by", "g", "--json"]) == 0
    out, err = capsys.readouterr()
    assert ["Aliased" in str(each["notes"]) for each in json.loads(out).values()] == [True, True]
    assert REMARK in err
