"""Runs the examples in the manual, a page at a time, in a scratch folder that holds examples/.

A `python` block always runs; an example that cannot is marked `py`. Of a `sh` block that names a
file in examples/, the `gramfit` commands run, and a `text` block right after it is their output.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(
    r"^```(?P<language>python|sh)\n(?P<code>.*?)^```\n(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)


def examples(page):
    found = EXAMPLE.finditer(page.read_text(encoding="utf-8"))
    return [one for one in found if one["language"] == "python" or "examples/" in one["code"]]


def run_commands(code):
    output = ""
    for arguments in re.findall(r"(?:^|&&) *gramfit (.*)", code.replace("\\\n", ""), re.MULTILINE):
        command = f'"{sys.executable}" -X utf8 -m gramfit {arguments}'
        done = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, f"gramfit {arguments}\n{done.stderr}"
        output += done.stdout
    return output


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = {"__name__": page.stem}
    for example in examples(page):
        if example["language"] == "python":
            lines_above = "\n" * example.string.count("\n", 0, example.start("code"))
            exec(compile(lines_above + example["code"], page, "exec"), namespace)
        else:
            output = run_commands(example["code"])
            if example["output"]:
                assert output == example["output"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
