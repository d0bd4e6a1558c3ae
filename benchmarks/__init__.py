"""Times gramfit beside its peers, on Linux. docs/benchmarks.md lists the commands."""

import os

# These hold OpenBLAS to an older, slower kernel. It reads them once, when NumPy is imported.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_name, None)
