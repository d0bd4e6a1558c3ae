"""Peak resident memory, from /proc. As a program, runs `gramfit` and then prints its peak."""

import ctypes
import gc
import re
import subprocess
import sys
from pathlib import Path

from gramfit.cli import main


def peak():
    # getrusage would not do: a child starts with the peak of its parent.
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def added_by(call):
    """How far the call raises this process's memory above what it holds already."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = peak()
    call()
    return max(peak() - before, 0)


def of_command(arguments):
    """The peak of a whole process that runs `gramfit` with these arguments."""
    command = [sys.executable, "-m", __spec__.name, *map(str, arguments)]
    return int(subprocess.check_output(command, cwd=Path(__file__).parents[1]).split()[-1])


if __name__ == "__main__":
    status = main()
    print(peak())
    sys.exit(status)
