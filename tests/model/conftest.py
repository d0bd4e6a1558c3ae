import pytest

from model.support import Interface, make_table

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
