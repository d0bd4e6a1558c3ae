"""R's fixest as a peer. An R process holds the rows, so only its fits are timed."""

import shutil
import subprocess
import tempfile
import weakref
from functools import cache
from pathlib import Path

import numpy as np

_SERVE = """
library(fixest)
setFixest_notes(FALSE)
setFixest_nthreads(0)
input <- file("stdin", "r")
while (length(line <- readLines(input, 1)) > 0) {
  cat(sprintf("%.17g", eval(parse(text = line))), "\\n")
  flush(stdout())
}
"""


@cache
def is_installed():
    command = ["Rscript", "-e", "library(fixest)"]
    return shutil.which("Rscript") and subprocess.run(command, capture_output=True).returncode == 0


class Fixest:
    """Holds a pandas frame of numbers, as `rows`."""

    def __init__(self, frame):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen(["Rscript", "-e", _SERVE], **pipes)
        weakref.finalize(self, self._process.communicate)
        with tempfile.TemporaryDirectory() as folder:
            columns = []
            for name, values in frame.items():
                kind = "integer" if values.dtype.kind == "i" else "double"
                path = Path(folder, name)
                values.to_numpy(np.int32 if kind == "integer" else float).tofile(path)
                columns.append(f"{name} = readBin('{path}', '{kind}', {len(frame)})")
            self._evaluate(f"rows <- data.frame({', '.join(columns)}); 0")

    def feols(self, formula, vcov="'iid'"):
        """The coefficients and then their errors. Both arguments are R code."""
        return self._evaluate(f"fit <- feols({formula}, rows, {vcov}); c(coef(fit), se(fit))")

    def _evaluate(self, code):
        print(code, file=self._process.stdin, flush=True)
        return np.array(self._process.stdout.readline().split(), float)
