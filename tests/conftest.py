import os
from pathlib import Path

import pytest
from hypothesis import settings

# The oracles' matrices are small, and BLAS threads only spin on a busy machine.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from support import Interface, make_table  # imports NumPy

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of reference data that lies beside the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        if os.environ.get("CI"):
            pytest.fail(f"the reference data is missing from {folder}")
        pytest.skip("the reference data is not beside the project")
    return folder


ALL = Interface.ON_ARRAYS + Interface.ON_TABLES


@pytest.fixture(params=["cholesky", "qr"])
def solver(request):
    return request.param


@pytest.fixture(params=ALL)
def fit(request, solver, tmp_path):
    return Interface(request.param, solver, tmp_path)


@pytest.fixture(params=Interface.ON_TABLES)
def fit_formula(request, solver, tmp_path):
    return Interface(request.param, solver, tmp_path)


@pytest.fixture(params=[name for name in ALL if name not in ("array accumulator", "merged")])
def fit_twice(request, solver, tmp_path):
    """The interfaces that can read their rows a second time."""
    return Interface(request.param, solver, tmp_path)


@pytest.fixture
def table():
    return make_table()
