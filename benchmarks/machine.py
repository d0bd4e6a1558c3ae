"""The hardware, its measured limits and the versions in use."""

import os
import platform
import re
import subprocess
from importlib import metadata
from pathlib import Path

from threadpoolctl import threadpool_info

from gramfit import _core

HERE = Path(__file__).parent
THREADS = len(os.sched_getaffinity(0))
PEERS = [
    "numpy",
    "scikit-learn",
    "scikit-learn-intelex",
    "statsmodels",
    "polars",
    "polars-ds",
    "pyfixest",
    "duckdb",
]


def describe():
    fields = dict(re.findall(r"(.+?): +(.+)", subprocess.check_output(["lscpu"], text=True)))
    family = f" (family {fields['CPU family']})" if "CPU family" in fields else ""
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    installed = {one.name.replace("_", "-"): one.version for one in metadata.distributions()}
    return {
        "cpu": fields["Model name"] + family,
        "threads": THREADS,
        "instruction_set": _core.instruction_set,
        "blas_kernel": ", ".join(sorted(kernels)),
        "python": platform.python_version(),
        "versions": {name: installed[name] for name in PEERS if name in installed},
    }


def limits(bench):
    """Bytes read, and floating-point operations done, in a second on every thread."""
    program = bench.folder / "limits"
    flags = ["-std=c++20", "-O2", "-march=native", "-pthread", f"-I{HERE.parent / 'cpp'}"]
    subprocess.run(["c++", *flags, HERE / "limits.cpp", "-o", program], check=True)
    size = 2**27 if bench.quick else 2**30
    bandwidth, flops = subprocess.check_output([program, str(THREADS), str(size)]).split()
    return {"bandwidth": float(bandwidth), "flops": float(flops)}
