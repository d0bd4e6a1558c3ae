import os
import subprocess
import sys
from pathlib import Path

import pytest

from gramfit import _core

OTHERS = [name for name in _core.instruction_sets() if name != _core.instruction_set]
TESTS = Path(__file__).parents[1]
VECTORISED = ["core", "basis", "data/text/test_numbers.py"]


def run_under(name, *arguments):
    environment = {**os.environ, "GRAMFIT_ISA": name}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.skipif("GRAMFIT_ISA" in os.environ, reason="one instruction set was asked for")
@pytest.mark.parametrize("name", OTHERS)
def test_vectorised_code_on_each_other_instruction_set(name):
    paths = [str(TESTS / each) for each in VECTORISED]
    result = run_under(name, "-m", "pytest", "-q", "-p", "no:cacheprovider", *paths)
    assert result.returncode == 0, result.stdout


def test_an_instruction_set_that_the_cpu_lacks_is_refused():
    result = run_under("mmx", "-c", "import gramfit")
    assert "GRAMFIT_ISA is 'mmx', but this CPU runs only" in result.stderr
