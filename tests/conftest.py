import os
from pathlib import Path

import pytest
from hypothesis import settings

# The oracles' matrices are small, and BLAS threads only spin on a busy machine.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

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
